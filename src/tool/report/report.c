#include "tool/report/report.h"

#include "tool/report/metric_columns.h"

#include <stdlib.h>
#include <string.h>

static int by_exclusive_time(const void *one, const void *other)
{
    const struct ut_row *a = one, *b = other;
    int order = UT_COMPARE(b->sums->exclusive_ns, a->sums->exclusive_ns);

    return order ? order : UT_COMPARE(a->region, b->region);
}

static void build_flat(struct ut_report *report)
{
    const struct ut_profile *profile = report->profile;
    uint64_t whole_ns = 0;

    for (uint32_t i = 0; i < profile->regions.count; i++) {
        const struct ut_sums *sums = &profile->region_sums.items[i];

        whole_ns += sums->exclusive_ns;
        if (!ut_sums_are_empty(sums))
            report->rows[report->count++] =
                (struct ut_row){ UT_NO_PARENT, 0, i, NULL, &profile->regions.items[i], sums, 0 };
    }
    for (uint32_t i = 0; i < report->count; i++)
        report->rows[i].whole_ns = whole_ns;
    qsort(report->rows, report->count, sizeof *report->rows, by_exclusive_time);
}

/* The main threads come before the others, however long those have idled. */
static size_t place_of_root(const struct ut_profile *profile, const struct ut_path *path)
{
    return path->parent == UT_NO_PARENT ? ut_root_order(profile->regions.items[path->region].name)
                                        : 0;
}

static int by_parent_then_time(const void *one, const void *other, void *context)
{
    const struct ut_profile *profile = context;
    const struct ut_path *a = &profile->paths.items[*(const uint32_t *)one];
    const struct ut_path *b = &profile->paths.items[*(const uint32_t *)other];
    int order = UT_COMPARE(a->parent, b->parent);

    order = order ? order : UT_COMPARE(place_of_root(profile, a), place_of_root(profile, b));
    order = order ? order : UT_COMPARE(b->sums.inclusive_ns, a->sums.inclusive_ns);
    return order ? order : UT_COMPARE(a, b);
}

/* For each path, and at index `count` for the parent of the roots. */
struct family {
    uint32_t next_child; /* a place in the sorted list */
    uint32_t row;
};

static void add_row(struct ut_report *report, const struct ut_path *path, uint32_t parent_row)
{
    const struct ut_row *parent = parent_row == UT_NO_PARENT ? NULL : &report->rows[parent_row];

    report->rows[report->count++] = (struct ut_row){
        .parent = parent_row,
        .depth = parent ? parent->depth + 1 : 0,
        .index = (uint32_t)(path - &report->profile->paths.items[0]),
        .site = ut_profile_site(report->profile, path->site),
        .region = &report->profile->regions.items[path->region],
        .sums = &path->sums,
        .whole_ns = parent ? parent->whole_ns : path->sums.inclusive_ns,
    };
}

/* Without recursion, since a call tree may be as deep as the program's stack was. */
static void walk(struct ut_report *report, const uint32_t *sorted, struct family *families)
{
    const struct ut_profile *profile = report->profile;
    uint32_t count = profile->paths.count;
    uint32_t at = UT_NO_PARENT;

    families[count].row = UT_NO_PARENT;
    for (;;) {
        struct family *family = &families[UT_MIN(at, count)];
        uint32_t place = family->next_child++;

        if (place < count && profile->paths.items[sorted[place]].parent == at) {
            if (ut_sums_are_empty(&profile->paths.items[sorted[place]].sums))
                continue;
            at = sorted[place];
            families[at].row = report->count;
            add_row(report, &profile->paths.items[at], family->row);
        } else if (at == UT_NO_PARENT) {
            return;
        } else {
            at = profile->paths.items[at].parent;
        }
    }
}

static bool build_tree(struct ut_report *report)
{
    const struct ut_profile *profile = report->profile;
    uint32_t count = profile->paths.count;
    uint32_t *sorted = calloc(count + 1, sizeof *sorted);
    struct family *families = calloc(count + 1, sizeof *families);
    bool built = sorted && families;

    if (built) {
        for (uint32_t i = 0; i < count; i++)
            sorted[i] = i;
        qsort_r(sorted, count, sizeof *sorted, by_parent_then_time, (void *)profile);
        for (uint32_t place = count; place-- > 0;)
            families[UT_MIN(profile->paths.items[sorted[place]].parent, count)].next_child = place;
        walk(report, sorted, families);
    }
    free(sorted);
    free(families);
    return built;
}

/* Another tool's archive has been read twice, and its faults met twice. */
static void list_warnings(struct ut_report *report)
{
    struct ut_cursor found =
        ut_cursor_over(report->analysis ? &report->analysis->warnings : &report->failure);

    UT_PUSH_ALL(&report->warnings, report->profile->warnings.items,
                report->profile->warnings.count);
    while (found.left > 0) {
        const char *text = ut_cursor_text(&found);
        bool is_new = true;

        UT_FOR_EACH(earlier, report->profile->warnings)
            is_new &= strcmp(*earlier, text) != 0;
        if (is_new)
            *UT_APPEND(&report->warnings) = text;
    }
}

static int by_file_time(const void *one, const void *other)
{
    const struct ut_file *a = *(const struct ut_file *const *)one,
                         *b = *(const struct ut_file *const *)other;

    return a->ns != b->ns ? UT_COMPARE(b->ns, a->ns) : UT_COMPARE(a, b);
}

static int by_sampled_time(const void *one, const void *other)
{
    const struct ut_site *a = *(const struct ut_site *const *)one,
                         *b = *(const struct ut_site *const *)other;

    return a->sampled_ns != b->sampled_ns ? UT_COMPARE(b->sampled_ns, a->sampled_ns)
                                          : UT_COMPARE(a, b);
}

