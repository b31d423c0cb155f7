#include "runtime/watchdog.h"

#include "base/files.h"
#include "base/guest.h"
#include "base/memory.h"
#include "base/text.h"
#include "core/definitions.h"
#include "core/locations.h"
#include "core/polls.h"
#include "core/warn.h"
#include "monitor/monitor.h"
#include "results/unify/current_call.h"
#include "runtime/heartbeat.h"
#include "runtime/own_spool.h"
#include "spool/writer.h"

#include <errno.h>
#include <inttypes.h>

#define USUAL_PERIOD_NS UINT64_C(5000000000)

/* A checkpoint takes at most one part in this many of a core. */
enum { CHECKPOINT_SHARE = 20 };
enum { MOST_HANGS = 10, LOOKS_PER_LIMIT = 4 };

static struct {
    atomic_bool writes_checkpoints;
    atomic_bool beats; /* for a heartbeat that has no thread of its own */
    uint64_t checkpoint_due_ns, checkpoint_took_ns;
    struct ut_map told; /* thread -> ticks at the start of the newest wait that was told of */
    unsigned hangs;
} watchdog;

static uint64_t checkpoint_if_due(void)
{
    uint64_t wanted =
        ut_settings.checkpoint_ns == UT_AUTOMATIC ? USUAL_PERIOD_NS : ut_settings.checkpoint_ns;
    struct ut_spool_checkpoint checkpoint = {
        ut_clock_read_all(), UT_MAX(wanted, CHECKPOINT_SHARE * watchdog.checkpoint_took_ns)
    };
    uint64_t now = checkpoint.reading.monotonic_ns;

    if (now < watchdog.checkpoint_due_ns)
        return watchdog.checkpoint_due_ns - now;
    if (!ut_spool_write_checkpoint(&checkpoint))
        ut_note("a checkpoint could not be written (%s)", ut_error_text(errno));
    watchdog.checkpoint_took_ns = ut_clock_monotonic_ns() - now;
    watchdog.checkpoint_due_ns = now + checkpoint.period_ns;
    return 0;
}

/* Ticks, or UINT64_MAX. The thread goes on meanwhile, so the spool has the last word. */
__attribute__((no_sanitize("thread"))) static uint64_t
waits_since(const volatile struct ut_thread *thread, uint64_t now)
{
    const volatile struct ut_spool_node *node = thread->tree.current;
    const struct ut_definition *region = ut_definition_of(node->region, UT_KIND_REGION);
    uint64_t idle_until = ut_polls_idle_until(&thread->polls);

    if (thread->polls.idle_since && thread->last <= idle_until &&
        idle_until + UT_GAPS_OF_IDLE * ut_poll_gap_ticks > now)
        return thread->polls.idle_since;
    return region && UT_CLASS_PARADIGM(region->stored->key.region.region_class) == UT_PARADIGM_MPI
               ? node->entered
               : UINT64_MAX;
}

static void tell_of(const struct ut_unified *unified, uint32_t location, uint64_t waited_ns)
{
    const uint32_t *paths = unified->paths.items;
    struct ut_bytes text = { 0 };
    char duration[UT_NUMBER_SIZE];
    struct ut_current_call call;
    uint32_t thread = 0;

    for (; unified->spool->locations.items[thread].live->index != location; thread++)
        paths += unified->spool->locations.items[thread].node_count;
    if (!ut_current_call_find(&call, unified, &unified->spool->locations.items[thread], paths) ||
        !call.is_in_mpi)
        return;
    ut_bytes_printf(&text, "rank %" PRIu32, ut_spool_header->rank);
    if (ut_process_is_descendant)
        ut_bytes_printf(&text, ", child process with id %d,", (int)ut_process_id);
    if (thread > 0)
        ut_bytes_printf(&text, ", thread %" PRIu32 ",", thread);
    ut_bytes_printf(&text, " has %s for %s in ", call.is_polling ? "polled" : "waited",
                    ut_text_duration(duration, waited_ns));
    ut_current_call_put_path(&text, unified->catalog, call.path);
    ut_bytes_printf(&text, "%s", call.wait_count > 0 ? ": " : "");
    ut_current_call_put_waits(&text, unified->catalog, &call);
    ut_say("%s", ut_bytes_text(&text));
    ut_bytes_free(&text);
}

static void tell_of_hang(const struct ut_thread *thread, uint64_t waited_ns)
{
    struct ut_spool_reader spool;
    struct ut_unified_rank unified = { 0 };

    ut_clock_note(ut_clock_read_all());
    if (!ut_own_spool_read(&spool) && ut_unify(&unified, &(struct ut_transport){ .size = 1 },
                                               UT_ONE_PROCESS(&spool, ut_clock_now())))
        tell_of(unified.processes.items, thread->tree.location->index, waited_ns);
    ut_unified_free(&unified);
    ut_spool_reader_close(&spool);
}

static uint64_t look_for_hangs(void)
{
    uint64_t now = ut_clock_now(), limit = ut_clock_ticks_in(ut_settings.hang_ns);

    for (const struct ut_thread *thread = ut_locations_newest(); thread && now > limit;
         thread = thread->next) {
        uint64_t since = waits_since(thread, now);
        struct ut_map_slot *told =
            since <= now - limit ? ut_map_obtain(&watchdog.told, (uintptr_t)thread) : NULL;

        if (told && since > told->number && watchdog.hangs++ < MOST_HANGS) {
            told->number = since;
            tell_of_hang(thread, ut_clock_scale(now - since, ut_settings.hang_ns, limit));
        }
    }
    return ut_settings.hang_ns / LOOKS_PER_LIMIT;
}

static uint64_t run_tasks(void)
{
    if (watchdog.beats)
        ut_heartbeat_beat();

    uint64_t until_look = ut_settings.hang_ns ? look_for_hangs() : UINT64_MAX;
    uint64_t until_checkpoint = watchdog.writes_checkpoints ? checkpoint_if_due() : UINT64_MAX;

    return UT_MIN(until_look, until_checkpoint);
}

void ut_watchdog_start(void)
{
    enum { LEFT_TO_PROGRAM = 2 << 20 };
    struct ut_guest guest;

    if (ut_settings.mode == UT_MODE_OFF)
        return;
    ut_guest_begin(&guest);
    watchdog.writes_checkpoints = ut_settings.checkpoint_ns && ut_spool_is_outside_run();
    if (ut_heartbeat_thread || ut_address_space_has(LEFT_TO_PROGRAM))
        watchdog.beats = watchdog.beats || (!ut_heartbeat_start() && ut_spool_has_files());
    else
        ut_note("too little address space is left for samples, or to tell when a kill came; see "
                "'ulimit -v'");

    bool has_tasks = watchdog.writes_checkpoints || ut_settings.hang_ns || watchdog.beats;
    int error = has_tasks ? ut_monitor_set_task(run_tasks) : 0;

    if (error != 0 && (watchdog.writes_checkpoints || ut_settings.hang_ns))
        ut_warn("there are no checkpoints and no news of hangs, since a thread cannot start (%s)",
                ut_error_text(error));
    ut_guest_end(&guest);
}
