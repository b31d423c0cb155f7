/* A function of the program spends much of the run in calls on files. */
#include "tool/report/findings/findings.h"

#define MUCH_IO 0.1

enum { SMALL_BYTES = 4096 };

/* The I/O that one function has asked for, over all its paths. */
struct caller {
    struct ut_path_group calls;
    uint64_t no_core_ns;
    uint64_t reported_ns;
};

static uint32_t caller_of(const struct ut_report *report, uint32_t path)
{
    const struct ut_profile *profile = report->profile;
    uint32_t parent = profile->paths.items[ut_program_caller_of(profile, path)].parent;

    return profile->paths.items[parent == UT_NO_PARENT ? path : report->owners[parent]].region;
}

/* Gives the file on which the function spends the most time, or UT_NONE; and its counts. */
static uint32_t find_file(const struct ut_profile *profile, const uint32_t *callers,
                          uint32_t region, struct ut_file_counts *counts)
{
    uint64_t *ns = UT_NEW(uint64_t, profile->files.count);
    uint32_t longest = UT_NONE;

    UT_FOR_EACH(transfers, profile->transfers) {
        uint32_t file = transfers->of.file;

        if (callers[transfers->of.path] != region + 1)
            continue;
        ut_file_counts_add(counts, &transfers->of.counts);
        ns[file] += transfers->of.ns;
        longest = longest == UT_NONE || ns[file] > ns[longest] ? file : longest;
    }
    free(ns);
    return longest;
}

static const char *advice_for(const struct ut_region *call, const struct ut_file_counts *counts)
{
    uint64_t transfers = UT_MAX(counts->reads + counts->writes, 1);

    if (strstr(call->name, "sync") || strstr(call->name, "flush"))
        return "Flush or sync less often, such as once for each file.";
    if (UT_CLASS_ROLE(call->region_class) == UT_ROLE_FILE_IO_METADATA)
        return "Open and close fewer files, or keep them open.";
    if (strstr(call->name, "printf") || strstr(call->name, "scanf"))
        return "Read and write less text, or use a binary format.";
    if (transfers > 100 && (counts->bytes_read + counts->bytes_written) / transfers < SMALL_BYTES)
        return "Move the data in larger pieces.";
    return "Move less data or do it less often, or use a faster file system.";
}

static void add(const struct ut_report *report, struct ut_findings *findings,
                const uint32_t *callers, uint32_t region, const struct caller *caller)
{
    const struct ut_path_group *calls = &caller->calls;
    const struct ut_profile *profile = report->profile;
    struct ut_file_counts counts = { 0 };
    uint32_t file = find_file(profile, callers, region, &counts);
    struct ut_finding *finding =
        ut_finding_add(findings, "io", calls->ns, ut_time_weight(&report->time, calls->ns, false),
                       calls->longest.path);
    struct ut_bytes *text = &finding->sentence;

    ut_finding_blame_caller(report, finding);
    ut_finding_shorten(finding, "Without that I/O", 1);
    for (uint32_t i = 0; i < profile->paths.count; i++) {
        if (callers[i] == region + 1)
            ut_finding_add_path(finding, i);
    }
    UT_ADD(&finding->extra,
           ut_field_text("file", file == UT_NONE ? NULL : profile->files.items[file].name));
    ut_bytes_printf(text, "I/O: ");
    ut_put_name(text, profile->regions.items[region].name);
    ut_bytes_printf(text, " spends ");
    ut_put_loss(text, report, calls->ns);
    ut_bytes_printf(text, " on files, %.0f%% of that in ",
                    100 * (double)calls->longest.ns / (double)calls->ns);
    ut_put_path(text, profile, finding->path);
    ut_bytes_printf(text, ".");
    if (file != UT_NONE) {
        ut_bytes_printf(text, " It ");
        if (counts.bytes_read > 0)
            ut_bytes_printf(text, "reads %s and ", UT_SIZE_TEXT(counts.bytes_read));
        if (counts.bytes_written > 0)
            ut_bytes_printf(text, "writes %s and ", UT_SIZE_TEXT(counts.bytes_written));
        ut_bytes_printf(text, "takes longest on ");
        ut_put_file(text, profile, file);
        ut_bytes_printf(text, ".");
    }
    if (caller->no_core_ns > calls->ns / 10)
        ut_bytes_printf(text, " For %s of that time, the threads had no core.",
                        UT_DURATION_TEXT(caller->no_core_ns));
    ut_bytes_printf(&finding->advice, "%s",
                    advice_for(ut_region_on(profile, finding->path), &counts));
}

void ut_detect_io(const struct ut_report *report, struct ut_findings *findings)
{
    const struct ut_profile *profile = report->profile;

    if (!ut_loss_reaches(report, report->time.of[UT_FILE_IO], MUCH_IO))
        return;

    uint32_t *callers = UT_NEW(uint32_t, profile->paths.count); /* a region plus 1, or 0 */
    struct caller *sums = UT_NEW(struct caller, profile->regions.count), *longest = sums;

    for (uint32_t i = 0; i < profile->paths.count; i++) {
        const struct ut_path_split *path = &report->time.paths[i];

        if (path->activity == UT_IN_IO) {
            struct caller *caller = &sums[caller_of(report, i)];

            callers[i] = (uint32_t)(caller - sums) + 1;
            ut_path_group_add(&caller->calls, i, path->ns - path->waiting_ns);
            caller->no_core_ns +=
                ut_share_of(path->states.no_core_ns, path->ns - path->waiting_ns, path->ns);
            longest = caller->calls.ns > longest->calls.ns ? caller : longest;
        }
    }
    /* The other findings about I/O say more, if they cover most of a function's. */
    UT_FOR_EACH(finding, *findings) {
        UT_FOR_EACH(path, finding->shortening.paths) {
            if (callers[*path])
                sums[callers[*path] - 1].reported_ns +=
                    UT_MIN(report->time.paths[*path].ns, finding->ns);
        }
    }
    for (uint32_t i = 0; i < profile->regions.count; i++) {
        if (sums[i].reported_ns <= sums[i].calls.ns / 2 &&
            (&sums[i] == longest || ut_loss_reaches(report, sums[i].calls.ns, UT_UNHEALTHY)))
            add(report, findings, callers, i, &sums[i]);
    }
    free(callers);
    free(sums);
}
