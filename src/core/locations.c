#include "core/locations.h"
#include "core/polls.h"

#include "base/memory.h"
#include "base/syscalls.h"
#include "base/trie.h"
#include "core/activations.h"
#include "core/fibres.h"
#include "core/inheritance.h"
#include "core/nesting.h"
#include "core/pause.h"
#include "core/source.h"
#include "core/texts.h"
#include "spool/writer.h"

#include <limits.h>
#include <linux/membarrier.h>
#include <pthread.h>

enum {
    LOCATIONS_BEFORE_REUSE = 256, /* each costs two files in the archive */
    IDLE_WAIT_NS = 1000000000,
    KEYS_WITHOUT_MALLOC = 32, /* glibc keeps the values of these in the thread itself */
};

static struct ut_thread ended_thread = { .slow_path_flags = UT_THREAD_ENDED };

struct numbered {
    struct ut_trie_entry entry;
    _Atomic(struct ut_thread *) thread;
};

static struct {
    struct ut_lock lock; /* the spool's lock is taken under it */
    _Atomic(struct ut_thread *) newest;
    struct ut_thread *main, *ended;
    struct ut_trie by_number; /* struct numbered */
    uint32_t count, thread_count, main_root, thread_root;
    const struct ut_thread *forker; /* in a forked child: the parent's thread that has forked */
    size_t thread_size;
    atomic_uint setups; /* that are under way */
    pthread_key_t key;
    bool has_key, has_membarrier;
} locations;

/* What ut_thread_claim is to an event, for a location that is only being set up. */
static bool claim_setup(void)
{
    locations.setups++;
    if (!(ut_gate & UT_GATE_CLOSED))
        return true;
    locations.setups--;
    return false;
}

static struct ut_thread *add_location(enum ut_location_kind kind, uint32_t root_region)
{
    struct ut_thread *thread = ut_arena_alloc(locations.thread_size + UT_CACHE_LINE);
    struct ut_spool_location *location =
        thread ? ut_spool_reserve(UT_BLOCK_LOCATION, sizeof *location) : NULL;

    if (!location)
        return NULL;
    location->index = locations.count++;
    location->kind = kind;
    ut_spool_commit();
    location->flags = ut_settings.callers == UT_CALLERS_ALL ? 0 : UT_LOCATION_FRAMES_LACK_VISITS;
    thread->stack.size = UINTPTR_MAX;
    thread->news = &ut_no_news;
    thread->process_id = ut_process_id;
    thread->number = UT_IS_THREAD(kind) ? locations.thread_count++ : 0;
    if (!ut_calltree_init(&thread->tree, location, root_region) ||
        !ut_journal_init(&thread->journal, location))
        return NULL;

    struct numbered *entry =
        UT_IS_THREAD(kind) ? ut_trie_obtain(&locations.by_number, thread->number, sizeof *entry)
                           : NULL;

    if (entry)
        entry->thread = thread;
    thread->next = locations.newest;
    locations.newest = thread;
    return thread;
}

static struct ut_thread *begin(enum ut_location_kind kind, uint64_t sequence)
{
    struct ut_guest guest;
    struct ut_thread *thread;

    ut_guest_begin(&guest);
    ut_lock_take(&locations.lock);
    if (locations.count >= LOCATIONS_BEFORE_REUSE && locations.ended && kind != UT_LOCATION_TASK) {
        thread = locations.ended;
        locations.ended = thread->next_ended;
        ut_spool_note_gap(UT_GAP_SHARED_LOCATION);
    } else {
        thread = add_location(kind, locations.thread_root);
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
    return thread;
}

struct ut_thread *ut_locations_begin(uint64_t sequence)
{
    struct ut_thread *thread =
        begin(sequence == UT_UNSEEN_THREAD ? UT_LOCATION_UNSEEN : UT_LOCATION_CREATED, sequence);

    return thread ? thread : &ended_thread;
}

/* No busy creator makes finalize wait for this one. */
static struct ut_thread *begin_outside_event(enum ut_location_kind kind)
{
    struct ut_thread *thread = NULL;
    struct ut_guest guest;

    ut_guest_begin(&guest);
    if (claim_setup()) {
        thread = begin(kind, UT_UNSEEN_THREAD);
        locations.setups--;
    }
    ut_guest_end(&guest);
    return thread;
}

struct ut_thread *ut_locations_add_task(void)
{
    return begin_outside_event(UT_LOCATION_TASK);
}

struct ut_thread *ut_locations_numbered(uint32_t number)
{
    const struct numbered *entry = ut_trie_find(&locations.by_number, number);

