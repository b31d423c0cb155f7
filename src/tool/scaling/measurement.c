#include "tool/scaling/measurement.h"

#include "tool/report/wording.h"
#include "tool/scaling/startup.h"
#include "tool/scaling/waiting.h"

#define NS 1e-9
#define LONGEST_LOADING 0.05 /* seconds */
#define LOADING_SHARE 0.2    /* of MPI's start-up */
#define LONG_LIVED 0.1       /* of the main thread's time */

enum {
    GAPS_OF_WHOLE_TRACE = UT_GAP_MESSAGES | UT_GAP_EXPLAINED | UT_GAP_THREADS | UT_GAP_LOCKS |
                          UT_GAP_THROTTLED | UT_GAP_INTERRUPTED | UT_GAP_SHARED_LOCATION |
                          UT_GAP_STATE_CUT | UT_GAP_LATE_WORK | UT_GAP_NO_PERF
};

/* The current rank's time in a part. */
struct rank_time {
    double on_main, on_others;
    double before_init; /* a part of on_main */
    bool is_listed;
};

/* Of the current rank. Its other threads are those that are neither main nor OpenMP's. */
struct rank_sums {
    double span;            /* of the main thread, without MPI's start-up */
    double outside;         /* the part of that outside MPI, with a core */
    double joining;         /* the part of that in calls that wait for other threads */
    double useful;          /* of all threads */
    double unnamed_no_core; /* of the main thread */
    double others, longest_other;
    double workers_no_core;
    uint32_t workers, long_lived;
};

struct work {
    struct ut_measurement *run;
    const struct ut_report *report;
    const struct ut_part_names *names;
    struct ut_attribution attribution;
    int64_t *own_ns;                  /* by path, of the current location */
    struct ut_startup_times *startup; /* likewise */
    struct rank_time *of_rank;        /* by part */
    struct ut_ids listed;             /* the parts that the current rank has */
    uint32_t *ranks_in;               /* by part */
    double spans, outside, most_outside, useful;
};

static enum ut_part_kind kind_of(const struct work *work, uint32_t part)
{
    return work->names->all.items[part].kind;
}

static void add_time(struct work *work, uint32_t part, bool is_main, double seconds)
{
    struct rank_time *time = &work->of_rank[part];

    if (!time->is_listed)
        *UT_APPEND(&work->listed) = part;
    time->is_listed = true;
    *(is_main ? &time->on_main : &time->on_others) += seconds;
}

static void add_row(struct work *work, const struct ut_location *location,
                    const struct ut_profile_row *row, struct rank_sums *sums)
{
    uint32_t part = work->attribution.part_of_path[row->path];
    enum ut_part_kind kind = kind_of(work, part);
    bool is_main = location->thread == 0, is_worker = location->flags & UT_LOCATION_IS_WORKER;
    bool is_root = work->report->profile->paths.items[row->path].parent == UT_NO_PARENT;
    bool works = kind <= UT_PART_FUNCTION || kind == UT_PART_IO;
    struct ut_startup_times startup = work->startup[row->path];
    uint64_t ns = ut_positive(work->own_ns[row->path]), startup_ns = UT_MIN(startup.ns, ns);
    double seconds = NS * (double)(ns - startup_ns);
    double no_core =
        fmin(NS * (double)ut_minus(row->states.no_core_ns, startup.no_core_ns), seconds);

    work->own_ns[row->path] = 0;
    work->startup[row->path] = (struct ut_startup_times){ 0 };
    add_time(work, work->attribution.startup_part, true, NS * (double)startup_ns);
    work->of_rank[part].before_init += works ? NS * (double)startup.work_before_init_ns : 0;
    sums->useful += works && !(is_worker && is_root) ? seconds - no_core : 0;
    sums->workers_no_core += is_worker && works && !is_root ? no_core : 0;
    if (!is_main && (is_worker || kind == UT_PART_STARTUP))
        return;
    add_time(work, part, is_main, works ? seconds - no_core : seconds);
    add_time(work, work->attribution.no_core_part, is_main, works ? no_core : 0);
    if (!ut_region_is_frame(ut_region_on(work->report->profile, row->path)))
        work->run->parts.items[part].calls += (double)row->visits;
    work->run->parts.items[part].bytes_sent += (double)row->statistics.of[UT_BYTES_SENT];
    if (!is_main) {
        sums->others += seconds;
    } else if (kind != UT_PART_STARTUP) {
        sums->span += seconds;
        sums->outside += kind == UT_PART_MPI ? 0 : seconds - (works ? no_core : 0);
        sums->unnamed_no_core += kind == UT_PART_UNNAMED ? no_core : 0;
        sums->joining += kind == UT_PART_THREAD_CALL ? seconds : 0;
        work->attribution.calls[part].no_core += kind == UT_PART_MPI ? no_core : 0;
    }
}

