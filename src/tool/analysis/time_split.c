#include "tool/analysis/time_split.h"

#include "tool/analysis/owners.h"

/* Exclusive. The sums wrap around while they are made. */
struct own_times {
    uint64_t ns, sampled_ns;
};

struct work {
    struct ut_time_split *split;
    const struct ut_profile *profile;
    const struct ut_analysis *analysis;
    struct own_times *own; /* by path, of the current location */
    uint64_t idle_workers_ns, unexplained_ns;
    /* From the trace: what lies between polls that wait, and when a waiting thread had no core. */
    uint64_t asleep_between_polls_ns, no_core_between_polls_ns, thread_waiting_no_core_ns;
    uint64_t stalled_in_mpi_ns, stalled_outside_mpi_ns; /* the former apart from waiting */
};

static bool can_block(const char *call)
{
    return strstr(call, "wait") || strstr(call, "join") ||
           (strstr(call, "lock") && !strstr(call, "unlock") && !strstr(call, "_init") &&
            !strstr(call, "_destroy"));
}

enum ut_activity ut_activity_of(const struct ut_region *region, enum ut_activity of_caller)
{
    uint32_t role = UT_CLASS_ROLE(region->region_class);

    switch (UT_CLASS_PARADIGM(region->region_class)) {
    case UT_PARADIGM_MPI:
        return ut_region_starts_mpi(region)                                  ? UT_IN_MPI_INIT
               : ut_region_ends_mpi(region)                                  ? UT_IN_MPI_FINALIZE
               : role == UT_ROLE_FILE_IO || role == UT_ROLE_FILE_IO_METADATA ? UT_IN_IO
                                                                             : UT_IN_MPI;
    case UT_PARADIGM_IO:
        return UT_IN_IO;
    case UT_PARADIGM_PTHREAD:
        return can_block(region->name) ? UT_IN_THREAD_CALL : UT_IN_PROGRAM;
    case UT_PARADIGM_OPENMP:
        return ut_role_waits(role) ? UT_IN_THREAD_CALL : UT_IN_PROGRAM;
    case UT_PARADIGM_STACK:
        return of_caller == UT_IN_UNRECORDED_MPI || ut_frame_is_of_mpi(region)
                   ? UT_IN_UNRECORDED_MPI
                   : UT_IN_PROGRAM;
    default:
        return UT_IN_PROGRAM;
    }
}

static void find_activities(struct work *work)
{
    const struct ut_profile *profile = work->profile;
    struct ut_path_split *paths = work->split->paths;

    for (uint32_t i = 0; i < profile->paths.count; i++) {
        const struct ut_path *path = &profile->paths.items[i];

        paths[i].activity = ut_activity_of(
            &profile->regions.items[path->region],
            path->parent == UT_NO_PARENT ? UT_IN_PROGRAM : paths[path->parent].activity);
    }
}

/* A range does not count a visit that has begun before it. */
static void find_stuck_calls(struct work *work)
{
    enum { NOTABLE_PART = 4 };
    const struct ut_profile *profile = work->profile;
    uint32_t *open = UT_NEW(uint32_t, profile->paths.count);

    UT_FOR_EACH(location, profile->locations) {
        if (!location->last_waits || work->split->paths[location->last_path].activity != UT_IN_MPI)
            continue;

        const struct ut_sums *sums = &profile->paths.items[location->last_path].sums;
        uint32_t count = ++open[location->last_path];

        work->split->paths[location->last_path].is_stuck =
            sums->visits <= count || sums->inclusive_ns / NOTABLE_PART / count < sums->max_ns;
    }
    free(open);
}

static int by_place(const void *one, const void *other)
{
    const struct ut_location *a = one;
    const struct ut_thread_times *b = other;

    return UT_COMPARE_LOCATIONS(a, b);
}

static struct ut_thread_times traced_times(const struct ut_analysis *analysis,
                                           const struct ut_location *location)
{
    const struct ut_thread_times *found =
        analysis->threads.count == 0 ? NULL
                                     : bsearch(location, analysis->threads.items,
                                               analysis->threads.count, sizeof *found, by_place);

    return found ? *found : (struct ut_thread_times){ 0 };
}