    return entry ? entry->thread : NULL;
}

bool ut_locations_switch(struct ut_thread *task)
{
    struct ut_thread *left = ut_self.home ? ut_self.thread : NULL;

    if (task == left)
        return true;
    if (task && (task->tree.location->kind != UT_LOCATION_TASK || !ut_lock_try(&task->in_use)))
        return false;

    struct ut_thread *home = left ? ut_self.home : ut_self.thread;

    ut_self.home = task ? home : NULL;
    ut_self.thread = task ? task : home;
    if (left)
        ut_lock_drop(&left->in_use);
    return true;
}

struct ut_thread *ut_locations_add_track(enum ut_location_kind kind)
{
    uint32_t root = ut_define_region(ut_location_kind(kind)->root_name, NULL, 0, UT_ROOT_REGION);
    struct ut_guest guest;

    ut_guest_begin(&guest);
    ut_lock_take(&locations.lock);

    struct ut_thread *track = root ? add_location(kind, root) : NULL;

    ut_lock_drop(&locations.lock);
    ut_guest_end(&guest);
    if (track)
        track->tree.root->visits = kind != UT_LOCATION_MONITOR;
    return track;
}

/* The main thread's root stays open: it stands for the whole process. */
static void end(struct ut_thread *thread)
{
    UT_EACH_SOURCE(source, thread_end)
        source->thread_end(thread);

    uint64_t now = ut_thread_stamp(thread, ut_clock_now());

    ut_polls_end(thread);
    thread->skipped_count = 0;
    thread->tie_count = 0;
    ut_pause_end(thread, now);
    thread->slow_path_flags &= UT_THREAD_METERED;
    while (thread->tree.current->parent_address)
        ut_nesting_pop(thread, now);
    ut_activations_forget_open(thread);
    if (ut_meter.detach)
        ut_meter.detach(thread);
    ut_map_free(&thread->locks.others);
    thread->locks.newest = NULL;
    if (thread == locations.main)
        return;
    ut_node_close(thread->tree.current, now);
    ut_thread_log(thread, UT_EVENT_THREAD_END, 0, now, &thread->sequence, 1);
}

static void offer_for_reuse(struct ut_thread *thread)
{
    ut_lock_take(&locations.lock);
    thread->next_ended = locations.ended;
    locations.ended = thread;
    ut_lock_drop(&locations.lock);
}

static void end_and_return(struct ut_thread *thread)
{
    struct ut_guest guest;

    ut_locations_switch(NULL);
    ut_self.thread = &ended_thread;
    if (thread == &ended_thread || thread->slow_path_flags & UT_THREAD_REPLACED ||
        thread->process_id != ut_sys_getpid() || !ut_process_records(UT_TRIGGER_LIBC))
        return;
    ut_guest_begin(&guest);
    if (ut_thread_claim_after_news(thread)) {
        end(thread);
        ut_event_end_quickly(thread);
        if (thread != locations.main)
            offer_for_reuse(thread);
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
    bool is_recorded = thread != &ended_thread;
    struct ut_guest guest;

    ut_guest_begin(&guest);
    if (ut_self.thread) /* a signal handler recorded before the thread's function began */
        end_and_return(ut_self.thread);
    ut_self.thread = thread;
    if (is_recorded) {
        thread->destructor_rounds = 0;
        thread->code.epoch = 0; /* an earlier thread's stacks lay elsewhere */
        ut_fibres_attach(thread, thread->sequence != UT_UNSEEN_THREAD && thread != locations.main);
    }
    if (thread == locations.main && locations.forker) { /* it runs on the stack of that one */
        thread->fibres = locations.forker->fibres;
        thread->stack = locations.forker->stack;
    }
    pthread_setspecific(locations.key, is_recorded ? thread : NULL);
    ut_guest_end(&guest);
    if (is_recorded && claim_setup()) {
        bool was_muted = ut_mute(true); /* a sanitizer may not know the thread yet */

        UT_EACH_SOURCE(source, thread_begin)
            source->thread_begin(thread);
        ut_mute(was_muted);
        locations.setups--;
    }
}

struct ut_thread *ut_locations_adopt(void)
{
    bool is_main = ut_sys_gettid() == ut_sys_getpid();
    struct ut_thread *thread = is_main ? locations.main : begin_outside_event(UT_LOCATION_UNSEEN);

    ut_locations_attach(thread ? thread : &ended_thread);
    return ut_self.thread;
}

struct ut_thread *ut_locations_replace(void)
{
    struct ut_thread *thread = begin_outside_event(UT_LOCATION_UNSEEN);

    if (thread)
        thread->lacks_start = true;
    ut_self.thread = NULL;
    ut_locations_attach(thread ? thread : &ended_thread);
    return ut_self.thread;
}

bool ut_locations_can_adopt_under_lock(void)
{
    return locations.key < KEYS_WITHOUT_MALLOC && !ut_meter.allocates;
}

void ut_locations_prepare(void)
{
    ut_fork_mark_set(); /* every event of a location looks at it */
    locations.has_key = pthread_key_create(&locations.key, on_thread_end) == 0;
}

static bool add_main(uint64_t start_ticks)
{
    locations.main = add_location(UT_LOCATION_MAIN, locations.main_root);
    if (locations.main && ut_spool_header->mode != UT_MODE_OFF)
        ut_node_open(locations.main->tree.current, ut_thread_stamp(locations.main, start_ticks));
    return locations.main != NULL;
}

bool ut_locations_start(const char *program, uint64_t start_ticks)
{
    locations.main_root = ut_define_region(program, NULL, 0, UT_ROOT_REGION);
    locations.thread_size = ut_sources_lay_out();
    locations.thread_root = ut_define_region(UT_THREAD_ROOT_NAME, NULL, 0, UT_ROOT_REGION);
    if (!locations.main_root || !locations.thread_root || !locations.has_key)
        return false;
    /* Now, since it takes milliseconds once there is a second thread. A forked child keeps it. */
    locations.has_membarrier =
        UT_SYSCALL(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) == 0;
    return add_main(start_ticks);
}

/* After a bare system call, a new thread may be the first to notice the fork. The forking thread
 * then still has its old location, and must not record there. */
void ut_locations_fork_child(void)
{
    if (!locations.main)
        return;
    if (ut_sys_gettid() != ut_sys_getpid()) {
        for (struct ut_thread *thread = locations.newest; thread; thread = thread->next)
            thread->slow_path_flags |= UT_THREAD_ENDED;
    }
    locations.forker = ut_self.thread && ut_self.thread != &ended_thread ? ut_self.thread : NULL;
    ut_self.thread = ut_self.home = NULL;
    locations.newest = locations.main = locations.ended = NULL;
    locations.count = locations.thread_count = 0;
    locations.setups = 0;
    memset(&locations.by_number, 0, sizeof locations.by_number);
    ut_lock_drop(&locations.lock);
}

const struct ut_thread *ut_locations_forker(void)
{
    return locations.forker;
}

bool ut_locations_can_start_in_child(void)
{
    return !locations.forker || !locations.forker->busy;
}

bool ut_locations_start_in_child(uint64_t start_ticks)
{
    if (!add_main(start_ticks))
        return false;
    if (locations.forker)
        ut_thread_inherit(locations.main, locations.forker, start_ticks);
    return true;
}

struct ut_thread *ut_locations_newest(void)
{
    return locations.newest;
}

/* The fence that ut_thread_claim saves itself between its store and its load. Old kernels and some
 * sandboxes refuse membarrier. A core then makes its stores visible at its next timer interrupt at
 * the latest, and Linux has 100 of those in a second or more. */
static void fence_all_threads(void)
{
    struct timespec two_ticks = { .tv_nsec = 20000000 };

    if (locations.has_membarrier &&
        UT_SYSCALL(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED) == 0)
        return;
    while (UT_SYSCALL(SYS_nanosleep, &two_ticks, &two_ticks) != 0 && errno == EINTR)
        continue;
}

void ut_locations_wait_until_idle(void)
{
    uint64_t deadline = ut_clock_monotonic_ns() + IDLE_WAIT_NS;

    fence_all_threads();
    while (locations.setups > 0 && ut_clock_monotonic_ns() < deadline)
        ut_sys_sched_yield();
    for (struct ut_thread *thread = locations.newest; thread; thread = thread->next) {
        while (thread != ut_self.thread && atomic_load(&thread->busy) &&
               ut_clock_monotonic_ns() < deadline)
            ut_sys_sched_yield();
    }
}