static void add_thread(struct work *work, const struct ut_location *location,
                       struct rank_sums *sums)
{
    struct ut_location_content content;
    double before = sums->others;

    ut_must(ut_location_read(location, &content) ? &content : NULL);
    UT_FOR_EACH(row, content.rows) {
        uint32_t parent = work->report->profile->paths.items[row->path].parent;

        work->own_ns[row->path] += (int64_t)row->inclusive_ns;
        if (parent != UT_NO_PARENT)
            work->own_ns[parent] -= (int64_t)row->inclusive_ns;
    }
    if (location->thread == 0)
        ut_read_startup(work->report, location, work->startup);
    UT_FOR_EACH(row, content.rows)
        add_row(work, location, row, sums);
    ut_location_content_free(&content);
    sums->long_lived += sums->others - before > LONG_LIVED * sums->span;
    sums->longest_other = fmax(sums->longest_other, sums->others - before);
    work->run->is_sampled |= location->flags & UT_LOCATION_IS_SAMPLED;
}

/* A process takes some milliseconds before MPI_Init and after MPI_Finalize, which are in no region
 * and have no samples. They vary as MPI's start-up does, and would distort a short run as much. */
static void count_loading_as_startup(struct work *work, struct rank_sums *sums)
{
    const struct ut_attribution *parts = &work->attribution;
    double *unnamed = &work->of_rank[parts->unnamed_part].on_main;
    double *startup = &work->of_rank[parts->startup_part].on_main;
    /* With samples, the program's own work would be in its functions. */
    double limit =
        fmin(LONGEST_LOADING, LOADING_SHARE * *startup) * (work->run->is_sampled ? 4 : 1);

    if (*unnamed >= limit || *unnamed >= sums->span / 2)
        return;
    work->of_rank[parts->no_core_part].on_main -= sums->unnamed_no_core;
    sums->span -= *unnamed + sums->unnamed_no_core;
    sums->outside -= *unnamed;
    sums->useful -= *unnamed;
    *startup += *unnamed + sums->unnamed_no_core;
    *unnamed = 0;
}

/* The main thread may have waited for its workers for as long as each of them has lacked a core. */
static void blame_workers_without_core(struct work *work, struct rank_sums *sums)
{
    double share = fmin(sums->workers_no_core / sums->workers / sums->joining, 1);

    UT_FOR_EACH(part, work->listed) {
        if (kind_of(work, *part) == UT_PART_THREAD_CALL)
            work->of_rank[*part].on_main *= 1 - share;
    }
    add_time(work, work->attribution.no_core_part, true, share * sums->joining);
    sums->outside -= share * sums->joining;
    sums->joining *= 1 - share;
}