/* The sums of one thread's rows. */
struct thread_sums {
    uint64_t ns, startup_ns, in_program_ns, sampled_in_program_ns;
    struct ut_thread_states states; /* outside MPI's start-up */
    uint64_t no_core_in_mpi_ns, no_core_in_thread_calls_ns, idle_no_core_ns;
    uint64_t stuck_no_core_ns; /* which the trace cannot show as a part of waiting */
};

static void add_row(struct work *work, const struct ut_location *location,
                    const struct ut_profile_row *row, struct thread_sums *sums)
{
    const struct ut_path *stored = &work->profile->paths.items[row->path];
    struct ut_path_split *path = &work->split->paths[row->path];
    uint64_t ns = ut_positive((int64_t)work->own[row->path].ns);
    uint64_t sampled_ns = ut_positive((int64_t)work->own[row->path].sampled_ns);
    struct ut_thread_states states = row->states;
    bool is_root = stored->parent == UT_NO_PARENT;

    work->own[row->path] = (struct own_times){ 0 };
    states.asleep_ns = UT_MIN(states.asleep_ns, ns);
    states.no_core_ns = UT_MIN(states.no_core_ns, ns - states.asleep_ns);
    sums->ns += is_root ? row->inclusive_ns : 0;
    sums->sampled_in_program_ns += path->activity == UT_IN_PROGRAM ? sampled_ns : 0;
    if (path->activity == UT_IN_MPI_INIT || path->activity == UT_IN_MPI_FINALIZE)
        sums->startup_ns += ns;
    else
        ut_thread_states_add(&sums->states, &states);
    if (is_root && location->flags & UT_LOCATION_IS_WORKER) {
        work->idle_workers_ns += ns;
        sums->idle_no_core_ns += states.no_core_ns;
        return;
    }
    path->ns += ns;
    ut_thread_states_add(&path->states, &states);
    sums->stuck_no_core_ns += path->is_stuck ? states.no_core_ns : 0;
    if (path->activity == UT_IN_MPI || path->activity == UT_IN_UNRECORDED_MPI)
        sums->no_core_in_mpi_ns += states.no_core_ns;
    else if (path->activity == UT_IN_THREAD_CALL)
        sums->no_core_in_thread_calls_ns += states.no_core_ns;
    else if (path->activity == UT_IN_PROGRAM && location->flags & UT_LOCATION_IS_WATCHED)
        sums->in_program_ns += ns - states.asleep_ns - states.no_core_ns;
    else if (path->activity == UT_IN_PROGRAM)
        path->unseen_ns += ns - states.asleep_ns - states.no_core_ns;
}

static struct thread_sums add_rows(struct work *work, const struct ut_location *location)
{
    struct ut_location_content content;
    struct thread_sums sums = { 0 };

    ut_must(ut_location_read(location, &content) ? &content : NULL);
    UT_FOR_EACH(row, content.rows) {
        uint32_t parent = work->profile->paths.items[row->path].parent;

        work->own[row->path].ns += row->inclusive_ns;
        work->own[row->path].sampled_ns += row->sampled_ns;
        if (parent != UT_NO_PARENT) {
            work->own[parent].ns -= row->inclusive_ns;
            work->own[parent].sampled_ns -= row->sampled_ns;
        }
    }
    UT_FOR_EACH(row, content.rows)
        add_row(work, location, row, &sums);
    ut_location_content_free(&content);
    return sums;
}

/* The time that seems to be computing, and that samples do not bear out: a pause, the waits of
 * threads that were too short to be watched, and what a hypervisor takes. Samples scatter. */
static uint64_t unexplained_ns(const struct thread_sums *sums, const struct ut_location *location,
                               bool was_paused)
{
    enum { SCATTER_NS = 50000000, SCATTER_PART = 10 };
    uint64_t ns = ut_minus(sums->in_program_ns, sums->sampled_in_program_ns);

    return was_paused || (location->flags & UT_LOCATION_IS_SAMPLED &&
                          ns > SCATTER_NS + sums->in_program_ns / SCATTER_PART)
               ? ns
               : 0;
}

/* Otherwise all time without a core in calls that may wait is taken for a part of the waiting. */
static bool shows_all_waiting(const struct ut_analysis *analysis)
{
    return analysis->profile && !ut_analysis_is_partial(analysis);
}