static void list_files_and_lines(struct ut_report *report)
{
    UT_FOR_EACH(file, report->profile->files) {
        if (file->ranks > 0)
            *UT_APPEND(&report->files) = file;
    }
    UT_FOR_EACH(site, report->profile->sites) {
        if (site->sampled_ns > 0)
            *UT_APPEND(&report->lines) = site;
    }
    UT_VECTOR_SORT(&report->files, by_file_time);
    UT_VECTOR_SORT(&report->lines, by_sampled_time);
}

bool ut_report_build(struct ut_report *report)
{
    size_t most = UT_MAX(report->profile->paths.count, report->profile->regions.count);

    report->count = 0;
    report->rows = calloc(most + 1, sizeof *report->rows);
    report->row_numbers = calloc(most + 1, sizeof *report->row_numbers);
    if (!report->rows || !report->row_numbers || (!report->flat && !build_tree(report)))
        return false;
    if (report->flat)
        build_flat(report);
    for (uint32_t i = 0; i < report->count; i++)
        report->row_numbers[report->rows[i].index] = i + 1;
    ut_metric_columns_of(report->profile, &report->columns);
    if (report->has_trace && report->why_no_analysis)
        UT_BYTES_ADD_TEXT(&report->failure, "the trace was not analysed: %s",
                          report->why_no_analysis);
    list_warnings(report);
    list_files_and_lines(report);
    return !report->columns.failed && !report->warnings.failed;
}

void ut_report_free(struct ut_report *report)
{
    free(report->rows);
    free(report->row_numbers);
    UT_VECTOR_FREE(&report->columns);
    UT_VECTOR_FREE(&report->files);
    UT_VECTOR_FREE(&report->lines);
    UT_VECTOR_FREE(&report->warnings);
    ut_bytes_free(&report->failure);
}

static int longest_first(const void *one, const void *other, void *context)
{
    const struct ut_report *report = context;
    uint32_t a = *(const uint32_t *)one, b = *(const uint32_t *)other;
    int order =
        UT_COMPARE(ut_row_ns(report, &report->rows[b]), ut_row_ns(report, &report->rows[a]));

    return order ? order : UT_COMPARE(a, b);
}

/* It sorts no more than twice as many at a time. */
void ut_report_choose_rows(const struct ut_report *report, size_t most, struct ut_ids *chosen)
{
    const struct ut_row *shortest = NULL;

    for (uint32_t i = 0; i < report->count; i++) {
        if (!shortest || ut_row_ns(report, &report->rows[i]) > ut_row_ns(report, shortest))
            *UT_APPEND(chosen) = i;

        size_t count = chosen->count;

        if (count > (i + 1 < report->count ? 2 * most : most)) {
            qsort_r(chosen->items, count, sizeof(uint32_t), longest_first, (void *)report);
            chosen->count = most;
            shortest = &report->rows[chosen->items[most - 1]];
        }
    }
    UT_VECTOR_SORT(chosen, ut_ascending);
}

uint32_t ut_report_row_of(const struct ut_report *report, uint32_t path)
{
    if (path == UT_NONE)
        return UT_NONE;
    return report->row_numbers[report->flat ? report->profile->paths.items[path].region : path] - 1;
}

struct ut_peak_memory ut_report_peak_memory(const struct ut_report *report)
{
    const struct ut_process *processes = report->profile->processes.items;
    struct ut_peak_memory peak = { .min = UINT64_MAX };

    for (size_t i = 0; i < report->profile->processes.count; i++) {
        if (processes[i].peak_bytes == 0)
            continue;
        if (processes[i].peak_bytes > peak.max)
            peak.largest_rank = processes[i].rank;
        peak.min = UT_MIN(peak.min, processes[i].peak_bytes);
        peak.max = UT_MAX(peak.max, processes[i].peak_bytes);
        peak.mean += processes[i].peak_bytes;
        peak.ranks++;
    }
    peak.mean /= UT_MAX(peak.ranks, 1);
    return peak;
}

double ut_report_overhead_share(const struct ut_report *report)
{
    uint64_t wall_ns = UT_MAX(report->profile->job.wall_ns, 1);

    return (double)UT_MIN(report->profile->cost.most_ns, wall_ns) / (double)wall_ns;
}

const char *ut_row_file(const struct ut_row *row)
{
    uint32_t paradigm = UT_CLASS_PARADIGM(row->region->region_class);
    bool is_program_s = ut_paradigm(paradigm)->is_program_code ||
                        (paradigm == UT_PARADIGM_OPENMP && row->region->line > 0);

    return is_program_s && *row->region->file ? row->region->file : NULL;
}

bool ut_row_has_inclusive(const struct ut_row *row)
{
    return row->sums->min_ns <= row->sums->max_ns || row->sums->inclusive_ns > 0;
}

bool ut_row_has_exclusive(const struct ut_row *row)
{
    return row->sums->min_ns <= row->sums->max_ns || row->sums->exclusive_ns > 0;
}

uint64_t ut_row_ns(const struct ut_report *report, const struct ut_row *row)
{
    return report->flat ? row->sums->exclusive_ns : row->sums->inclusive_ns;
}

uint64_t ut_row_overhead_ns(const struct ut_report *report, const struct ut_row *row)
{
    return UT_MIN(row->sums->overhead_ns, ut_row_ns(report, row));
}

bool ut_row_is_mostly_overhead(const struct ut_report *report, const struct ut_row *row)
{
    return ut_row_overhead_ns(report, row) > ut_row_ns(report, row) / 2;
}

uint64_t ut_row_mean_ns(const struct ut_report *report, const struct ut_row *row)
{
    return ut_row_ns(report, row) / UT_MAX(report->profile->selected_ranks, 1);
}
