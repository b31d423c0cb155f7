/* The host, CPUs and peak memory of each selected rank. */
#include "tool/report/sections/sections.h"

static struct ut_field make_row(const struct ut_report *report, size_t index)
{
    const struct ut_process *process = &report->profile->processes.items[index];

    return UT_FIELDS(
        NULL, UT_ID("rank", process->rank), ut_field_text("host", process->host),
        ut_known_if(*process->affinity, ut_field_text("affinity", process->affinity)),
        ut_known_if(process->peak_bytes > 0, UT_SIZE("peak_memory_bytes", process->peak_bytes)),
        UT_PROSE("rank {rank}: host {host}"), UT_PROSE_IF(*process->affinity, ", CPUs {affinity}"),
        UT_PROSE_IF(process->peak_bytes > 0, ", peak memory {peak_memory_bytes}"));
}

static void build(const struct ut_report *report, struct ut_field *fields)
{
    uint64_t min = UINT64_MAX, sum = 0, max = 0;
    uint32_t largest_rank = 0, ranks = 0;

    UT_FOR_EACH(process, report->profile->processes) {
        if (process->peak_bytes == 0)
            continue;
        largest_rank = process->peak_bytes > max ? process->rank : largest_rank;
        min = UT_MIN(min, process->peak_bytes);
        max = UT_MAX(max, process->peak_bytes);
        sum += process->peak_bytes;
        ranks++;
    }

    struct ut_field peak = UT_FIELDS(
        "peak_memory", UT_SIZE("min_bytes", min), UT_SIZE("mean_bytes", sum / UT_MAX(ranks, 1)),
        UT_SIZE("max_bytes", max), UT_ID("largest_rank", largest_rank));

    UT_ADD(fields,
           UT_PROSE_IF(ranks > 1,
                       "peak memory: min {peak_memory.min_bytes}, mean {peak_memory.mean_bytes}, "
                       "max {peak_memory.max_bytes} on rank {peak_memory.largest_rank}\n"),
           UT_TABLE("ranks", report->profile->processes.count, make_row),
           ut_known_if(ranks > 0, peak));
}

const struct ut_report_section ut_resources_section = { build, "Resources", .most_rows = 8 };