static void add_thread(struct work *work, const struct ut_location *location)
{
    struct ut_time_split *split = work->split;
    struct thread_sums sums = add_rows(work, location);
    struct ut_thread_times traced = traced_times(work->analysis, location);
    const struct ut_ending *ending = ut_profile_ending(work->profile, location->rank);
    uint64_t ns = ut_minus(sums.ns, sums.startup_ns);
    uint64_t awake_ns = ut_minus(ns, sums.states.asleep_ns);
    uint64_t waiting_no_core_ns =
        shows_all_waiting(work->analysis)
            ? traced.waiting_no_core_ns + traced.thread_waiting_no_core_ns + sums.stuck_no_core_ns
            : sums.no_core_in_mpi_ns + sums.no_core_in_thread_calls_ns;

    *UT_APPEND(&split->threads) = (struct ut_thread_split){
        location, ns, awake_ns, ut_minus(awake_ns, sums.states.no_core_ns),
        ut_minus(sums.states.no_core_ns, sums.idle_no_core_ns + waiting_no_core_ns)
    };
    split->all_ns += sums.ns;
    split->workers_ns += location->flags & UT_LOCATION_IS_WORKER ? sums.ns : 0;
    split->unsampled_ns += location->flags & UT_LOCATION_IS_SAMPLED ? 0 : sums.ns;
    work->asleep_between_polls_ns += traced.waiting_asleep_ns;
    work->no_core_between_polls_ns += traced.between_polls_no_core_ns;
    work->thread_waiting_no_core_ns += traced.thread_waiting_no_core_ns;
    work->stalled_in_mpi_ns +=
        ut_minus(traced.stalled_ns, traced.stalled_outside_mpi_ns + traced.waiting_stalled_ns);
    work->stalled_outside_mpi_ns += traced.stalled_outside_mpi_ns;
    sums.in_program_ns = ut_minus(sums.in_program_ns, traced.stalled_outside_mpi_ns);
    work->unexplained_ns += unexplained_ns(&sums, location, ending && ending->gaps & UT_GAP_PAUSED);
}

/* Gives the waiting in MPI that lies between the calls, as that of a loop of polls does. */
static uint64_t add_waits(struct work *work)
{
    uint64_t outside_ns = 0;

    UT_FOR_EACH(wait, work->analysis->waits) {
        struct ut_path_split *path = &work->split->paths[wait->path];
        uint64_t ns = UT_MIN(wait->ns, path->ns - path->waiting_ns);

        path->waiting_ns += ns;
        path->between_polls_ns += wait->is_of_threads ? 0 : wait->ns - ns;
        outside_ns += wait->is_of_threads ? 0 : wait->ns - ns;
        work->split->joining_ns += wait->kind == UT_AT_JOIN ? ns : 0;
    }
    return outside_ns;
}

/* The selection's part of a time that the analysis has for all locations. */
static uint64_t selected_part(const struct work *work, const uint64_t *by_path, uint32_t path)
{
    return ut_share_of(by_path[path], work->profile->paths.items[path].sums.exclusive_ns,
                       work->analysis->profile->paths.items[path].sums.exclusive_ns);
}

/* Whether a call of MPI needs no partner. Other tools give that role to any call. */
static bool is_local(const struct ut_profile *profile, uint32_t path)
{
    enum { LONGEST_NS = 100000 };
    const struct ut_sums *sums = &profile->paths.items[path].sums;

    return UT_CLASS_ROLE(ut_profile_class_of(profile, path)) == UT_ROLE_FUNCTION &&
           sums->exclusive_ns / LONGEST_NS < sums->visits;
}

/* Gives the part of the call's time without a core or stalled. Only a trace that shows all waiting
 * tells that the rest is transfer. */
static uint64_t split_mpi_call(const struct work *work, uint32_t index)
{
    const struct ut_analysis *analysis = work->analysis;
    struct ut_path_split *path = &work->split->paths[index];
    uint64_t rest_ns = path->ns - path->waiting_ns;
    uint64_t no_core_ns = shows_all_waiting(analysis) && !path->is_stuck
                              ? UT_MIN(selected_part(work, analysis->no_core_ns, index), rest_ns)
                              : 0;

    rest_ns -= no_core_ns;
    if (!analysis->profile || !analysis->is_paired || path->is_stuck || analysis->has_pauses)
        path->unsplit_ns = rest_ns;
    else if (!is_local(work->profile, index))
        path->unsplit_ns = UT_MIN(selected_part(work, analysis->partnerless_ns, index), rest_ns);
    path->transfer_ns = rest_ns - path->unsplit_ns;
    return no_core_ns;
}

