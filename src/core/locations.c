#include "core/locations.h"

#include "base/guest.h"
#include "base/lock.h"
#include "base/memory.h"
#include "core/definitions.h"
#include "core/pause.h"
#include "core/polls.h"
#include "spool/writer.h"

#include <limits.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LOCATIONS_BEFORE_REUSE = 256, /* each costs two files in the archive */
    CACHE_LINE = 64,
    IDLE_WAIT_NS = 1000000000,
};

static struct ut_thread ended_thread = { .detour = UT_DETOUR_ENDED };

static struct {
    struct ut_lock lock; /* the spool's lock is taken under it */
    _Atomic(struct ut_thread *) newest;
    struct ut_thread *main, *ended;
    uint32_t count, thread_root;
    pthread_key_t key;
} locations;

static struct ut_thread *add_location(enum ut_origin origin, uint32_t root_region)
{
    struct ut_thread *thread = ut_arena_alloc(sizeof *thread + CACHE_LINE);
    struct ut_spool_location *location =
        thread ? ut_spool_reserve(UT_BLOCK_LOCATION, sizeof *location) : NULL;

    if (!location)
        return NULL;
    location->index = locations.count++;
    location->origin = origin;
    ut_spool_commit();
    if (!ut_calltree_init(&thread->tree, location, root_region) ||
        !ut_journal_init(&thread->journal, location))
        return NULL;
    thread->next = locations.newest;
    locations.newest = thread;
    return thread;
}

struct ut_thread *ut_locations_begin(uint64_t sequence)
{
    struct ut_guest guest;
    struct ut_thread *thread;

    ut_guest_begin(&guest);
    ut_lock_take(&locations.lock);
    if (locations.count >= LOCATIONS_BEFORE_REUSE && locations.ended) {
        thread = locations.ended;
        locations.ended = thread->next_ended;
        ut_spool_note_gap(UT_GAP_SHARED_LOCATION);
    } else {
        thread = add_location(sequence == UT_UNSEEN_THREAD ? UT_ORIGIN_UNSEEN : UT_ORIGIN_CREATED,
                              locations.thread_root);
    }
    ut_lock_drop(&locations.lock);

    if (thread) {
        uint64_t now = ut_thread_stamp(thread, ut_clock_now());

        thread->sequence = sequence;
        ut_node_open(thread->tree.current, now);
        ut_thread_log(thread, UT_EVENT_THREAD_BEGIN, 0, now, &sequence, 1);
    } else {
        ut_spool_note_gap(UT_GAP_NO_MEMORY | UT_GAP_THREADS);
    }
    ut_guest_end(&guest);
    return thread ? thread : &ended_thread;
}

/* The main thread's root stays open: it stands for the whole process. */
static void end(struct ut_thread *thread)
{
    uint64_t now = ut_thread_stamp(thread, ut_clock_now());

    ut_polls_end(thread);
    thread->skipped_count = 0;
    if (thread->detour & UT_DETOUR_PAUSED)
        ut_thread_log(thread, UT_EVENT_RESUME, 0, now, NULL, 0);
    thread->detour = 0;
    while (thread->tree.current->parent_address)
        ut_thread_step_out(thread, now);
    ut_map_free(&thread->held_locks);
    if (thread == locations.main)
        return;
    ut_node_close(thread->tree.current, now);
    ut_thread_log(thread, UT_EVENT_THREAD_END, 0, now, &thread->sequence, 1);
}

static void end_and_return(struct ut_thread *thread)
{
    struct ut_guest guest;

    ut_self.thread = &ended_thread;
    if (thread == &ended_thread || ut_process_gate() & UT_GATE_CLOSED)
        return;
    ut_guest_begin(&guest);
    atomic_store(&thread->busy, 1);
    end(thread);
    ut_thread_close(thread);
    if (thread != locations.main) {
        ut_lock_take(&locations.lock);
        thread->next_ended = locations.ended;
        locations.ended = thread;
        ut_lock_drop(&locations.lock);
    }
    ut_guest_end(&guest);
}

/* Runs however the thread ends. The program's own key destructors may still record, so this one
 * puts itself off until a late round. The last is left to sanitizers, which do the same. */
static void on_thread_end(void *value)
{
    struct ut_thread *thread = value;

    if (++thread->destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS - 1)
        pthread_setspecific(locations.key, thread);
    else
        end_and_return(thread);
}

void ut_locations_attach(struct ut_thread *thread)
{
    struct ut_guest guest;
    bool muted = ut_self.muted;

    ut_guest_begin(&guest);
    if (ut_self.thread) /* a signal handler recorded before the thread's function began */
        end_and_return(ut_self.thread);
    ut_self.thread = thread;
    ut_self.muted = true; /* a late key's storage comes from malloc */
    if (thread != &ended_thread)
        thread->destructor_rounds = 0;
    pthread_setspecific(locations.key, thread == &ended_thread ? NULL : thread);
    ut_self.muted = muted;
    ut_guest_end(&guest);
}

struct ut_thread *ut_locations_adopt(void)
{
    bool is_main = syscall(SYS_gettid) == getpid();

    ut_locations_attach(is_main ? locations.main : ut_locations_begin(UT_UNSEEN_THREAD));
    return ut_self.thread;
}

bool ut_locations_start(const char *program, uint64_t start_ticks)
{
    uint32_t root_class = UT_REGION_CLASS(UT_PARADIGM_ROOT, UT_ROLE_ARTIFICIAL);
    uint32_t main_root = ut_define_region(program, NULL, 0, root_class);

    locations.thread_root = ut_define_region(UT_THREAD_ROOT_NAME, NULL, 0, root_class);
    if (!main_root || !locations.thread_root ||
        pthread_key_create(&locations.key, on_thread_end) != 0)
        return false;
    locations.main = add_location(UT_ORIGIN_MAIN, main_root);
    if (locations.main && ut_spool_header->mode != UT_MODE_OFF)
        ut_node_open(locations.main->tree.current, ut_thread_stamp(locations.main, start_ticks));
    return locations.main != NULL;
}

void ut_locations_wait_until_idle(void)
{
    uint64_t deadline = ut_clock_monotonic_ns() + IDLE_WAIT_NS;

    for (struct ut_thread *thread = locations.newest; thread; thread = thread->next) {
        while (thread != ut_self.thread && atomic_load(&thread->busy) &&
               ut_clock_monotonic_ns() < deadline)
            sched_yield();
    }
}
