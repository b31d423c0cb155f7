/* The calls that take the most time in MPI apart from waiting. If the trace does not name a call's
 * partners, its time may still be waiting, and is reported as unexplained. */
#include "tool/report/findings/findings.h"

static void add(const struct ut_analysis *analysis, struct ut_findings *findings, uint32_t path,
                uint64_t ns)
{
    const struct ut_sums *sums = &analysis->profile->paths.items[path].sums;
    bool is_transfer = analysis->partnerless_ns[path] <= ns / 2;
    struct ut_bytes *text = &ut_finding_add(findings, is_transfer ? "transfer" : "unexplained", ns,
                                            ut_analysis_share(analysis, ns, false), path)
                                 ->sentence;

    ut_bytes_printf(text, is_transfer ? "Slow communication: " : "Time in MPI: ");
    ut_put_path(text, analysis->profile, path);
    ut_bytes_printf(text, " takes ");
    ut_put_loss(text, analysis, ns, false);
    ut_bytes_printf(text, "%s in %" PRIu64 " call%s",
                    is_transfer ? " apart from waiting for late ranks," : "", sums->visits,
                    sums->visits == 1 ? "" : "s");
    if (ut_statistics_moved_bytes(&sums->statistics) > 0)
        ut_bytes_printf(
            text, " of %s on average",
            UT_SIZE_TEXT(ut_statistics_moved_bytes(&sums->statistics) / UT_MAX(sums->visits, 1)));
    ut_bytes_printf(text,
                    is_transfer ? "." : ". The trace does not show whether it waits, or for whom.");
}

void ut_detect_transfer(const struct ut_analysis *analysis, struct ut_findings *findings)
{
    /* Which calls those are is only known if all waiting has been found. */
    if (ut_much_mpi_ns(analysis) == 0 || !analysis->is_paired || analysis->has_pauses ||
        !ut_selects_everything(analysis->selection))
        return;

    const struct ut_profile *profile = analysis->profile;
    uint64_t *waited_ns = UT_NEW(uint64_t, profile->paths.count);
    struct ut_path_time longest = { UT_NONE, 0 };

    UT_FOR_EACH(wait, analysis->waits)
        waited_ns[wait->path] += wait->ns;
    for (uint32_t i = 0; i < profile->paths.count; i++) {
        const struct ut_region *region = ut_region_on(profile, i);
        uint64_t ns = profile->paths.items[i].sums.exclusive_ns;

        if (UT_CLASS_PARADIGM(region->region_class) != UT_PARADIGM_MPI ||
            ut_region_starts_or_ends_mpi(region))
            continue;
        ns -= UT_MIN(waited_ns[i], ns);
        if (ut_loss_reaches(analysis, ns, UT_UNHEALTHY))
            add(analysis, findings, i, ns);
        if (ns > longest.ns)
            longest = (struct ut_path_time){ i, ns };
    }
    if (longest.ns > 0 && !ut_loss_reaches(analysis, longest.ns, UT_UNHEALTHY))
        add(analysis, findings, longest.path, longest.ns);
    free(waited_ns);
}