/* The rank that comes last to MPI_Finalize shows what the call itself takes. */
static uint64_t waiting_in_finalize(const struct work *work)
{
    const struct ut_profile *whole = work->analysis->profile;
    uint64_t ns = 0, least_ns = 0;

    for (uint32_t i = 0; i < work->profile->paths.count; i++)
        ns += work->split->paths[i].activity == UT_IN_MPI_FINALIZE ? work->split->paths[i].ns : 0;
    whole = whole ? whole : work->profile;
    for (uint32_t i = 0; i < whole->regions.count; i++) {
        if (ut_region_ends_mpi(&whole->regions.items[i]) && whole->region_sums.items[i].visits > 0)
            least_ns += whole->region_sums.items[i].spread.min_ns;
    }
    return ut_minus(ns, least_ns * work->profile->selected_ranks);
}

static bool is_collective_on_file(const struct ut_region *region)
{
    static const char *const words[] = { "_open", "_close", "_sync", "_all", "_ordered" };

    for (size_t i = 0; i < UT_COUNT_OF(words); i++) {
        if (UT_CLASS_PARADIGM(region->region_class) == UT_PARADIGM_MPI &&
            strstr(region->name, words[i]))
            return true;
    }
    return false;
}

/* The trace does not pair collective calls on files. What a rank takes longer in one than the
 * quickest does is waiting, as far as the ranks' imbalance has shown nowhere else. */
static void add_waiting_on_files(struct work *work, uint64_t in_finalize_ns)
{
    const struct ut_analysis *analysis = work->analysis;
    uint64_t unused_ns = 0;

    if (!ut_selects_everything(analysis->selection))
        return;
    UT_FOR_EACH(times, analysis->ranks)
        unused_ns += ut_minus(analysis->most_useful_ns, times->useful_ns + times->waiting_ns);
    unused_ns = ut_minus(unused_ns, in_finalize_ns);
    for (uint32_t i = 0; unused_ns > 0 && i < work->profile->paths.count; i++) {
        const struct ut_path *stored = &work->profile->paths.items[i];
        struct ut_path_split *path = &work->split->paths[i];

        if (path->activity != UT_IN_IO ||
            !is_collective_on_file(&work->profile->regions.items[stored->region]))
            continue;

        uint64_t ns = UT_MIN(ut_minus(path->ns - path->waiting_ns,
                                      stored->sums.spread.min_ns * work->profile->selected_ranks),
                             unused_ns);

        path->waiting_ns += ns;
        unused_ns -= ns;
    }
}

static void add_paths(struct work *work, uint64_t in_finalize_ns)
{
    uint64_t *of = work->split->of, no_core_in_thread_calls_ns = 0;

    for (uint32_t i = 0; i < work->profile->paths.count; i++) {
        struct ut_path_split *path = &work->split->paths[i];
        uint64_t rest_ns = path->ns - path->waiting_ns;
        uint64_t no_core_ns = ut_share_of(path->states.no_core_ns, rest_ns, path->ns);

        if (path->activity == UT_IN_PROGRAM) {
            of[UT_THREAD_WAITING] += path->waiting_ns;
            of[UT_SLEEPING] += ut_minus(path->states.asleep_ns, path->waiting_ns);
            of[UT_WITHOUT_CORE] += ut_path_without_spinning(path, path->states.no_core_ns);
            of[UT_UNSEEN] += ut_path_without_spinning(path, path->unseen_ns);
        } else if (path->activity == UT_IN_MPI) {
            uint64_t held_up_ns = split_mpi_call(work, i);
            uint64_t stalled_ns = UT_MIN(held_up_ns, work->stalled_in_mpi_ns);

            work->stalled_in_mpi_ns -= stalled_ns;
            of[UT_WITHOUT_CORE] += held_up_ns - stalled_ns;
            of[UT_STALLED] += stalled_ns;
            of[UT_MPI_WAITING] += path->waiting_ns;
            of[UT_MPI_TRANSFER] += path->transfer_ns;
            of[UT_MPI_UNSPLIT] += path->unsplit_ns;
        } else if (path->activity == UT_IN_IO) {
            of[UT_MPI_WAITING] += path->waiting_ns;
            of[UT_WITHOUT_CORE] += no_core_ns;
            of[UT_FILE_IO] += rest_ns - no_core_ns;
        } else if (path->activity == UT_IN_THREAD_CALL) {
            of[UT_THREAD_WAITING] += path->ns;
            no_core_in_thread_calls_ns += path->states.no_core_ns;
        } else {
            of[path->activity == UT_IN_UNRECORDED_MPI ? UT_MPI_UNSPLIT : UT_MPI_STARTUP] +=
                path->ns;
        }
    }
    of[UT_MPI_STARTUP] -= in_finalize_ns;
    of[UT_MPI_WAITING] += in_finalize_ns;

    /* A thread that has been woken, and has no core yet, no longer waits for the other. */
    uint64_t woken_ns = shows_all_waiting(work->analysis)
                            ? ut_minus(no_core_in_thread_calls_ns, work->thread_waiting_no_core_ns)
                            : 0;

    of[UT_THREAD_WAITING] += work->idle_workers_ns - woken_ns;
    of[UT_WITHOUT_CORE] += woken_ns;
}

