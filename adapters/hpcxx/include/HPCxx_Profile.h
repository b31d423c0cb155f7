/* The profiling interface of HPC++, on libunitrace, for C++98 and later. The names and constants
 * are the original ones; what they do is a reconstruction.
 *
 * HPCXX_PROFILING, PROFILING_ON or TRACING_ON turns profiling on. Without one of them, or with
 * UNITRACE_DISABLE, nothing is left and no library is needed. HPCXX_NO_TID leaves out tid(). */
#ifndef UNITRACE_HPCXX_PROFILE_H
#define UNITRACE_HPCXX_PROFILE_H

#include "unitrace_hpcxx.h"

#define HPCXX_MAX_COUNTERS 256
#define HPCXX_MAX_PROFILE_EVENTS HPCXX_MAX_COUNTERS
#define HPCXX_MAX_COUNTER_STRING (8 * HPCXX_MAX_COUNTERS)

#define HPCXX_PROFILE_Wait_HPCxx_Cond 0
#define HPCXX_PROFILE_Signal_HPCxx_Cond 1
#define HPCXX_PROFILE_Broadcast_HPCxx_Cond 2
#define HPCXX_PROFILE_Read_HPCxx_GlobalPtr 3
#define HPCXX_PROFILE_Write_HPCxx_GlobalPtr 4
#define HPCXX_PROFILE_Write_HPCxx_SyncQ 5
#define HPCXX_PROFILE_Read_HPCxx_SyncQ 6
#define HPCXX_PROFILE_WaitAndCopy_HPCxx_SyncQ 7
#define HPCXX_PROFILE_Create_HPCxx_Thread 8
#define HPCXX_PROFILE_Suspend_HPCxx_Thread 9
#define HPCXX_PROFILE_Resume_HPCxx_Thread 10
#define HPCXX_PROFILE_Join_HPCxx_Thread 11
#define HPCXX_PROFILE_Increment_HPCxx_CSem 12
#define HPCXX_PROFILE_Wait_HPCxx_CSem 13
#define HPCXX_PROFILE_Write_HPCxx_Sync 14
#define HPCXX_PROFILE_Read_HPCxx_Sync 15
#define HPCXX_PROFILE_Lock_HPCxx_Mutex 16
#define HPCXX_PROFILE_Unlock_HPCxx_Mutex 17

/* With profiling off, arguments are not even compiled: they may name what exists only with it. */
#if (defined(HPCXX_PROFILING) || defined(PROFILING_ON) || defined(TRACING_ON)) &&                  \
    !defined(UNITRACE_DISABLE)
#define HPCXX_DO_(action) (action)
#define HPCXX_ASK_(question) (question)
#else
#define HPCXX_DO_(action) ((void)0)
#define HPCXX_ASK_(question) 0
#endif

#define hpcxx_ProfileInit(g) HPCXX_DO_(((void)(g), unitrace_hpcxx_init()))
#define hpcxx_ProfileExit() HPCXX_DO_(unitrace_hpcxx_exit())
#define hpcxx_ProfileSetCurrentNodeId(nid) HPCXX_DO_(unitrace_hpcxx_set_node(nid))
#define hpcxx_ProfileSetCurrentContextId(cid) HPCXX_DO_(unitrace_hpcxx_set_context(cid))
#define hpcxx_ProfileThisNode() HPCXX_ASK_(unitrace_hpcxx_node())
#define hpcxx_ProfileThisContext() HPCXX_ASK_(unitrace_hpcxx_context())

#define hpcxx_ProfileThreadInit(g) HPCXX_DO_(((void)(g), unitrace_hpcxx_begin_child()))
#define hpcxx_ProfileExitThread() HPCXX_DO_(unitrace_hpcxx_exit_thread())
#define hpcxx_ProfileDecrChildren() HPCXX_DO_(unitrace_hpcxx_decrement_children())
#define hpcxx_ProfileWaitChildren() HPCXX_DO_(unitrace_hpcxx_wait_for_children())
#define hpcxx_ProfileIsFunctionTopLevel(thread_id, function_id)                                    \
    HPCXX_ASK_(unitrace_hpcxx_is_top_level(thread_id, function_id))
#ifndef HPCXX_NO_TID
#define tid() HPCXX_ASK_(unitrace_hpcxx_thread_id())
#endif

/* The tables of functions and objects grow by themselves. */
#define hpcxx_ProfileSetNumberOfFunc(fn) HPCXX_DO_((void)(fn))
#define hpcxx_ProfileObjectInit() ((void)0)

