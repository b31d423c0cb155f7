/* The entry points. The defaults are here too, so that a static link takes them along. */
#include "finalize.h"
#include "interval.h"
#include "late_wrap.h"
#include "samples.h"
#include "table.h"

#include <csc_perfmon.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static struct {
    struct ut_lock lock;
    bool has_started, is_running;
    unitrace_usage start;
} perfmon;

__attribute__((used)) static const char *const keep_late_wrap = &ut_perfmon_late_wrap;

/* The caller's state, which the adapter restores. Cancellation is off meanwhile, since a cancelled
 * thread would keep the lock. */
struct caller {
    int saved_errno, cancel_state;
};

static struct caller save_caller(void)
{
    struct caller caller = { .saved_errno = errno };

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &caller.cancel_state);
    return caller;
}

static void restore_caller(struct caller caller)
{
    pthread_setcancelstate(caller.cancel_state, NULL);
    errno = caller.saved_errno;
}

static void begin(int rank)
{
    ut_lock_take_even_in_child(&perfmon.lock);
    if (!perfmon.has_started)
        unitrace_usage_read(&perfmon.start);
    if (!perfmon.is_running)
        ut_perfmon_start_samples(rank, &perfmon.start);
    perfmon.has_started = perfmon.is_running = true;
    ut_lock_drop(&perfmon.lock);
}

void csc_perfmon_begin(void)
{
    struct caller caller = save_caller();
    bool is_recording = unitrace_thread_current() >= 0;
    int rank, ranks;

    if (is_recording && unitrace_mpi_world(&rank, &ranks) == UNITRACE_MPI_RUNNING)
        begin(rank);
    else
        unitrace_warn("csc_perfmon_begin is ignored, since MPI is not initialised");
    restore_caller(caller);
}

/* Returns whether the measurement was still running. */
static bool stop(struct ut_perfmon_figures *figures)
{
    ut_lock_take_even_in_child(&perfmon.lock);

    bool was_running = perfmon.is_running;

    ut_perfmon_stop_samples();
    perfmon.is_running = false;
    if (perfmon.has_started) {
        unitrace_usage now;

        unitrace_usage_read(&now);
        *figures = ut_perfmon_figures(&perfmon.start, &now);
    }
    ut_lock_drop(&perfmon.lock);
    return was_running;
}

/* A rank that is switched off or has not started still takes part, or the others would wait. */
static void end(bool is_explicit)
{
    struct caller caller = save_caller();
    struct ut_perfmon_figures figures = { 0 };
    bool was_running = stop(&figures);
    int rank, ranks;
    unitrace_mpi_state state = unitrace_mpi_world(&rank, &ranks);

    if (state == UNITRACE_MPI_NOT_STARTED)
        unitrace_warn("csc_perfmon_end is ignored, since MPI is not initialised");
    else if (state == UNITRACE_MPI_RUNNING)
        ut_perfmon_print_table(&figures, rank, ranks, is_explicit || was_running);
    else if (was_running)
        unitrace_warn("csc_perfmon_end prints no table after MPI_Finalize");
    restore_caller(caller);
}

void csc_perfmon_end(void)
{
    end(true);
}

void unitrace_perfmon_finalize(void)
{
    end(false);
}

/* The names that Fortran compilers make. */
#define SPELLING(name, function) UT_EXPORT void name(void) __attribute__((alias(#function)))

SPELLING(csc_perfmon_begin_, csc_perfmon_begin);
SPELLING(csc_perfmon_begin__, csc_perfmon_begin);
SPELLING(CSC_PERFMON_BEGIN, csc_perfmon_begin);
SPELLING(csc_perfmon_end_, csc_perfmon_end);
SPELLING(csc_perfmon_end__, csc_perfmon_end);
SPELLING(CSC_PERFMON_END, csc_perfmon_end);

/* The original exports this misspelt name, and its function does nothing either. */
UT_EXPORT void dummy_Opfla_PERFMOM(void)
{
}

/* Only with UNITRACE_MONITOR can the monitor's thread read the main thread's counters. */
const char *unitrace_perfmon_default_(const char *variable)
{
    static char seconds[32];
    uint64_t ns = strcmp(variable, "UNITRACE_MONITOR") == 0 ? ut_perfmon_interval().ns : 0;

    if (strcmp(variable, "UNITRACE_METRICS") == 0)
        return UT_PERFMON_EVENTS;
    if (ns == 0)
        return NULL;
    snprintf(seconds, sizeof seconds, "%" PRIu64 ".%09" PRIu64, ns / UT_PERFMON_NS_PER_S,
             ns % UT_PERFMON_NS_PER_S);
    return seconds;
}

__attribute__((weak)) const char *unitrace_default_setting(const char *variable)
{
    return adapter_default(variable);
}
