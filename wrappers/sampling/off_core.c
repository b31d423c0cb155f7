#include "off_core.h"

#include "base/files.h"
#include "base/syscalls.h"
#include "recent.h"
#include "samples.h"
#include "stalls.h"

#include <stdlib.h>

/* The trace gets shorter times only as a sum, at the one that fills it. That bounds its size, and
 * favours no path. A time that goes on is logged in pieces, which a kill leaves. */
enum { LEAST_LOGGED_NS = 500000, LONGEST_UNLOGGED_NS = 1000000000 };

static void log_no_core(struct ut_sampler *sampler, uint64_t end_ns, uint64_t least_ns)
{
    uint64_t *ns = &sampler->off_core.unlogged_no_core_ns;

    if (*ns >= least_ns) {
        ut_sampler_log(sampler, UT_EVENT_NO_CORE, end_ns, *ns);
        *ns = 0;
    }
}

static void log_asleep(struct ut_sampler *sampler, uint64_t end_ns, uint64_t least_ns)
{
    uint64_t *ns = &sampler->off_core.unlogged_asleep_ns;

    if (*ns < least_ns)
        return;
    if (sampler->sleep.block)
        ut_samples_log(sampler, sampler->sleep.block, end_ns - *ns / 2, *ns);
    ut_sampler_log(sampler, UT_EVENT_ASLEEP, end_ns, *ns);
    *ns = 0;
}

static struct ut_spool_samples *block_of(struct ut_sampler *sampler)
{
    return sampler->sleep.block ? sampler->sleep.block : ut_samples_block(sampler, 0);
}

static void add_no_core(struct ut_sampler *sampler, uint64_t ns, uint64_t end_ns)
{
    struct ut_spool_samples *block = ns > 0 ? block_of(sampler) : NULL;

    sampler->off_core.owed_no_core_ns -= (int64_t)ns;
    sampler->sleep.accounted_ns += ns;
    if (!block)
        return;
    block->states.no_core_ns += ns;
    ut_recent_add(sampler, block, 0, 0, ns);
    sampler->off_core.unlogged_no_core_ns += ns;
    log_no_core(sampler, end_ns, LEAST_LOGGED_NS);
}

static void add_asleep(struct ut_sampler *sampler, uint64_t ns, uint64_t end_ns, bool has_ended)
{
    struct ut_spool_samples *block = ns > 0 ? block_of(sampler) : NULL;

    sampler->off_core.owed_asleep_ns -= (int64_t)ns;
    sampler->sleep.accounted_ns += ns;
    if (block) {
        block->states.asleep_ns += ns;
        ut_recent_add(sampler, block, 0, ns, 0);
        sampler->off_core.unlogged_asleep_ns += ns;
    }
    log_asleep(sampler, end_ns, has_ended ? LEAST_LOGGED_NS : LONGEST_UNLOGGED_NS);
}

static uint64_t at_most(int64_t owed_ns, uint64_t ns)
{
    return UT_MIN((uint64_t)UT_MAX(owed_ns, 0), ns);
}

/* A ring does not tell when a thread is woken. The wait for a core that follows is known from the
 * readings of earlier wake-ups. It is never taken from the time that a sleep has asked for. */
static void end_blocking(struct ut_sampler *sampler, uint64_t ns, uint64_t end_ns)
{
    uint64_t asked_ns = sampler->sleep.block ? sampler->sleep.asked_ns : 0;
    uint64_t due_ns = asked_ns - UT_MIN(sampler->sleep.accounted_ns, asked_ns);
    uint64_t ready_ns = at_most(sampler->off_core.owed_no_core_ns, ns - UT_MIN(due_ns, ns));

    add_asleep(sampler, ns - ready_ns, end_ns - ready_ns, true);
    add_no_core(sampler, ready_ns, end_ns);
    if (sampler->sleep.wakings_left > 0 && sampler->sleep.accounted_ns >= LEAST_LOGGED_NS)
        sampler->sleep.wakings_left--;
}

static void end_interval(struct ut_sampler *sampler, uint64_t ns, uint64_t end_ns)
{
    struct ut_off_core_account *account = &sampler->off_core;
    bool is_preemption = account->state == UT_PREEMPTED;
    uint64_t ours_ns = ut_stalls_take_interval(sampler, ns, end_ns, is_preemption);

    *(is_preemption ? &account->owed_no_core_ns : &account->owed_asleep_ns) -= (int64_t)ours_ns;
    if (is_preemption)
        add_no_core(sampler, ns - ours_ns, end_ns - ours_ns);
    else if (ours_ns == 0)
        end_blocking(sampler, ns, end_ns);
}

