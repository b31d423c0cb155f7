/* One function has much of the run's computing. */
#include "tool/report/findings/findings.h"

#define HOT 0.25
#define NOTABLE_PART 0.1 /* of a function's time: of a line, or of the next function */
#define MUCH_KERNEL 0.25

enum { MOST_LINES = 3, MOST_FUNCTIONS = 2 };

struct function {
    struct ut_path_group time;
    uint64_t kernel_ns;
};

/* The line with the most samples, of those that come after `previous` in that order. */
static const struct ut_site *next_line(const struct ut_profile *profile, const char *function,
                                       const struct ut_site *previous)
{
    const struct ut_site *best = NULL;

    UT_FOR_EACH(site, profile->sites) {
        bool is_later = !previous || site->sampled_ns < previous->sampled_ns ||
                        (site->sampled_ns == previous->sampled_ns && site > previous);

        if (site->sampled_ns > (best ? best->sampled_ns : 0) && is_later &&
            strcmp(site->function, function) == 0)
            best = site;
    }
    return best;
}

static void put_lines(const struct ut_profile *profile, struct ut_finding *finding)
{
    const char *function = ut_region_on(profile, finding->path)->name;
    const struct ut_site *line = finding->site = next_line(profile, function, NULL);
    uint64_t all_ns = 0;

    UT_FOR_EACH(site, profile->sites)
        all_ns +=
            site->sampled_ns > 0 && strcmp(site->function, function) == 0 ? site->sampled_ns : 0;
    for (int place = 0; line && place < MOST_LINES; place++) {
        double part = (double)line->sampled_ns / (double)all_ns;

        if (place > 0 && part < NOTABLE_PART)
            break;
        ut_bytes_printf(&finding->sentence, "%s%s:%" PRIu32 " (%.0f%%)",
                        place > 0 ? ", " : " Its hottest lines: ", basename(line->place),
                        line->line, 100 * part);
        line = next_line(profile, function, line);
    }
    ut_bytes_printf(&finding->sentence, "%s", finding->site ? "." : "");
}

static const char *advice_for(const struct ut_report *report, const struct ut_finding *finding,
                              bool is_in_kernel)
{
    const struct ut_profile *profile = report->profile;
    uint32_t entry = ut_program_caller_of(profile, finding->path);

    if (is_in_kernel)
        return "Look there for system calls, and for page faults from memory that is allocated "
               "again and again.";
    if (finding->site)
        return "Look at those lines first, and check that they are optimised and vectorised.";
    if (ut_site_is_in_program(ut_profile_site(profile, profile->paths.items[entry].site)))
        return "Call it less often, or use a faster library. It has no line information; for its "
               "lines, build it with -g.";
    return "It has no line information. For its lines, build it with -g or install its debug "
           "symbols, and run again.";
}

static struct ut_finding *add(const struct ut_report *report, struct ut_findings *findings,
                              const struct function *function)
{
    const struct ut_profile *profile = report->profile;
    uint64_t ns = UT_MIN(function->time.ns, report->time.of[UT_COMPUTING]);
    double in_kernel = (double)function->kernel_ns / (double)function->time.ns;
    struct ut_finding *finding = ut_finding_add(
        findings, "hot_spot", ns, UT_WEIGHT_OF_WORK * ut_time_weight(&report->time, ns, true),
        function->time.longest.path);
    struct ut_bytes *text = &finding->sentence;

    finding->cause = finding->path;
    ut_bytes_printf(text, "Hot spot: ");
    ut_put_name(text, ut_region_on(profile, finding->path)->name);
    ut_bytes_printf(text, " computes for ");
    ut_put_loss(text, report, ns);
    if (in_kernel >= MUCH_KERNEL)
        ut_bytes_printf(text, ", of which %.0f%% is in the kernel", 100 * UT_MIN(in_kernel, 1));
    if (profile->paths.items[finding->path].depth > 1) {
        ut_bytes_printf(text, function->time.longest.ns > function->time.ns / 10 * 9
                                  ? ", as "
                                  : ", most often as ");
        ut_put_path(text, profile, finding->path);
    }
    ut_bytes_printf(text, ".");
    put_lines(profile, finding);
    ut_bytes_printf(&finding->advice, "%s", advice_for(report, finding, in_kernel >= 0.5));
    return finding;
}

static int longest_first(const void *one, const void *other)
{
    const struct function *a = one, *b = other;
    int order = UT_COMPARE(b->time.ns, a->time.ns);

    return order ? order : UT_COMPARE(a->time.longest.path, b->time.longest.path);
}

static bool is_hot(const struct ut_report *report, const struct function *function)
{
    uint64_t ns = UT_MIN(function->time.ns, report->time.of[UT_COMPUTING]);

    return ns >= UT_LEAST_HOT_NS && ut_time_weight(&report->time, ns, true) >= HOT;
}

void ut_detect_hot_spot(const struct ut_report *report, struct ut_findings *findings)
{
    const struct ut_profile *profile = report->profile;
    struct function *functions = UT_NEW(struct function, profile->regions.count + MOST_FUNCTIONS);
    struct ut_finding *last = NULL;
    const struct function *next = functions;

    /* A root's own time is that of code which nothing has named. */
    for (uint32_t i = 0; i < profile->paths.count; i++) {
        struct function *function = &functions[profile->paths.items[i].region];

        if (profile->paths.items[i].parent != UT_NO_PARENT) {
            ut_path_group_add(&function->time, i, ut_path_computing_ns(&report->time.paths[i]));
            function->kernel_ns += report->time.paths[i].states.kernel_ns;
        }
    }
    qsort(functions, profile->regions.count, sizeof *functions, longest_first);
    for (; next < functions + MOST_FUNCTIONS && is_hot(report, next); next++)
        last = add(report, findings, next);
    if (last && (double)next->time.ns >= NOTABLE_PART * (double)last->ns) {
        ut_bytes_printf(&last->sentence, " Next comes ");
        ut_put_name(&last->sentence, ut_region_on(profile, next->time.longest.path)->name);
        ut_bytes_printf(&last->sentence, ", with %s.", UT_DURATION_TEXT(next->time.ns));
    }
    free(functions);
}
