#include "tool/analysis/loads.h"

#include <math.h>

/* A thread that spends this part of a bin in polls also waits between them. */
#define POLLING 0.25

struct sums {
    struct ut_load load;
    double recording_ns;
    double unexplained_ns; /* off the core, but neither asleep nor ready; it may be negative */
};

bool ut_path_waits(const struct ut_iterations *iterations, const struct ut_location *location,
                   uint32_t path)
{
    enum ut_activity activity = iterations->time->paths[path].activity;

    return (activity != UT_IN_PROGRAM && activity != UT_IN_IO) ||
           (path == location->root && location->flags & UT_LOCATION_IS_WORKER);
}

static struct sums sum_bin(const struct ut_iterations *iterations,
                           const struct ut_location *location, struct ut_timeseries_bin bin)
{
    struct sums sums = { .recording_ns = (double)bin.recording_ns };
    struct ut_load *load = &sums.load;
    double running_ns = 0, polling_ns = 0;

    for (struct ut_timeseries_row row; ut_timeseries_next_row(&bin, &row);) {
        double ns = (double)(row.ns - row.no_core_ns);
        bool is_io = iterations->time->paths[row.path].activity == UT_IN_IO;

        running_ns += ns - (double)row.asleep_ns;
        polling_ns += iterations->polls[row.path] ? (double)row.ns : 0;
        if (ut_path_waits(iterations, location, row.path)) {
            load->waiting_ns += ns;
            load->held_in_waiting_ns += (double)row.no_core_ns;
        } else {
            load->working_ns += ns - (is_io ? 0 : (double)row.asleep_ns);
            load->asleep_ns += is_io ? 0 : (double)row.asleep_ns;
            load->held_in_work_ns += (double)row.no_core_ns;
        }
    }
    if (polling_ns >= POLLING * (double)(bin.to_ns - bin.from_ns))
        *load = (struct ut_load){
            .waiting_ns = load->waiting_ns + load->working_ns + load->asleep_ns,
            .held_in_waiting_ns = load->held_in_waiting_ns + load->held_in_work_ns,
            .uncertain_ns = load->working_ns,
        };
    if (bin.cpu_ns > 0)
        sums.unexplained_ns = running_ns - (double)bin.cpu_ns;
    return sums;
}

static void add(struct sums *sums, const struct sums *more, double part)
{
    sums->load.working_ns += part * more->load.working_ns;
    sums->load.asleep_ns += part * more->load.asleep_ns;
    sums->load.waiting_ns += part * more->load.waiting_ns;
    sums->load.held_in_work_ns += part * more->load.held_in_work_ns;
    sums->load.held_in_waiting_ns += part * more->load.held_in_waiting_ns;
    sums->load.uncertain_ns += part * more->load.uncertain_ns;
    sums->recording_ns += part * more->recording_ns;
    sums->unexplained_ns += part * more->unexplained_ns;
}

/* Time without a core is counted when it ends, so some of it may belong to an earlier stretch. */
static void give_back(struct ut_load *load, double ns)
{
    double share = fmin(ns / fmax(load->held_in_work_ns + load->held_in_waiting_ns, 1), 1);

    load->working_ns += share * load->held_in_work_ns;
    load->waiting_ns += share * load->held_in_waiting_ns;
    load->held_in_work_ns *= 1 - share;
    load->held_in_waiting_ns *= 1 - share;
}

/* What a hypervisor takes shows only in the thread's CPU time. Neither that nor the time for
 * recording has a path, so all paths give up the same share. A thread that is not watched may have
 * been asleep instead. */
static struct ut_load without_other_delays(const struct sums *sums, bool is_watched)
{
    struct ut_load load = sums->load;

    give_back(&load, fmax(-sums->unexplained_ns, 0));

    double taken_ns = is_watched ? fmax(sums->unexplained_ns, 0) : 0;
    double all_ns = load.working_ns + load.asleep_ns + load.waiting_ns;
    double share = fmin((taken_ns + sums->recording_ns) / fmax(all_ns, 1), 1);

    load.held_in_work_ns += share * (load.working_ns + load.asleep_ns);
    load.held_in_waiting_ns += share * load.waiting_ns;
    load.working_ns *= 1 - share;
    load.asleep_ns *= 1 - share;
    load.waiting_ns *= 1 - share;
    /* Such a thread's time without a core is only spread evenly over its paths. */
    load.uncertain_ns += is_watched ? 0 : fmin(load.held_in_work_ns, load.waiting_ns);
    return load;
}

void ut_loads_measure(const struct ut_iterations *iterations, const struct ut_location *location,
                      const struct ut_loop_stretch *stretches, size_t count, struct ut_load *loads)
{
    struct sums *sums = UT_NEW(struct sums, count);
    struct ut_timeseries timeseries = location->timeseries;

    for (struct ut_timeseries_bin bin; ut_timeseries_next_bin(&timeseries, &bin);) {
        struct sums of_bin = sum_bin(iterations, location, bin);

        for (size_t i = 0; i < count; i++) {
            if (stretches[i].from_ns < bin.to_ns && bin.from_ns < stretches[i].to_ns)
                add(&sums[i], &of_bin, ut_bin_part(&bin, stretches[i].from_ns, stretches[i].to_ns));
        }
    }
    for (size_t i = 0; i < count; i++)
        loads[i] = without_other_delays(&sums[i], location->flags & UT_LOCATION_IS_WATCHED);
    free(sums);
}
