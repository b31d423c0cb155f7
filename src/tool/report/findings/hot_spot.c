/* One function has much of the run's computing. */
#include "tool/report/findings/findings.h"

#define HOT 0.25
#define NOTABLE_PART 0.1 /* of a function's time: of a line, or of the next function */
#define MUCH_KERNEL 0.25

enum { MOST_LINES = 3, MOST_FUNCTIONS = 2 };

struct function {
    const char *name;
    struct ut_path_group time;
    struct ut_path_group inner; /* the part in the helpers and library calls that it owns */
    uint64_t kernel_ns, no_core_ns;
    struct ut_ids paths;
};

const struct ut_site *ut_next_hottest_line(const struct ut_profile *profile, const char *function,
                                           const struct ut_site *previous)
{
    const struct ut_site *best = NULL;

    UT_FOR_EACH(site, profile->sites) {
        bool is_later = !previous || site->sampled_ns < previous->sampled_ns ||
                        (site->sampled_ns == previous->sampled_ns && site > previous);

        if (site->sampled_ns > (best ? best->sampled_ns : 0) && is_later &&
            ut_site_is_in_program(site) && strcmp(site->function, function) == 0)
            best = site;
    }
    return best;
}

static void put_lines(const struct ut_profile *profile, struct ut_finding *finding,
                      const char *function)
{
    const struct ut_site *line = finding->site = ut_next_hottest_line(profile, function, NULL);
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
        line = ut_next_hottest_line(profile, function, line);
    }
    ut_bytes_printf(&finding->sentence, "%s", finding->site ? "." : "");
}

/* What the function that owns a path has called on the way there. */
static const struct ut_region *entry_to(const struct ut_report *report, uint32_t path)
{
    uint32_t owner = report->owners[path];

    while (report->profile->paths.items[path].parent != owner)
        path = report->profile->paths.items[path].parent;
    return ut_region_on(report->profile, path);
}

/* Whether it is a frame of an object from which no call has a line. */
static bool lacks_line_information(const struct ut_profile *profile, const struct ut_region *frame)
{
    UT_FOR_EACH(path, profile->paths) {
        if (path->parent != UT_NO_PARENT &&
            ut_site_is_in_program(ut_profile_site(profile, path->site)) &&
            strcmp(ut_region_on(profile, path->parent)->file, frame->file) == 0)
            return false;
    }
    return ut_region_is_frame(frame) && !ut_region_is_inlined_helper(frame);
}

