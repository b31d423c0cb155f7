// Takes the place of Itoyori's header of this name, and also gives its events to unitrace.
#pragma once

#include "../../unitrace_itoyori/profiler.hpp"

// Itoyori's other headers count on getting these from here.
#include <limits>
#include <memory>
#include <tuple>

namespace ityr::common::profiler
{

using instance = singleton<profiler<mode>>;

template <typename Event> class event_initializer
{
  public:
    template <typename... Args>
    UNITRACE_ITYR_NO_HOOKS_ event_initializer(Args &&...args)
        : holder_(instance::get().get_state(), static_cast<Args &&>(args)...)
    {
        if (holder_.should_finalize())
            instance::get().add(&singleton<Event>::get());
    }

    UNITRACE_ITYR_NO_HOOKS_ ~event_initializer()
    {
        if (holder_.should_finalize() && instance::initialized())
            instance::get().prepare_removal(&singleton<Event>::get());
    }

  private:
    singleton_initializer<singleton<Event>> holder_;
};

template <typename Event, typename... Args>
UNITRACE_ITYR_NO_HOOKS_ inline interval_begin_data interval_begin([[maybe_unused]] Args &&...args)
{
    if constexpr (adapter::is_on) {
        if (adapter::exists<Event>() && instance::initialized())
            return instance::get().begin_interval(singleton<Event>::get(), wallclock::gettime_ns(),
                                                  static_cast<Args &&>(args)...);
    }
    return {};
}

template <typename Event, typename... Args>
UNITRACE_ITYR_NO_HOOKS_ inline void interval_end([[maybe_unused]] interval_begin_data data,
                                                 [[maybe_unused]] Args &&...args)
{
    if constexpr (adapter::is_on) {
        if (!adapter::exists<Event>() || !instance::initialized())
            return;

        auto &active = instance::get();

        if (active.get_state().enabled)
            active.end_interval(singleton<Event>::get(), wallclock::gettime_ns(), data,
                                static_cast<Args &&>(args)...);
        else
            active.drop_interval(singleton<Event>::get(), data);
    }
}

template <typename Event> class interval_scope
{
  public:
    template <typename... Args>
    UNITRACE_ITYR_NO_HOOKS_ interval_scope(Args &&...args)
        : data_(interval_begin<Event>(static_cast<Args &&>(args)...))
    {
    }

    UNITRACE_ITYR_NO_HOOKS_ ~interval_scope()
    {
        interval_end<Event>(data_);
    }

    interval_scope(const interval_scope &) = delete;
    interval_scope(interval_scope &&) = delete;
    interval_scope &operator=(const interval_scope &) = delete;
    interval_scope &operator=(interval_scope &&) = delete;

  private:
    interval_begin_data data_;
};

#define ITYR_PROFILER_RECORD(Event, ...)                                                           \
    ::ityr::common::profiler::interval_scope<Event> ITYR_ANON_VAR{ __VA_ARGS__ };

template <typename From, typename To> UNITRACE_ITYR_NO_HOOKS_ inline void switch_phase()
{
    if constexpr (adapter::is_on) {
        if (instance::initialized())
            instance::get().template switch_phase<From, To>();
    }
}

UNITRACE_ITYR_NO_HOOKS_ inline void begin()
{
    mpi_barrier(topology::mpicomm());
    instance::get().begin();
}

UNITRACE_ITYR_NO_HOOKS_ inline void end()
{
    instance::get().end();
}

UNITRACE_ITYR_NO_HOOKS_ inline void flush()
{
    if constexpr (adapter::is_on)
        instance::get().flush();
}

} // namespace ityr::common::profiler