#define hpcxx_ProfileInitNrOfSysEvents() HPCXX_DO_(unitrace_hpcxx_register_built_in_events())
#define hpcxx_ProfileRegisterEvent(eventid, event_name)                                            \
    HPCXX_DO_(unitrace_hpcxx_register_event(eventid, event_name))
#define hpcxx_ProfileGetEventCounter() HPCXX_ASK_(unitrace_hpcxx_next_event())
#define hpcxx_ProfileShowEventTable() HPCXX_DO_(unitrace_hpcxx_show_events())
#define hpcxx_ProfileDumpObjectEventNames() HPCXX_DO_(unitrace_hpcxx_dump_events())

/* An address may be any pointer, or an integer. */
#define hpcxx_ProfileIncrementCounter(addr, counter_id)                                            \
    HPCXX_DO_(unitrace_hpcxx_count((uintptr_t)(addr), counter_id))
#define hpcxx_ProfileCollNames(coll, elem, var, var_addr)                                          \
    HPCXX_DO_(unitrace_hpcxx_name_object((uintptr_t)(var_addr), coll, elem, var))
#define hpcxx_ProfileCollAttr(var_addr, no_of_elements, dimension, size_of_aggregate)              \
    HPCXX_DO_(unitrace_hpcxx_size_object((uintptr_t)(var_addr), no_of_elements, dimension,         \
                                         size_of_aggregate))

#ifdef __cplusplus

/* No copy of a member is emitted, so files with profiling on and off can be linked together. */
#ifdef __GNUC__
#define HPCXX_INLINE_ __attribute__((always_inline, no_instrument_function))
#else
#define HPCXX_INLINE_
#endif

#ifdef __has_builtin
#if __has_builtin(__builtin_FUNCTION)
#define HPCXX_CALLER_ __builtin_FUNCTION()
#endif
#elif __GNUC__ >= 5 /* which has __has_builtin only from version 10 */
#define HPCXX_CALLER_ __builtin_FUNCTION()
#endif
#ifndef HPCXX_CALLER_
#define HPCXX_CALLER_ "function"
#endif

/* A visit to a function, from here to the end of the block. */
class HPCxx_FuncProfiler
{
  public:
    HPCXX_INLINE_ explicit HPCxx_FuncProfiler(const char *name = HPCXX_CALLER_, int count_only = 0)
        : visit_(enter(name, count_only))
    {
    }

    /* A template, or an id such as 0L could also be taken for a null name. */
    template <class Id>
    HPCXX_INLINE_ explicit HPCxx_FuncProfiler(Id id, int count_only = 0)
        : visit_(enter(id, count_only))
    {
    }

    HPCXX_INLINE_ ~HPCxx_FuncProfiler()
    {
        (void)visit_;
        HPCXX_DO_(unitrace_hpcxx_leave(visit_));
    }

  private:
    HPCxx_FuncProfiler(const HPCxx_FuncProfiler &);
    HPCxx_FuncProfiler &operator=(const HPCxx_FuncProfiler &);

    HPCXX_INLINE_ static uint64_t enter(const char *name, int count_only)
    {
        (void)name, (void)count_only;
        return HPCXX_ASK_(unitrace_hpcxx_enter_name(name, count_only));
    }

    HPCXX_INLINE_ static uint64_t enter(long id, int count_only)
    {
        (void)id, (void)count_only;
        return HPCXX_ASK_(unitrace_hpcxx_enter_id(id, count_only));
    }

    uint64_t visit_;
};

/* The same for a thread's top routine. Meanwhile the thread is a child that can be waited for. */
class HPCxx_ThProfiler
{
  public:
    HPCXX_INLINE_ explicit HPCxx_ThProfiler(const char *name = HPCXX_CALLER_, int count_only = 0)
        : routine_(name, count_only)
    {
    }

    template <class Id>
    HPCXX_INLINE_ explicit HPCxx_ThProfiler(Id id, int count_only = 0) : routine_(id, count_only)
    {
    }

    /* The implicit one would be instrumented. */
    HPCXX_INLINE_ ~HPCxx_ThProfiler()
    {
    }

  private:
    struct Child {
        HPCXX_INLINE_ Child()
        {
            HPCXX_DO_(unitrace_hpcxx_begin_child());
        }

        HPCXX_INLINE_ ~Child()
        {
            HPCXX_DO_(unitrace_hpcxx_end_child());
        }
    };

    Child child_; /* first, so that the visit is over when a wait ends */
    HPCxx_FuncProfiler routine_;
};

#endif /* __cplusplus */

#endif
