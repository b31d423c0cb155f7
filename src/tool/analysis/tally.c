#include "tool/analysis/tally.h"

#include "tool/analysis/owners.h"

/* The program's code is not named if it has less than one part in this many of a cost. */
enum { LEAST_CODE_PART = 4 };

static void add(struct ut_sparse_sums *sums, uint32_t number, double ns)
{
    if (sums->of[number] == 0)
        *UT_NEXT(&sums->used) = number;
    sums->of[number] += ns;
}

static void clear(struct ut_sparse_sums *sums)
{
    while (sums->used.count > 0)
        sums->of[sums->used.items[--sums->used.count]] = 0;
}

static void free_sums(struct ut_sparse_sums *sums)
{
    free(sums->of);
    UT_VECTOR_FREE(&sums->used);
}

void ut_tally_start(struct ut_tally *tally, const struct ut_costs *costs)
{
    size_t locations = costs->pass->location_count, paths = costs->pass->profile->paths.count;

    *tally = (struct ut_tally){ costs,
                                .locations.of = UT_NEW(double, locations),
                                .ranks.of = UT_NEW(double, locations),
                                .threads.of = UT_NEW(double, locations),
                                .paths.of = UT_NEW(double, paths),
                                .subtrees.of = UT_NEW(double, paths) };
}

void ut_tally_add_cost(struct ut_tally *tally, const struct ut_cost *cost, uint32_t path, double ns)
{
    const struct ut_pass *pass = tally->costs->pass;
    const struct ut_delay *delay = &tally->costs->delays->all.items[cost->delay];
    bool is_code = cost->kind == UT_CAUSED_BY_CODE;

    if (ns <= 0)
        return;
    tally->all += ns;
    tally->by_kind[cost->kind] += ns;
    tally->alone += ns * (double)delay->alone_ns / (double)UT_MAX(delay->caused_ns, 1);
    if (delay->location != UT_NONE) {
        add(&tally->locations, delay->location, ns);
        add(&tally->ranks, pass->locations[delay->location].times.thread.rank, ns);
        add(&tally->threads, pass->locations[delay->location].times.thread.thread, ns);
    }
    if (is_code > tally->is_largest_code ||
        (is_code == tally->is_largest_code && ns > tally->largest_ns)) {
        tally->largest = delay;
        tally->largest_ns = ns;
        tally->is_largest_code = is_code;
    }
    if (is_code)
        add(&tally->paths, path, ns);
}

void ut_tally_clear(struct ut_tally *tally)
{
    clear(&tally->locations);
    clear(&tally->ranks);
    clear(&tally->threads);
    clear(&tally->paths);
    *tally = (struct ut_tally){ tally->costs,          .locations = tally->locations,
                                .ranks = tally->ranks, .threads = tally->threads,
                                .paths = tally->paths, .subtrees = tally->subtrees };
}

void ut_tally_free(struct ut_tally *tally)
{
    free_sums(&tally->locations);
    free_sums(&tally->ranks);
    free_sums(&tally->threads);
    free_sums(&tally->paths);
    free_sums(&tally->subtrees);
}

uint32_t ut_largest_of(const struct ut_sparse_sums *sums)
{
    uint32_t largest = UT_NONE;

    UT_FOR_EACH(number, sums->used) {
        if (largest == UT_NONE || sums->of[*number] > sums->of[largest] ||
            (sums->of[*number] == sums->of[largest] && *number < largest))
            largest = *number;
    }
    return largest;
}

struct ut_thread_id ut_thread_id_of(const struct ut_pass *pass, uint32_t location)
{
    if (location == UT_NONE)
        return (struct ut_thread_id){ UT_NONE, UT_NONE, UT_NONE };

    const struct ut_thread_times *thread = &pass->locations[location].times.thread;

    return (struct ut_thread_id){ thread->rank, thread->process, thread->thread };
}

struct ut_thread_id ut_tally_culprit(const struct ut_tally *tally)
{
    return ut_thread_id_of(tally->costs->pass, ut_largest_of(&tally->locations));
}

double ut_tally_culprits(const struct ut_tally *tally, struct ut_ids *ranks)
{
    uint32_t first = ut_largest_of(&tally->ranks);
    double share = 0;

    UT_FOR_EACH(rank, tally->ranks.used) {
        if (2 * tally->ranks.of[*rank] > tally->ranks.of[first]) {
            *UT_APPEND(ranks) = *rank;
            share += tally->ranks.of[*rank] / tally->all;
        }
    }
    UT_VECTOR_SORT(ranks, ut_ascending);
    return share;
}

/* Those with a majority lie on one line from the root, and children have higher numbers. */
uint32_t ut_tally_deepest(struct ut_tally *tally, double share)
{
    const struct ut_path *paths = tally->costs->pass->profile->paths.items;
    uint32_t deepest = UT_NONE;

    UT_FOR_EACH(path, tally->paths.used) {
        for (uint32_t at = *path; paths[at].parent != UT_NO_PARENT; at = paths[at].parent)
            add(&tally->subtrees, at, tally->paths.of[*path]);
    }
    UT_FOR_EACH(path, tally->subtrees.used) {
        if (tally->subtrees.of[*path] > share * tally->by_kind[UT_CAUSED_BY_CODE] &&
            (deepest == UT_NONE || *path > deepest))
            deepest = *path;
    }
    clear(&tally->subtrees);
    return deepest;
}

uint32_t ut_tally_cause(struct ut_tally *tally)
{
    uint32_t path = ut_tally_deepest(tally, 0.5);

    if (tally->by_kind[UT_CAUSED_BY_CODE] * LEAST_CODE_PART < tally->all)
        return UT_NONE;
    return ut_cause_on(tally->costs->pass->profile, tally->costs->owners,
                       path == UT_NONE ? ut_largest_of(&tally->paths) : path);
}

/* A call says where the cause lies only if it is made from there. */
uint32_t ut_tally_call_after(const struct ut_tally *tally, uint32_t cause)
{
    const struct ut_pass *pass = tally->costs->pass;
    uint32_t call = cause == UT_NONE || !tally->largest ? UT_NONE : tally->largest->call;
    uint32_t caller = call == UT_NONE ? UT_NO_PARENT : pass->profile->paths.items[call].parent;

    return caller != UT_NO_PARENT && pass->traced[caller] == pass->traced[cause] ? call : UT_NONE;
}