/* While the main thread waits for the other threads, what those do takes the place of its calls. */
static void end_rank(struct work *work, uint32_t rank, struct rank_sums *sums)
{
    struct ut_measurement *run = work->run;

    count_loading_as_startup(work, sums);
    if (sums->workers_no_core > 0 && sums->joining > 0)
        blame_workers_without_core(work, sums);

    double replaced = fmin(sums->joining, sums->others), own_code = 0;

    UT_FOR_EACH(part, work->listed) {
        struct rank_time time = work->of_rank[*part];
        struct ut_part_times *times = &run->parts.items[*part];
        double *least = &work->attribution.calls[*part].least, seconds = time.on_main;

        if (replaced > 0 && kind_of(work, *part) == UT_PART_THREAD_CALL)
            seconds *= 1 - replaced / sums->joining;
        if (replaced > 0)
            seconds += time.on_others * replaced / sums->others;
        times->own += seconds;
        times->before_init += fmin(time.before_init, seconds);
        times->busiest_rank = seconds > times->most ? rank : times->busiest_rank;
        times->most = fmax(times->most, seconds);
        *least = work->ranks_in[*part]++ == 0 ? seconds : fmin(*least, seconds);
        own_code += kind_of(work, *part) <= UT_PART_FUNCTION ? seconds : 0;
        work->of_rank[*part] = (struct rank_time){ 0 };
    }
    work->listed.count = 0;
    if (sums->span > 0) {
        bool only_joins = sums->long_lived > 0 && sums->joining > sums->longest_other / 2;

        run->recorded_ranks++;
        run->seconds = fmax(run->seconds, sums->span);
        run->most_work = fmax(run->most_work, own_code);
        run->team_threads = UT_MAX(run->team_threads, 1 + sums->workers);
        run->all_threads = UT_MAX(run->all_threads, !only_joins + sums->workers + sums->long_lived);
        work->spans += sums->span;
        work->outside += sums->outside;
        work->most_outside = fmax(work->most_outside, sums->outside);
        work->useful += sums->useful;
    }
    *sums = (struct rank_sums){ 0 };
}

static void add_ranks(struct work *work)
{
    const struct ut_profile *profile = work->report->profile;
    struct rank_sums sums = { 0 };

    UT_FOR_EACH(location, profile->locations) {
        if (location->process == 0 && ut_thread_counts(location->kind, location->flags))
            add_thread(work, location, &sums);
        sums.workers += location->process == 0 && location->flags & UT_LOCATION_IS_WORKER;
        if (location == &UT_LAST(profile->locations) || location[1].rank != location->rank)
            end_rank(work, location->rank, &sums);
    }

    double ranks = UT_MAX(work->run->recorded_ranks, 1);

    for (uint32_t i = 0; i < work->run->parts.count; i++) {
        struct ut_part_times *times = &work->run->parts.items[i];

        times->own /= ranks;
        times->before_init /= ranks;
        times->calls /= ranks;
        times->bytes_sent /= ranks;
        work->attribution.calls[i].no_core /= ranks;
        if (work->ranks_in[i] < ranks)
            work->attribution.calls[i].least = 0;
    }
    work->run->parts.items[work->attribution.early_end_part].own =
        fmax(work->run->seconds - work->spans / ranks, 0);
}

/* Gives whether the trace covers the whole run. */
static bool read_endings(struct ut_measurement *run, const struct ut_profile *profile)
{
    uint32_t gaps = 0;

    UT_FOR_EACH(ending, profile->endings) {
        gaps |= ending->was_off ? UT_GAP_NO_LIBRARY : ending->gaps;
        run->exit_status = run->exit_status ? run->exit_status : ending->exit_status;
    }
    run->was_paused = gaps & UT_GAP_PAUSED;
    if (gaps & (UT_GAP_KILLED | UT_GAP_CHECKPOINT | UT_GAP_UNFINISHED))
        run->why_incomplete = "it was killed, or did not come to its normal end";
    else if (gaps & (UT_GAP_MISSING | UT_GAP_NO_MEMORY))
        run->why_incomplete = "some of its events were lost";
    else if (!profile->job.complete)
        run->why_incomplete = "it is incomplete";
    else if (run->seconds <= 0)
        run->why_incomplete = "it has no recorded time";
    return !(gaps & ~(uint32_t)GAPS_OF_WHOLE_TRACE);
}

/* With a whole trace, the factors are those of the run's report, but for the time without a core.
 */