void ut_off_core_follow(struct ut_sampler *sampler, const struct ut_ring_record *record)
{
    struct ut_off_core_account *account = &sampler->off_core;
    uint64_t ns = record->ns - UT_MIN(account->since_ns, record->ns);

    if (record->type == UT_RECORD_LOST) {
        account->state = UT_ON_CORE;
        account->since_ns = UINT64_MAX;
        return;
    }
    /* The call blocks no more often, so a signal handler has jumped out of it. */
    if (record->type == UT_RECORD_BLOCKED && sampler->sleep.wakings_left == 0)
        sampler->sleep.block = NULL;
    if (record->type != UT_RECORD_RESUMED)
        sampler->samples.ran_ns += account->state == UT_ON_CORE ? ns : 0;
    else if (account->state != UT_ON_CORE)
        end_interval(sampler, ns, record->ns);
    account->state = record->type == UT_RECORD_PREEMPTED ? UT_PREEMPTED
                     : record->type == UT_RECORD_BLOCKED ? UT_BLOCKED
                                                         : UT_ON_CORE;
    account->blockings += record->type == UT_RECORD_BLOCKED;
    account->since_ns = record->ns;
}

/* Lets the trace of a job that is killed, or still runs, have all of a sleep up to its end. */
static void publish_sleep(const struct ut_sampler *sampler)
{
    struct ut_spool_location *location = sampler->thread->tree.location;
    const struct ut_spool_samples *block = sampler->sleep.block;
    uint64_t since_ns = sampler->now_ns - sampler->off_core.unlogged_asleep_ns;

    location->asleep_in = block && block->code ? block->number + UINT64_C(1) : 0;
    location->asleep_since_ticks =
        sampler->off_core.state == UT_BLOCKED ? ut_sampler_ticks(sampler, since_ns) : 0;
}

void ut_off_core_settle(struct ut_sampler *sampler, bool logs_all)
{
    struct ut_off_core_account *account = &sampler->off_core;
    uint64_t now = sampler->now_ns;

    /* What the totals owe goes to the path on which a reading finds the thread in that state. */
    if (account->seen == UT_BLOCKED)
        add_asleep(sampler, at_most(account->owed_asleep_ns, UINT64_MAX), account->reading.at_ns,
                   true);
    if (account->seen != UT_ON_CORE)
        add_no_core(sampler, at_most(account->owed_no_core_ns, UINT64_MAX), account->reading.at_ns);
    account->seen = UT_ON_CORE;
    if (account->state == UT_BLOCKED && now > account->since_ns) {
        add_asleep(sampler, now - account->since_ns, now, false);
        account->since_ns = now;
    }
    if (logs_all)
        log_asleep(sampler, now, LEAST_LOGGED_NS);
    if (sampler->ring.has_switches)
        ut_stalls_settle(sampler);
    publish_sleep(sampler);
}

void ut_off_core_add_sleep(struct ut_sampler *sampler, uint64_t ns)
{
    add_asleep(sampler, ns, sampler->now_ns, true);
}

static bool read_file(pid_t thread, const char *name, char *text, size_t size)
{
    char path[PATH_MAX];
    int fd = ut_path_format(path, "/proc/self/task/%d/%s", (int)thread, name)
                 ? ut_sys_open(path, O_RDONLY, 0)
                 : -1;
    ssize_t length = fd < 0 ? 0 : ut_sys_read(fd, text, size - 1);

    ut_sys_close(fd);
    text[UT_MAX(length, 0)] = '\0';
    return length > 0;
}

/* A kernel without the statistics gives zeros. The state follows the thread's name. */
bool ut_scheduler_read(pid_t thread, struct ut_scheduler_reading *reading, enum ut_off_core *state)
{
    char text[96], *rest = text;

    if (!read_file(thread, "schedstat", text, sizeof text))
        return false;
    reading->at_ns = ut_sampler_clock();
    reading->running_ns = strtoull(text, &rest, 10);
    reading->ready_ns = strtoull(rest, &rest, 10);

    bool has_statistics = strtoull(rest, NULL, 10) > 0;

    if (state && read_file(thread, "stat", text, sizeof text) && (rest = strrchr(text, ')')))
        *state = rest[1] && rest[2] == 'R' ? UT_PREEMPTED : UT_BLOCKED;
    return has_statistics;
}

void ut_off_core_note(struct ut_sampler *sampler, struct ut_scheduler_reading reading,
                      enum ut_off_core state)
{
    struct ut_off_core_account *account = &sampler->off_core;
    struct ut_scheduler_reading last = account->reading;
    int64_t ready_ns = (int64_t)(reading.ready_ns - last.ready_ns);
    int64_t asleep_ns =
        (int64_t)(reading.at_ns - last.at_ns - (reading.running_ns - last.running_ns)) - ready_ns;

    account->reading = reading;
    account->seen = state;
    if (!sampler->ring.has_switches)
        ut_stalls_take_totals(sampler, &ready_ns, &asleep_ns);
    if (last.at_ns == 0) {
        account->owed_no_core_ns = account->owed_asleep_ns = 0;
        return;
    }
    account->owed_no_core_ns += ready_ns;
    account->owed_asleep_ns += asleep_ns;
}
