/* One function has much of the run's computing. */
#include "tool/report/findings/findings.h"

#define HOT 0.25
#define NOTABLE_PART 0.1 /* of a function's time: of a line, or of the next function */
#define MUCH_KERNEL 0.25

enum { MOST_LINES = 3, MOST_FUNCTIONS = 2 };

struct function {
    uint32_t region;
    struct ut_path_group time;
    struct ut_path_group inner; /* the part in the helpers and library calls that it owns */
    uint64_t kernel_ns, no_core_ns;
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

static void put_lines(const struct ut_profile *profile, struct ut_finding *finding,
                      const char *function)
{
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
                        place > 0 ? ", " : " The hottest lines: ", basename(line->place),
                        line->line, 100 * part);
        line = next_line(profile, function, line);
    }
    ut_bytes_printf(&finding->sentence, "%s", finding->site ? "." : "");
}

/* The call by which the function that owns a path has left its own code and its helpers. */
static const struct ut_region *entry_to(const struct ut_report *report, uint32_t path)
{
    const struct ut_region *entry = ut_region_on(report->profile, path);

    for (uint32_t at = path; at != report->owners[path];
         at = report->profile->paths.items[at].parent) {
        if (!ut_region_is_inlined_helper(ut_region_on(report->profile, at)))
            entry = ut_region_on(report->profile, at);
    }
    return entry;
}

static void advise(const struct ut_report *report, struct ut_finding *finding, uint32_t path,
                   bool is_in_kernel)
{
    const struct ut_region *hottest = ut_region_on(report->profile, path);
    bool has_object = ut_region_is_frame(hottest) && *hottest->file;

    if (is_in_kernel) {
        ut_bytes_printf(&finding->advice, "Look there for system calls, and for page faults from "
                                          "memory that is allocated again and again.");
    } else if (finding->site) {
        ut_bytes_printf(&finding->advice,
                        "Start with those lines, and check that the compiler optimises them.");
    } else if (report->owners[path] != path) {
        ut_bytes_printf(&finding->advice, "Make fewer or cheaper calls of ");
        ut_put_name(&finding->advice, entry_to(report, path)->name);
        ut_bytes_printf(&finding->advice, ".");
    } else {
        ut_bytes_printf(&finding->advice,
                        "Build %.100s with -g, or install its debug symbols, and run again: it has "
                        "no line information.",
                        has_object ? hottest->file : "that code");
    }
}

/* The path's place is named if the function's time is mostly in one helper or library call. */
static struct ut_finding *add(const struct ut_report *report, struct ut_findings *findings,
                              const struct function *function)
{
    const struct ut_profile *profile = report->profile;
    uint64_t ns = UT_MIN(function->time.ns, report->time.of[UT_COMPUTING]);
    double in_kernel = (double)function->kernel_ns / (double)function->time.ns;
    bool is_inner = function->inner.longest.ns > function->time.ns - function->inner.ns;
    uint32_t hottest = is_inner ? function->inner.longest.path : function->time.longest.path;
    struct ut_finding *finding = ut_finding_add(
        findings, "hot_spot", ns, UT_WEIGHT_OF_WORK * ut_time_weight(&report->time, ns, true),
        function->time.longest.path);
    struct ut_bytes *text = &finding->sentence;

    ut_bytes_printf(text, "Hot spot: ");
    ut_put_name(text, profile->regions.items[function->region].name);
    ut_bytes_printf(text, " computes for ");
    ut_put_loss(text, report, ns);
    if (in_kernel >= MUCH_KERNEL)
        ut_bytes_printf(text, ", %.0f%% of that in the kernel", 100 * UT_MIN(in_kernel, 1));
    if ((double)function->no_core_ns >= NOTABLE_PART * (double)ns)
        ut_bytes_printf(text, ", besides %s without a core",
                        UT_DURATION_TEXT(function->no_core_ns));
    if (profile->paths.items[hottest].depth > 1) {
        ut_bytes_printf(text, is_inner ? ", most of all in " : ", chiefly as ");
        ut_put_path(text, profile, hottest);
    }
    ut_bytes_printf(text, ".");
    if (!ut_region_is_of_runtime(ut_region_on(profile, hottest)))
        put_lines(profile, finding, ut_region_on(profile, hottest)->name);
    advise(report, finding, hottest, in_kernel >= 0.5);
    finding->cause = report->owners[finding->path];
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
    double with_core = 1 - ut_time_weight(&report->time, report->time.of[UT_WITHOUT_CORE], true);

    return ns >= UT_LEAST_HOT_NS && ut_time_weight(&report->time, ns, true) >= HOT * with_core;
}

/* The functions by their time, with or without the library calls that they own. */
static struct function *sum_functions(const struct ut_report *report, bool with_libraries)
{
    const struct ut_profile *profile = report->profile;
    struct function *functions = UT_NEW(struct function, profile->regions.count + MOST_FUNCTIONS);
    uint64_t *owned_ns = UT_NEW(uint64_t, profile->paths.count);

    for (uint32_t i = profile->paths.count; i-- > 0;) {
        const struct ut_path_split *path = &report->time.paths[i];
        uint32_t owner = with_libraries || ut_region_is_inlined_helper(ut_region_on(profile, i))
                             ? report->owners[i]
                             : i;
        struct function *function = &functions[profile->paths.items[owner].region];

        /* A root's own time is that of code which nothing has named. */
        if (profile->paths.items[owner].parent == UT_NO_PARENT)
            continue;
        owned_ns[owner] += ut_path_computing_ns(path);
        function->region = profile->paths.items[owner].region;
        function->no_core_ns += path->activity == UT_IN_PROGRAM ? path->states.no_core_ns : 0;
        function->kernel_ns += path->activity == UT_IN_PROGRAM ? path->states.kernel_ns : 0;
        ut_path_group_add(owner == i ? &function->time : &function->inner, i,
                          owner == i ? owned_ns[i] : ut_path_computing_ns(path));
    }
    free(owned_ns);
    qsort(functions, profile->regions.count, sizeof *functions, longest_first);
    return functions;
}

void ut_detect_hot_spot(const struct ut_report *report, struct ut_findings *findings)
{
    struct function *functions = sum_functions(report, true);
    struct ut_finding *last = NULL;

    /* Many functions may call the same one of a library. */
    if (!is_hot(report, functions)) {
        free(functions);
        functions = sum_functions(report, false);
    }

    const struct function *next = functions;

    for (; next < functions + MOST_FUNCTIONS && is_hot(report, next); next++)
        last = add(report, findings, next);
    if (last && (double)next->time.ns >= NOTABLE_PART * (double)last->ns) {
        ut_bytes_printf(&last->sentence, " Next comes ");
        ut_put_name(&last->sentence, report->profile->regions.items[next->region].name);
        ut_bytes_printf(&last->sentence, ", with %s.", UT_DURATION_TEXT(next->time.ns));
    }
    free(functions);
}
