// Stands in for Itoyori's header, as do the others in this tree.
#pragma once

#include <cstdlib>
#include <optional>
#include <utility>

#define ITYR_PASTE(left, right) left##right
#define ITYR_CONCAT(left, right) ITYR_PASTE(left, right)
#define ITYR_ANON_VAR ITYR_CONCAT(unnamed_, __LINE__)

namespace ityr::common
{

template <typename T> class singleton
{
  public:
    static T &get()
    {
        if (!object)
            std::abort();
        return *object;
    }

    static bool initialized()
    {
        return object.has_value();
    }

    template <typename... Args> static void init(Args &&...args)
    {
        object.emplace(std::forward<Args>(args)...);
    }

    static void fini()
    {
        object.reset();
    }

  private:
    static inline std::optional<T> object;
};

template <typename Singleton> class singleton_initializer
{
  public:
    template <typename... Args> singleton_initializer(Args &&...args)
    {
        if (is_first)
            Singleton::init(std::forward<Args>(args)...);
    }

    ~singleton_initializer()
    {
        if (is_first)
            Singleton::fini();
    }

    singleton_initializer(const singleton_initializer &) = delete;

    bool should_finalize() const
    {
        return is_first;
    }

  private:
    bool is_first = !Singleton::initialized();
};

} // namespace ityr::common