static void advise(const struct ut_report *report, struct ut_finding *finding, uint32_t path,
                   bool is_in_kernel)
{
    const struct ut_region *hottest = ut_region_on(report->profile, path);

    if (is_in_kernel) {
        ut_bytes_printf(&finding->advice, "Look there for system calls, and for page faults from "
                                          "memory that is allocated again and again.");
    } else if (finding->site) {
        ut_bytes_printf(&finding->advice,
                        "Start with those lines, and check that the compiler optimises them.");
    } else if (report->owners[path] != path) {
        const struct ut_region *entry = entry_to(report, path);

        ut_bytes_printf(&finding->advice, "Make fewer or cheaper calls of ");
        ut_put_name(&finding->advice, ut_region_is_unnamed(entry) ? entry->file : entry->name);
        ut_bytes_printf(&finding->advice, ".");
    } else if (!lacks_line_information(report->profile, hottest)) {
        ut_bytes_printf(&finding->advice, "Make that code faster, or run it less often.");
    } else {
        ut_bytes_printf(&finding->advice,
                        "Build %.100s with -g, or install its debug symbols, and run again: it has "
                        "no line information.",
                        *hottest->file ? hottest->file : "that code");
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
        findings, "hot_spot", ns, UT_PART_OF_WORK * ut_time_weight(&report->time, ns, true),
        function->time.longest.path);
    struct ut_bytes *text = &finding->sentence;

    ut_bytes_printf(text, "Hot spot: ");
    ut_put_name(text, function->name);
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
    ut_finding_shorten(finding, "If it took a tenth less", UT_PART_OF_WORK);
    UT_FOR_EACH(path, function->paths)
        ut_finding_add_path(finding, *path);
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

static bool is_unnamed_in_library(const struct ut_region *region)
{
    return ut_region_is_unnamed(region) && strstr(region->file, ".so");
}

/* Alone, a function still has its inlined helpers. What has no name in a library counts for the
 * path on which that library was entered. */
static uint32_t *find_owners_alone(const struct ut_report *report)
{
    const struct ut_profile *profile = report->profile;
    uint32_t *owners = UT_NEW(uint32_t, profile->paths.count);

    for (uint32_t i = 0; i < profile->paths.count; i++) {
        const struct ut_region *region = ut_region_on(profile, i);
        uint32_t parent = profile->paths.items[i].parent;

        owners[i] = is_unnamed_in_library(region) && parent != UT_NO_PARENT &&
                            is_unnamed_in_library(ut_region_on(profile, parent)) &&
                            strcmp(region->file, ut_region_on(profile, parent)->file) == 0
                        ? owners[parent]
                        : i;
        if (ut_region_is_inlined_helper(region))
            owners[i] = report->owners[i];
    }
    return owners;
}

/* By path: its computing, without the spinning between polls that its owner does. */
static uint64_t *find_work(const struct ut_report *report)
{
    const struct ut_profile *profile = report->profile;
    struct ut_idle_times *idle = ut_idle_times_by_owner(report);
    uint64_t *awake_ns = UT_NEW(uint64_t, profile->paths.count);
    uint64_t *work_ns = UT_NEW(uint64_t, profile->paths.count);

    for (uint32_t i = 0; i < profile->paths.count; i++) {
        const struct ut_path_split *path = &report->time.paths[i];

        if (path->activity == UT_IN_PROGRAM)
            awake_ns[report->owners[i]] += path->ns - path->states.asleep_ns;
    }
    for (uint32_t i = 0; i < profile->paths.count; i++) {
        uint32_t owner = report->owners[i];

        work_ns[i] =
            ut_share_of(ut_path_computing_ns(&report->time.paths[i]),
                        ut_minus(awake_ns[owner], idle[owner].spinning_ns), awake_ns[owner]);
    }
    free(idle);
    free(awake_ns);
    return work_ns;
}

/* The functions by their time. With `joins_unnamed`, a library stands for its unnamed ones. */
static struct function *sum_functions(const struct ut_report *report, const uint64_t *work_ns,
                                      const uint32_t *owners, bool joins_unnamed)
{
    const struct ut_profile *profile = report->profile;
    struct function *functions = UT_NEW(struct function, profile->regions.count + MOST_FUNCTIONS);
    uint64_t *owned_ns = UT_NEW(uint64_t, profile->paths.count);
    struct ut_map libraries = { 0 }; /* name -> one of its regions, plus 1 */

    for (uint32_t i = profile->paths.count; i-- > 0;) {
        const struct ut_path_split *path = &report->time.paths[i];
        const struct ut_path *owner = &profile->paths.items[owners[i]];
        const struct ut_region *region = &profile->regions.items[owner->region];
        struct function *function = &functions[owner->region];
        const char *name = region->name;

        /* A root's own time is that of code which nothing has named. */
        if (owner->parent == UT_NO_PARENT || path->activity != UT_IN_PROGRAM)
            continue;
        if (joins_unnamed && is_unnamed_in_library(region)) {
            struct ut_map_slot *slot = ut_map_slot(&libraries, ut_key_of_name(region->file));

            slot->number = slot->number ? slot->number : owner->region + UINT64_C(1);
            function = &functions[slot->number - 1];
            name = region->file;
        }
        owned_ns[owners[i]] += work_ns[i];
        function->name = name;
        *UT_APPEND(&function->paths) = i;
        function->no_core_ns += ut_path_without_spinning(path, path->states.no_core_ns);
        function->kernel_ns += path->states.kernel_ns;
        if (owners[i] == i)
            ut_path_group_add(&function->time, i, owned_ns[i]);
        else if (name == region->name)
            ut_path_group_add(&function->inner, i, work_ns[i]);
    }
    ut_map_free(&libraries);
    free(owned_ns);
    qsort(functions, profile->regions.count, sizeof *functions, longest_first);
    return functions;
}

static void free_functions(const struct ut_report *report, struct function *functions)
{
    for (size_t i = 0; i < report->profile->regions.count; i++)
        UT_VECTOR_FREE(&functions[i].paths);
    free(functions);
}

void ut_detect_hot_spot(const struct ut_report *report, struct ut_findings *findings)
{
    uint64_t *work_ns = find_work(report);
    struct function *functions = sum_functions(report, work_ns, report->owners, false);
    struct ut_finding *last = NULL;

    /* Many functions may call the same one of a library. */
    if (!is_hot(report, functions)) {
        uint32_t *owners = find_owners_alone(report);

        free_functions(report, functions);
        functions = sum_functions(report, work_ns, owners, true);
        free(owners);
    }
    free(work_ns);

    const struct function *next = functions;

    for (; next < functions + MOST_FUNCTIONS && is_hot(report, next); next++)
        last = add(report, findings, next);
    if (last && (double)next->time.ns >= NOTABLE_PART * (double)last->ns) {
        ut_bytes_printf(&last->sentence, " Next comes ");
        ut_put_name(&last->sentence, next->name);
        ut_bytes_printf(&last->sentence, ", with %s.", UT_DURATION_TEXT(next->time.ns));
    }
    free_functions(report, functions);
}
