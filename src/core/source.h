/* A source of events, such as the wrappers of one library. It is a folder in wrappers/ that defines
 * `struct ut_source ut_NAME_source`, and a line in runtime/sources.c. It records through event.h or
 * calls.h, and any of its callbacks may be NULL. */
#ifndef UT_SOURCE_H
#define UT_SOURCE_H

#include "core/thread.h"

/* What is special about a place from which a wrapped function is called. */
enum ut_caller_flag {
    UT_CALLER_IS_RUNTIME = 1 << 0,   /* its calls of the C library are not the program's */
    UT_CALLER_HIDES_SITE = 1 << 1,   /* the program has jumped to the call, from an unknown place */
    UT_CALLER_OWNS_THREADS = 1 << 2, /* the threads that it creates never run the program */
};

struct ut_source {
    /* Of its zeroed state in each location. A thread may get that of one that has ended. */
    size_t state_size;

    /* Whether the settings ask for something that cannot be had afterwards, so that recording and
     * the main thread must start when the library is loaded. A system tool is likely to call exec
     * soon, which would leave an unfinished run. */
    bool (*starts_early)(bool is_system_tool);

    /* These three run inside a ut_guest bracket, in the order of the list. With `awaits_job`, the
     * process may yet call MPI_Init. All ranks then call `join_job`, even those without a spool. */
    void (*start)(bool awaits_job);
    void (*join_job)(const struct ut_transport *transport, bool has_spool);
    void (*stop)(bool keeps_results);

    /* On the thread itself: before its first event, and as the start of its last. */
    void (*thread_begin)(struct ut_thread *thread);
    void (*thread_end)(struct ut_thread *thread);

    /* Before an event of a thread that has news. When this returns, the source has taken them, and
     * no longer writes for that thread. While a thread has news and is not busy, a source may
     * therefore write for it from another thread. */
    void (*catch_up)(struct ut_thread *thread);

    /* During an event: the program has reset the thread's profile, so the source's sums go too. */
    void (*reset)(struct ut_thread *thread);

    /* On the heartbeat's thread, where it may call what an event may. Gives the nanoseconds until
     * it is due again. ut_heartbeat_wake makes it due at once. */
    uint64_t (*tick)(void);

    /* After `stop`, on the thread that has returned from MPI_Finalize: the profile goes on. */
    void (*resume)(void);

    /* In a forked child, before its first event. The child will get new locations and a new spool,
     * in which only the ids of definitions stay valid. It may call only async-signal-safe
     * functions. */
    void (*fork_child)(void);

    /* The rest is for a runtime that runs the program's code, or calls what other sources wrap.
     * The first gives enum ut_caller_flag, which threads remember until ut_objects_epoch changes.
     * `path` is that of the object around the address, or NULL. */
    unsigned (*classify_caller)(const void *returns_to, const char *path);
    /* During an event: whether the thread waits in the runtime, so that its calls of the C library
     * are not the program's. It may record what the thread has missed while it slept. */
    bool (*is_waiting)(struct ut_thread *thread);
    /* How many of these return addresses, innermost first, lie inside what the runtime has called.
     */
    size_t (*count_frames)(struct ut_thread *thread, void *const *frames, size_t count);

    size_t state_offset; /* set by the core */
};

UT_INLINE void *ut_source_state(const struct ut_source *source, const struct ut_thread *thread)
{
    return (char *)thread + source->state_offset;
}

/* Runs the statement that follows for each source that has the callback. */
#define UT_EACH_SOURCE(source, callback)                                                           \
    for (struct ut_source *const *ut_place = ut_lifecycle.sources, *(source);                      \
         ((source) = *ut_place); ut_place++)                                                       \
        if ((source)->callback)

/* Gives each source its offset, and returns the size of a thread with all their states. */
size_t ut_sources_lay_out(void);

bool ut_thread_waits_in_runtime(struct ut_thread *thread);

/* ut_thread_claim for a thread that may have news. */
bool ut_thread_claim_after_news(struct ut_thread *thread);

#endif
