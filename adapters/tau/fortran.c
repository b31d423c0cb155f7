/* TAU's subroutines for Fortran, under each name that a compiler may give them. Arguments come by
 * reference, and the length of each string follows them. A handle is two integers. */
#include "adapter.h"

#include <stdlib.h>
#include <string.h>

/* The aliases use assembler names, since the upper-case names are macros here. */
#define ALIAS(name, suffix, symbol)                                                                \
    UT_EXPORT extern __typeof__(fortran_##name) alias_##name##suffix __asm__(symbol)               \
        __attribute__((alias("fortran_" #name)));
#define SUBROUTINE(name, NAME, parameters, body)                                                   \
    static void fortran_##name parameters                                                          \
    {                                                                                              \
        body;                                                                                      \
    }                                                                                              \
    ALIAS(name, 0, "tau_" #name)                                                                   \
    ALIAS(name, 1, "tau_" #name "_")                                                               \
    ALIAS(name, 2, "tau_" #name "__")                                                              \
    ALIAS(name, 3, "TAU_" #NAME)                                                                   \
    ALIAS(name, 4, "TAU_" #NAME "_")

#define TEXT(name)                                                                                 \
    const char *name##_text __attribute__((cleanup(free_text))) = c_text(name, name##_length)
#define WITH_NAME(name, NAME, call)                                                                \
    SUBROUTINE(name, NAME, (const char *text, int text_length), TEXT(text); call(text_text))
#define IGNORED(name, NAME) SUBROUTINE(name, NAME, (void), (void)0)

static void free_text(const char **text)
{
    tau_free_text(*text);
}

/* A name may have been continued over lines, or end in C's terminator. */
static const char *c_text(const char *characters, int length)
{
    char *text = (char *)tau_format("%.*s", length > 0 ? length : 0, characters), *end = text;

    for (const char *at = text + strspn(text, " "); (unsigned char)*at >= ' ' && *at != 0x7f;) {
        if (*at == '&')
            at += 1 + strspn(at + 1, " ");
        else
            *end++ = *at++;
    }
    while (end > text && end[-1] == ' ')
        end--;
    if (*text)
        *end = '\0';
    return text;
}

/* A handle may be aligned like an integer only. */
static void *load(const void *handle)
{
    void *pointer;

    memcpy(&pointer, handle, sizeof pointer);
    return pointer;
}

static void store(void *handle, void *pointer)
{
    memcpy(handle, &pointer, sizeof pointer);
}

/* "group>name" sets the group, unless the sign belongs to an arrow or a template. */
static void *timer_named(const char *text)
{
    size_t length = strcspn(text, "<>");

    if (text[length] != '>' || length == 0 || strchr("-=", text[length - 1]))
        return Tau_get_profiler(text, "", TAU_USER, "TAU_DEFAULT");

    const char *group = tau_format("%.*s", (int)length, text), *name = text + length + 1;
    void *timer = Tau_get_profiler(name + strspn(name, " "), "", Tau_group_named_(group), group);

    tau_free_text(group);
    return timer;
}

static void create(void *handle, void *(*make)(const char *), const char *name, int name_length)
{
    TEXT(name);
    store(handle, make(name_text));
}

static void enable_named(const char *name)
{
    TAU_ENABLE_GROUP_NAME(name);
}

static void disable_named(const char *name)
{
    TAU_DISABLE_GROUP_NAME(name);
}

#define CREATES_ONCE(name, NAME, make)                                                             \
    SUBROUTINE(name, NAME, (void *handle, const char *text, int length),                           \
               if (!load(handle)) create(handle, make, text, length))
#define CREATES(name, NAME)                                                                        \
    SUBROUTINE(name, NAME, (void *handle, const char *text, int length),                           \
               create(handle, timer_named, text, length))
#define CREATES_NUMBERED(name, NAME)                                                               \
    SUBROUTINE(                                                                                    \
        name, NAME, (const int *number, void *handle, const char *text, int text_length),          \
        TEXT(text);                                                                                \
        store(handle, Tau_numbered_timer_(text_text, "", *number, "", TAU_USER, "TAU_DEFAULT")))
#define COUNTS(name, NAME, call)                                                                   \
    SUBROUTINE(name, NAME, (const int *number, const char *text, int text_length), TEXT(text);     \
               (void)number; call(text_text))

/* clang-format off */
CREATES_ONCE(profile_timer, PROFILE_TIMER, timer_named)
CREATES_ONCE(phase_create_static, PHASE_CREATE_STATIC, timer_named)
CREATES_ONCE(register_event, REGISTER_EVENT, Tau_get_userevent)
CREATES_ONCE(register_context_event, REGISTER_CONTEXT_EVENT, Tau_context_event_)
CREATES(profile_timer_dynamic, PROFILE_TIMER_DYNAMIC)
CREATES(phase_create_dynamic, PHASE_CREATE_DYNAMIC)
CREATES_NUMBERED(profile_dynamic_iter, PROFILE_DYNAMIC_ITER)
CREATES_NUMBERED(phase_dynamic_iter, PHASE_DYNAMIC_ITER)
SUBROUTINE(profile_timer_group, PROFILE_TIMER_GROUP,
           (void *handle, const char *text, const unsigned *group, int text_length),
           if (load(handle)) return; TEXT(text);
           store(handle, Tau_get_profiler(text_text, "", *group, "TAU_DEFAULT")))

SUBROUTINE(profile_start, PROFILE_START, (void *handle), Tau_start_(load(handle), -1))
SUBROUTINE(profile_stop, PROFILE_STOP, (void *handle), Tau_stop_timer(load(handle), -1))
SUBROUTINE(phase_start, PHASE_START, (void *handle), Tau_start_(load(handle), -1))
SUBROUTINE(phase_stop, PHASE_STOP, (void *handle), Tau_stop_timer(load(handle), -1))
WITH_NAME(start, START, Tau_start)
WITH_NAME(stop, STOP, Tau_stop)
WITH_NAME(pure_start, PURE_START, Tau_start)
WITH_NAME(pure_stop, PURE_STOP, Tau_stop)
WITH_NAME(static_timer_start, STATIC_TIMER_START, Tau_start)
WITH_NAME(static_timer_stop, STATIC_TIMER_STOP, Tau_stop)
WITH_NAME(static_phase_start, STATIC_PHASE_START, Tau_start)
WITH_NAME(static_phase_stop, STATIC_PHASE_STOP, Tau_stop)
COUNTS(dynamic_timer_start, DYNAMIC_TIMER_START, Tau_dynamic_start_)
COUNTS(dynamic_timer_stop, DYNAMIC_TIMER_STOP, Tau_dynamic_stop_)
COUNTS(dynamic_phase_start, DYNAMIC_PHASE_START, Tau_dynamic_start_)
COUNTS(dynamic_phase_stop, DYNAMIC_PHASE_STOP, Tau_dynamic_stop_)

SUBROUTINE(event, EVENT, (void *handle, const double *value), Tau_userevent(load(handle), *value))
SUBROUTINE(context_event, CONTEXT_EVENT, (void *handle, const double *value),
           Tau_userevent(load(handle), *value))
SUBROUTINE(trace_sendmsg, TRACE_SENDMSG, (const int *tag, const int *peer, const int *bytes),
           Tau_message_(1, *tag, *peer, *bytes, -1))
SUBROUTINE(trace_recvmsg, TRACE_RECVMSG, (const int *tag, const int *peer, const int *bytes),
           Tau_message_(0, *tag, *peer, *bytes, -1))
SUBROUTINE(metadata, METADATA,
           (const char *name, const char *value, int name_length, int value_length),
           TEXT(name); TEXT(value); Tau_metadata(name_text, value_text))

SUBROUTINE(profile_set_node, PROFILE_SET_NODE, (const int *node), Tau_set_node(*node))
SUBROUTINE(profile_set_context, PROFILE_SET_CONTEXT, (const int *context), Tau_set_context_(*context))
SUBROUTINE(register_thread, REGISTER_THREAD, (void), Tau_get_thread())
WITH_NAME(profile_exit, PROFILE_EXIT, Tau_exit)
SUBROUTINE(db_dump, DB_DUMP, (void), Tau_dump())
WITH_NAME(db_dump_prefix, DB_DUMP_PREFIX, Tau_dump_prefix)
SUBROUTINE(db_dump_incr, DB_DUMP_INCR, (void), Tau_dump_dated_())
SUBROUTINE(db_purge, DB_PURGE, (void), Tau_purge_())

SUBROUTINE(enable_instrumentation, ENABLE_INSTRUMENTATION, (void), Tau_switch_instrumentation_(1))
SUBROUTINE(disable_instrumentation, DISABLE_INSTRUMENTATION, (void), Tau_switch_instrumentation_(0))
SUBROUTINE(enable_all_groups, ENABLE_ALL_GROUPS, (void), Tau_switch_groups_(~0UL, 1))
SUBROUTINE(disable_all_groups, DISABLE_ALL_GROUPS, (void), Tau_switch_groups_(~0UL, 0))
SUBROUTINE(enable_group, ENABLE_GROUP, (const unsigned *group), Tau_switch_groups_(*group, 1))
SUBROUTINE(disable_group, DISABLE_GROUP, (const unsigned *group), Tau_switch_groups_(*group, 0))
WITH_NAME(enable_group_name, ENABLE_GROUP_NAME, enable_named)
WITH_NAME(disable_group_name, DISABLE_GROUP_NAME, disable_named)

/* TAU_PROFILE_INIT gets no command line in Fortran, and the others' arguments do not matter. */
IGNORED(profile_init, PROFILE_INIT)
IGNORED(profile_callstack, PROFILE_CALLSTACK)
IGNORED(report_statistics, REPORT_STATISTICS)
IGNORED(report_thread_statistics, REPORT_THREAD_STATISTICS)
IGNORED(dump_func_names, DUMP_FUNC_NAMES)
IGNORED(db_merged_dump, DB_MERGED_DUMP)
IGNORED(online_dump, ONLINE_DUMP)
IGNORED(set_interrupt_interval, SET_INTERRUPT_INTERVAL)
IGNORED(alloc, ALLOC)
IGNORED(dealloc, DEALLOC)
IGNORED(profile_snapshot, PROFILE_SNAPSHOT)
IGNORED(profile_snapshot_1l, PROFILE_SNAPSHOT_1L)
IGNORED(profile_param_1l, PROFILE_PARAM_1L)

#define TRACKING(what, WHAT) \
    IGNORED(track_##what, TRACK_##WHAT) IGNORED(track_##what##_here, TRACK_##WHAT##_HERE) \
    IGNORED(enable_tracking_##what, ENABLE_TRACKING_##WHAT) \
    IGNORED(disable_tracking_##what, DISABLE_TRACKING_##WHAT)
TRACKING(memory, MEMORY)
TRACKING(memory_headroom, MEMORY_HEADROOM)
TRACKING(memory_footprint, MEMORY_FOOTPRINT)
TRACKING(power, POWER)
TRACKING(load, LOAD)
TRACKING(mpi_t, MPI_T)
TRACKING(muse_events, MUSE_EVENTS)
/* clang-format on */
