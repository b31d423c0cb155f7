/* What differs in C++: scoped timers, std::string and the names of types. */
#ifndef UNITRACE_TAU_ON_CXX_H
#define UNITRACE_TAU_ON_CXX_H

/* Some codes include TAU.h inside extern "C". */
extern "C++" {
/* Codes rely on TAU.h to include these headers, and to open their namespace. */
#include <list>
#include <map>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <string>
#include <sys/types.h>
#include <typeinfo>
#include <unistd.h>
#include <utility>
#include <vector>

#include <cxxabi.h>

using namespace std;

#define TAU_INLINE_ inline __attribute__((always_inline, no_instrument_function))

TAU_INLINE_ const char *Tau_text_(const char *text)
{
    return text;
}

TAU_INLINE_ const char *Tau_text_(const std::string &text)
{
    return text.c_str();
}

inline __attribute__((no_instrument_function)) std::string Tau_type_name_(const char *mangled)
{
    char *readable = abi::__cxa_demangle(mangled, 0, 0, 0);
    std::string name(readable ? readable : mangled);

    free(readable);
    return name;
}

TAU_INLINE_ void *Tau_keep_(void **kept, void *timer)
{
    if (timer)
        __atomic_store_n(kept, timer, __ATOMIC_RELEASE);
    return timer;
}

class Tau_scope_
{
  public:
    TAU_INLINE_ explicit Tau_scope_(void *timer)
    {
        const Tau_timer_start_ *start = static_cast<Tau_timer_start_ *>(timer);
        const bool is_usual = start &&
                              (__atomic_load_n(&start->mask, __ATOMIC_RELAXED) &
                               __atomic_load_n(&Tau_mask_, __ATOMIC_RELAXED)) &&
                              --Tau_starts_until_check_ > 0;

        region = __builtin_expect(is_usual, 1) ? start->region : Tau_decide_(timer);
        if (region)
            Tau_enter_(region);
    }

    TAU_INLINE_ ~Tau_scope_()
    {
        if (!region)
            return;
        if (__atomic_load_n(&Tau_has_exited_, __ATOMIC_RELAXED))
            Tau_leave_late_(region);
        else
            Tau_leave_(region);
    }

  private:
    Tau_scope_(const Tau_scope_ &);
    Tau_scope_ &operator=(const Tau_scope_ &);

    unsigned region;
};

struct RtsLayer {
    static TAU_INLINE_ int myNode()
    {
        return Tau_get_node();
    }
    static TAU_INLINE_ int myContext()
    {
        return Tau_get_context_();
    }
    static TAU_INLINE_ int myThread()
    {
        return Tau_get_thread();
    }
};
}

/* NOLINTBEGIN(bugprone-macro-parentheses): these declare names */
#define TAU_TEXT_(text) Tau_text_(text)
#define TAU_ONCE_(variable, value) static TAU_HANDLE_(variable) = (value)

/* The guard of a static's initialiser would cost time, and end a program whose malloc has a scope.
 */
#define TAU_SCOPE_(variable, name, type, group, spelt)                                             \
    static void *variable##kept_;                                                                  \
    void *variable = __atomic_load_n(&variable##kept_, __ATOMIC_ACQUIRE);                          \
    const Tau_scope_ variable##scope_(                                                             \
        __builtin_expect(!variable, 0)                                                             \
            ? (variable =                                                                          \
                   Tau_keep_(&variable##kept_, Tau_site_timer_(TAU_TEXT_(name), TAU_TEXT_(type),   \
                                                               group, spelt, __FILE__, __LINE__))) \
            : variable)

#define TAU_PROFILE(name, type, group) TAU_SCOPE_(Tau_profile_, name, type, group, #group);
#define TAU_PHASE(name, type, group) TAU_SCOPE_(Tau_phase_, name, type, group, #group);
#define TAU_DYNAMIC_PROFILE(name, type, group)                                                     \
    TAU_COUNTED_(Tau_profile_, name, " ", type, group, #group);                                    \
    const Tau_scope_ Tau_profile_scope_(Tau_profile_);
#define TAU_DYNAMIC_PHASE(name, type, group)                                                       \
    TAU_COUNTED_(Tau_phase_, name, " ", type, group, #group);                                      \
    const Tau_scope_ Tau_phase_scope_(Tau_phase_);
#define TAU_PROFILE_SET_GROUP_NAME(name) Tau_relabel_(Tau_profile_, 0, 0, TAU_TEXT_(name));
#define TAU_TYPE_STRING(variable, text)                                                            \
    static std::string variable __attribute__((unused)) = (text);
#define TAU_MAPPING_PROFILE(timer) const Tau_scope_ Tau_mapped_scope_(timer);
#define TAU_MAPPING(statement, key)                                                                \
    {                                                                                              \
        const Tau_scope_ Tau_mapping_scope_(                                                       \
            Tau_mapping_create_(#statement, "", (TauGroup_t)(key), (TauGroup_t)(key), #key));      \
        statement;                                                                                 \
    }

#if defined(NO_RTTI) || !defined(__GXX_RTTI)
#define TAU_CT(object) std::string(#object)
#else
#define TAU_CT(object) Tau_type_name_(typeid(object).name())
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
