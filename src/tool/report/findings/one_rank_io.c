/* One rank moves nearly all bytes. It holds up the others, so its time counts for every rank. */
#include "tool/report/findings/findings.h"

#define NEARLY_ALL 0.9

static uint64_t bytes_of(const struct ut_io_sum *sum)
{
    return sum->counts.bytes_read + sum->counts.bytes_written;
}

void ut_detect_one_rank_io(const struct ut_report *report, struct ut_findings *findings)
{
    const struct ut_profile *profile = report->profile;
    struct ut_io_sum all = { 0 }, current = { 0 }, largest = { 0 };

    UT_FOR_EACH(transfers, profile->transfers) {
        if (current.longest && current.longest->rank != transfers->rank)
            current = (struct ut_io_sum){ 0 };
        ut_io_sum_add(&current, transfers);
        ut_io_sum_add(&all, transfers);
        if (bytes_of(&current) >= bytes_of(&largest))
            largest = current;
    }

    double of_bytes = (double)bytes_of(&largest) / (double)UT_MAX(bytes_of(&all), 1);
    double weight = ut_time_weight(&report->time, largest.ns, false) * profile->selected_ranks;

    if (!ut_selects_everything(report->selection) || profile->selected_ranks < 2 ||
        !largest.longest || of_bytes < NEARLY_ALL || largest.ns < UT_LEAST_LOSS_NS ||
        weight < UT_UNHEALTHY)
        return;

    struct ut_finding *finding =
        ut_finding_add(findings, "one_rank_io", largest.ns, weight, largest.longest->of.path);

    ut_finding_blame_caller(report, finding);
    ut_finding_shorten(finding, "Without that I/O", 1);
    for (uint32_t i = 0; i < profile->paths.count; i++) {
        if (report->time.paths[i].activity == UT_IN_IO &&
            profile->paths.items[i].sums.spread.slowest_rank == largest.longest->rank)
            ut_finding_add_path(finding, i);
    }
    finding->culprit_rank = largest.longest->rank;
    UT_ADD(&finding->extra,
           ut_field_text("file", profile->files.items[largest.longest->of.file].name));
    ut_bytes_printf(&finding->sentence,
                    "One rank does the I/O: rank %" PRIu32 " of %" PRIu32
                    " moves %.0f%% of all bytes (%s) in %s, chiefly in ",
                    finding->culprit_rank, profile->job.ranks, 100 * of_bytes,
                    UT_SIZE_TEXT(bytes_of(&largest)), UT_DURATION_TEXT(largest.ns));
    ut_put_path(&finding->sentence, profile, finding->path);
    ut_bytes_printf(&finding->sentence, ", on ");
    ut_put_file(&finding->sentence, profile, largest.longest->of.file);
    ut_bytes_printf(&finding->sentence, ".");
    ut_bytes_printf(
        &finding->advice,
        "Let each rank read and write its own part, such as with MPI-IO or parallel HDF5.");
}