/* Gives how much has moved. */
static uint64_t move(uint64_t *from, uint64_t *to, uint64_t ns)
{
    ns = UT_MIN(ns, *from);
    *from -= ns;
    *to += ns;
    return ns;
}

/* Rounding can make the children of a path a little longer than it is. */
static void compute_the_rest(struct ut_time_split *split)
{
    uint64_t left_ns = split->all_ns;

    for (unsigned part = UT_COMPUTING + 1; part < UT_TIME_PARTS; part++)
        left_ns -= split->of[part] = UT_MIN(split->of[part], left_ns);
    split->of[UT_COMPUTING] = left_ns;
}

static void add_waiting_between_polls(struct work *work, uint64_t ns)
{
    uint64_t *of = work->split->of, *waiting = &of[UT_MPI_WAITING], lost_ns = 0;

    UT_FOR_EACH(thread, work->split->threads)
        lost_ns += thread->no_core_ns;
    ns -= move(&of[UT_SLEEPING], waiting, UT_MIN(work->asleep_between_polls_ns, ns));
    ns -= move(
        &of[UT_WITHOUT_CORE], waiting,
        UT_MIN(UT_MAX(work->no_core_between_polls_ns, ut_minus(of[UT_WITHOUT_CORE], lost_ns)), ns));
    ns -= move(&of[UT_COMPUTING], waiting, ns);
    move(&of[UT_UNSEEN], waiting, ns);
}

static void add_stalls_outside_mpi(uint64_t *of, uint64_t ns)
{
    ns -= move(&of[UT_COMPUTING], &of[UT_STALLED], ns);
    move(&of[UT_UNSEEN], &of[UT_STALLED], ns);
}

void ut_time_split_make(struct ut_time_split *split, const struct ut_profile *profile,
                        const struct ut_analysis *analysis)
{
    struct work work = { split, profile, analysis,
                         .own = UT_NEW(struct own_times, profile->paths.count) };

    *split = (struct ut_time_split){ .paths = UT_NEW(struct ut_path_split, profile->paths.count) };
    find_activities(&work);
    find_stuck_calls(&work);
    UT_FOR_EACH(location, profile->locations) {
        if (ut_thread_counts(location->kind, location->flags))
            add_thread(&work, location);
    }

    uint64_t between_polls_ns = add_waits(&work), in_finalize_ns = waiting_in_finalize(&work);

    add_waiting_on_files(&work, in_finalize_ns);
    add_paths(&work, in_finalize_ns);
    compute_the_rest(split);
    add_stalls_outside_mpi(split->of, work.stalled_outside_mpi_ns);
    add_waiting_between_polls(&work, between_polls_ns);
    move(&split->of[UT_COMPUTING], &split->of[UT_UNSEEN], work.unexplained_ns);
    free(work.own);
}

void ut_time_split_free(struct ut_time_split *split)
{
    free(split->paths);
    UT_VECTOR_FREE(&split->threads);
}