static void find_factors(const struct work *work, bool has_trace)
{
    const struct ut_analysis *analysis = work->report->analysis;
    struct ut_measurement *run = work->run;
    double *factors = run->factors, most = NS * (double)analysis->most_useful_ns;
    double no_core = ut_cost(&run->parts.items[work->attribution.no_core_part]);

    run->busy_threads = work->useful / work->outside;
    if (has_trace && most > 0) {
        double ideal = fmax(NS * (double)analysis->ideal_runtime_ns - no_core, most);
        double real = fmax(NS * (double)analysis->runtime_ns - no_core, most);

        factors[UT_LOAD_BALANCE] = NS * (double)analysis->mean_useful_ns / most;
        factors[UT_COMMUNICATION] = most / real;
        factors[UT_THREAD_EFFICIENCY] = analysis->openmp_efficiency;
        factors[UT_SERIALISATION] = analysis->ideal_runtime_ns > 0 ? most / ideal : NAN;
        factors[UT_TRANSFER] = analysis->ideal_runtime_ns > 0 ? ideal / real : NAN;
    } else {
        factors[UT_LOAD_BALANCE] = work->outside / run->recorded_ranks / work->most_outside;
        factors[UT_COMMUNICATION] =
            work->most_outside / fmax(run->seconds - no_core, work->most_outside);
        factors[UT_THREAD_EFFICIENCY] =
            run->team_threads > 1 ? fmin(run->busy_threads / run->team_threads, 1) : 1;
        factors[UT_SERIALISATION] = factors[UT_TRANSFER] = NAN;
    }
}

/* The ranks' waiting for the last one to reach MPI_Finalize is in the run's time already. */
static void set_startup_aside(struct work *work, double early_end)
{
    struct ut_part_times *times = &work->run->parts.items[work->attribution.startup_part];

    work->run->startup = fmax(times->own - early_end, 0);
    *times = (struct ut_part_times){ 0 };
}

void ut_measure(struct ut_measurement *run, struct ut_part_names *names,
                const struct ut_report *report)
{
    const struct ut_profile *profile = report->profile;

    struct work work = { run, report, names, .own_ns = UT_NEW(int64_t, profile->paths.count) };

    work.attribution.unnamed_part = ut_part_of_kind(names, UT_PART_UNNAMED);
    work.attribution.startup_part = ut_part_of_kind(names, UT_PART_STARTUP);
    work.attribution.no_core_part = ut_part_of_kind(names, UT_PART_NO_CORE);
    work.attribution.early_end_part = ut_part_of_kind(names, UT_PART_EARLY_END);
    work.attribution.part_of_path = ut_parts_of_paths(names, report);
    work.attribution.calls = UT_NEW(struct ut_call_times, names->all.count);
    work.startup = UT_NEW(struct ut_startup_times, profile->paths.count);
    work.of_rank = UT_NEW(struct rank_time, names->all.count);
    work.ranks_in = UT_NEW(uint32_t, names->all.count);
    ut_must(UT_EXTEND(&run->parts, names->all.count));
    run->program = ut_must(strdup(profile->program));
    run->ranks = profile->job.ranks;
    run->identity = ut_hash_bytes(0, profile->sections.at, profile->size_to_end);
    add_ranks(&work);

    bool has_trace = read_endings(run, profile) && report->is_analysed;
    double early_end = run->parts.items[work.attribution.early_end_part].own;

    if (!run->why_incomplete) {
        ut_attribute_waiting(run, names, &work.attribution, report, has_trace);
        find_factors(&work, has_trace);
        set_startup_aside(&work, early_end);
    }
    free(work.attribution.part_of_path);
    free(work.attribution.calls);
    free(work.own_ns);
    free(work.startup);
    free(work.of_rank);
    free(work.ranks_in);
    UT_VECTOR_FREE(&work.listed);
}

void ut_measurement_free(struct ut_measurement *run)
{
    free(run->program);
    UT_VECTOR_FREE(&run->parts);
}
