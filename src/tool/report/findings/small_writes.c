/* Findings about files, from the profile: many small writes, and one rank that does all the I/O. */
#include "tool/analysis/pass.h"

enum {
    MANY_WRITES = 1000,
    SMALL_BYTES = 4096,
    LEAST_WRITING_NS = 2000000,
    LEAST_LONE_NS = 20000000
};

#define WRITING_PART 0.02 /* of all time */
#define LONE_PART 0.05    /* of a rank's time */
#define NEARLY_ALL 0.9    /* of the bytes */

/* Of a path or a rank. */
struct sum {
    struct ut_file_counts counts;
    uint64_t ns;
    const struct ut_transfers *longest;
};

static void add(struct sum *sum, const struct ut_transfers *transfers)
{
    ut_file_counts_add(&sum->counts, &transfers->of.counts);
    sum->ns += transfers->of.ns;
    if (!sum->longest || transfers->of.ns > sum->longest->of.ns)
        sum->longest = transfers;
}

static struct ut_finding *add_finding(struct ut_analysis *analysis, enum ut_finding_kind kind,
                                      const struct sum *sum)
{
    struct ut_finding *finding = UT_APPEND(&analysis->findings);

    *finding = (struct ut_finding){ kind,
                                    sum->ns,
                                    NULL,
                                    sum->longest->of.path,
                                    sum->longest->rank,
                                    sum->longest->of.file,
                                    sum->counts,
                                    1 };
    return finding;
}

static void find_small_writes(const struct ut_pass *pass)
{
    const struct ut_profile *profile = pass->request->profile;
    struct sum *sums = UT_NEW(struct sum, profile->paths.count);
    uint32_t rank = pass->request->selection.rank;

    UT_FOR_EACH(transfers, profile->transfers) {
        if (rank == UT_SELECT_ALL || rank == transfers->rank)
            add(&sums[transfers->of.path], transfers);
    }
    for (const struct sum *sum = sums; sum < sums + profile->paths.count; sum++) {
        if (sum->counts.passes >= MANY_WRITES &&
            sum->counts.bytes_passed / sum->counts.passes < SMALL_BYTES &&
            sum->ns >= LEAST_WRITING_NS &&
            ut_analysis_share(pass->analysis, sum->ns, false) >= WRITING_PART)
            add_finding(pass->analysis, UT_FOUND_SMALL_WRITES, sum);
    }
    free(sums);
}

static uint64_t bytes_of(const struct sum *sum)
{
    return sum->counts.bytes_read + sum->counts.bytes_written;
}

static void find_lone_rank(const struct ut_pass *pass)
{
    const struct ut_profile *profile = pass->request->profile;
    struct sum all = { 0 }, current = { 0 }, largest = { 0 };

    UT_FOR_EACH(transfers, profile->transfers) {
        if (current.longest && current.longest->rank != transfers->rank)
            current = (struct sum){ 0 };
        add(&current, transfers);
        add(&all, transfers);
        if (bytes_of(&current) >= bytes_of(&largest))
            largest = current;
    }

    double part = (double)bytes_of(&largest) / (double)UT_MAX(bytes_of(&all), 1);

    if (largest.longest && part >= NEARLY_ALL && largest.ns >= LEAST_LONE_NS &&
        ut_analysis_share(pass->analysis, largest.ns, false) * profile->selected_ranks >= LONE_PART)
        add_finding(pass->analysis, UT_FOUND_LONE_IO, &largest)->bytes_part = part;
}

void ut_find_slow_files(struct ut_pass *pass)
{
    struct ut_selection selection = pass->request->selection;

    if (pass->request->profile->transfers.count == 0 || selection.thread != UT_SELECT_ALL)
        return;
    find_small_writes(pass);
    if (selection.rank == UT_SELECT_ALL && pass->request->profile->selected_ranks > 1)
        find_lone_rank(pass);
}
