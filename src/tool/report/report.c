#include "tool/report/report.h"

#include "base/fitted_names.h"
#include "tool/report/wording.h"

#define LEAST_SHOWN_WEIGHT 0.005
#define LEAST_SHOWN_SHARE 0.001

enum { MOST_PAGE_ROWS = 10000 };

static int by_exclusive_time(const void *one, const void *other)
{
    const struct ut_row *a = one, *b = other;
    int order = UT_COMPARE(b->sums->exclusive_ns, a->sums->exclusive_ns);

    return order ? order : UT_COMPARE(a->region, b->region);
}

static void build_flat(struct ut_report *report)
{
    const struct ut_profile *profile = report->profile;

    for (uint32_t i = 0; i < profile->regions.count; i++) {
        const struct ut_sums *sums = &profile->region_sums.items[i];

        if (!ut_sums_are_empty(sums))
            report->rows[report->count++] =
                (struct ut_row){ UT_NO_PARENT, 0, i, NULL, &profile->regions.items[i], sums };
    }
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

/* How far the walk has come among a path's children. The entry after the last path is for roots. */
struct children {
    uint32_t next_child; /* a place in the sorted list */
    uint32_t row;        /* of their parent */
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
    };
}

/* Without recursion, since a call tree may be as deep as the program's stack was. */
static void walk(struct ut_report *report, const uint32_t *sorted, struct children *children)
{
    const struct ut_profile *profile = report->profile;
    uint32_t count = profile->paths.count;
    uint32_t at = UT_NO_PARENT;

    children[count].row = UT_NO_PARENT;
    for (;;) {
        struct children *siblings = &children[UT_MIN(at, count)];
        uint32_t place = siblings->next_child++;

        if (place < count && profile->paths.items[sorted[place]].parent == at) {
            if (ut_sums_are_empty(&profile->paths.items[sorted[place]].sums))
                continue;
            at = sorted[place];
            children[at].row = report->count;
            add_row(report, &profile->paths.items[at], siblings->row);
        } else if (at == UT_NO_PARENT) {
            return;
        } else {
            at = profile->paths.items[at].parent;
        }
    }
}

static void build_tree(struct ut_report *report)
{
    const struct ut_profile *profile = report->profile;
    uint32_t count = profile->paths.count;
    uint32_t *sorted = UT_NEW(uint32_t, count);
    struct children *children = UT_NEW(struct children, count);

    for (uint32_t i = 0; i < count; i++)
        sorted[i] = i;
    qsort_r(sorted, count, sizeof *sorted, by_parent_then_time, (void *)profile);
    for (uint32_t place = count; place-- > 0;)
        children[UT_MIN(profile->paths.items[sorted[place]].parent, count)].next_child = place;
    walk(report, sorted, children);
    free(sorted);
    free(children);
}

struct ordering {
    const struct ut_report *report;
    ut_weigher *weight_of;
};

static int heaviest_first(const void *one, const void *other, void *context)
{
    const struct ordering *by = context;
    uint32_t a = *(const uint32_t *)one, b = *(const uint32_t *)other;
    int order = UT_COMPARE(by->weight_of(by->report, b), by->weight_of(by->report, a));

    return order ? order : UT_COMPARE(a, b);
}

struct ut_order ut_order_by_weight(const struct ut_report *report, size_t count,
                                   ut_weigher *weight_of)
{
    struct ut_order order = { UT_NEW(uint32_t, count), 0 };

    for (uint32_t i = 0; i < count; i++) {
        if (weight_of(report, i) > 0)
            order.indices[order.count++] = i;
    }
    qsort_r(order.indices, order.count, sizeof *order.indices, heaviest_first,
            &(struct ordering){ report, weight_of });
    return order;
}

struct ut_field ut_sorted_table(const char *key, const struct ut_report *report, size_t count,
                                ut_weigher *weight_of, ut_row_maker *make_row)
{
    struct ut_order order = ut_order_by_weight(report, count, weight_of);
    struct ut_field table = UT_TABLE(key, order.count, make_row);

    table.order = order.indices;
    table.is_owner = true;
    return table;
}

static uint64_t row_ns(const struct ut_report *report, uint32_t row)
{
    return ut_row_ns(report, &report->rows[row]);
}

/* Appends the numbers of the longest rows, in ascending order. No path has more time than its
 * parent, so they form a tree. To save memory, this sorts no more than twice as many rows at a time
 * as it keeps. */
static void choose_rows(const struct ut_report *report, size_t most, struct ut_ids *chosen)
{
    uint32_t shortest = UT_NONE;

    for (uint32_t i = 0; i < report->count; i++) {
        if (shortest == UT_NONE || row_ns(report, i) > row_ns(report, shortest))
            *UT_APPEND(chosen) = i;
        if (chosen->count > (i + 1 < report->count ? 2 * most : most)) {
            qsort_r(chosen->items, chosen->count, sizeof *chosen->items, heaviest_first,
                    &(struct ordering){ report, row_ns });
            chosen->count = most;
            shortest = chosen->items[most - 1];
        }
    }
    UT_VECTOR_SORT(chosen, ut_ascending);
}

static void number_page_rows(struct ut_report *report)
{
    struct ut_ids chosen = { 0 };

    choose_rows(report, MOST_PAGE_ROWS, &chosen);
    report->page_rows = UT_NEW(uint32_t, report->count);
    for (uint32_t i = 0, next = 0; i < report->count; i++) {
        uint32_t parent = report->rows[i].parent;

        if (next < chosen.count && chosen.items[next] == i)
            report->page_rows[i] = next++;
        else
            report->page_rows[i] = parent == UT_NO_PARENT ? UT_NONE : report->page_rows[parent];
    }
    UT_VECTOR_FREE(&chosen);
}

static void sum_frames(struct ut_report *report)
{
    const struct ut_profile *profile = report->profile;
    uint64_t *below_ns = UT_NEW(uint64_t, profile->paths.count);

    report->frames_ns = UT_NEW(uint64_t, UT_MAX(profile->paths.count, profile->regions.count));
    for (uint32_t i = profile->paths.count; i-- > 0;) {
        const struct ut_path *path = &profile->paths.items[i];

        if (path->parent != UT_NO_PARENT && ut_region_is_frame(ut_region_on(profile, i)))
            below_ns[path->parent] += below_ns[i] + path->sums.exclusive_ns;
        report->frames_ns[report->flat ? path->region : i] += below_ns[i];
    }
    free(below_ns);
}

void ut_report_prepare(struct ut_report *report)
{
    static struct ut_analysis empty = { .idle_path = UT_NONE };
    size_t most = UT_MAX(report->profile->paths.count, report->profile->regions.count);

    report->is_analysed = report->analysis;
    report->analysis = report->analysis ? report->analysis : &empty;
    ut_time_split_make(&report->time, report->profile, report->analysis);
    ut_iterations_find(&report->iterations, report->profile, &report->time);
    report->owners = ut_owners_find(report->profile);
    report->calls = ut_calls_find(report->profile);
    sum_frames(report);
    report->rows = UT_NEW(struct ut_row, most);
    report->row_numbers = UT_NEW(uint32_t, most);
    (report->flat ? build_flat : build_tree)(report);
    for (uint32_t i = 0; i < report->count; i++)
        report->row_numbers[report->rows[i].index] = i + 1;
    ut_metric_columns_of(report->profile, &report->columns);
    if (report->is_for_page)
        number_page_rows(report);
}

void ut_report_free(struct ut_report *report)
{
    ut_time_split_free(&report->time);
    ut_iterations_free(&report->iterations);
    free(report->owners);
    free(report->calls);
    free(report->frames_ns);
    free(report->rows);
    free(report->row_numbers);
    UT_VECTOR_FREE(&report->columns);
    free(report->page_rows);
}

/* MPI's start-up would hide all that a short run does, so it counts only for the lower bar. */
bool ut_report_shows(const struct ut_report *report, uint64_t ns)
{
    return report->shows_all || (ut_time_weight(&report->time, ns, true) >= LEAST_SHOWN_WEIGHT &&
                                 ut_time_share(&report->time, ns) >= LEAST_SHOWN_SHARE);
}

uint32_t ut_report_row_of(const struct ut_report *report, uint32_t path)
{
    if (path == UT_NONE)
        return UT_NONE;
    return report->row_numbers[report->flat ? report->profile->paths.items[path].region : path] - 1;
}

uint32_t ut_report_page_row_of(const struct ut_report *report, uint32_t path)
{
    uint32_t row = ut_report_row_of(report, path);

    return row == UT_NONE ? UT_NONE : report->page_rows[row];
}

bool ut_report_has_page_row(const struct ut_report *report, uint32_t path)
{
    uint32_t row = ut_report_row_of(report, path);
    uint32_t parent = row == UT_NONE ? UT_NO_PARENT : report->rows[row].parent;

    return row != UT_NONE &&
           report->page_rows[row] != (parent == UT_NO_PARENT ? UT_NONE : report->page_rows[parent]);
}

struct ut_field ut_page_name(const char *key, const char *name)
{
    struct ut_bytes text = { 0 };

    if (strnlen(name, UT_LONGEST_PAGE_NAME + 1) <= UT_LONGEST_PAGE_NAME)
        return ut_field_text(key, name);
    ut_name_put_fitted(&text, name, UT_LONGEST_PAGE_NAME);
    return ut_field_take(key, &text);
}

static struct ut_field place_of(const struct ut_site *site)
{
    return UT_FIELDS("site", ut_field_text("function", site->function),
                     ut_field_text("file", site->line ? site->place : NULL),
                     ut_known_if(site->line > 0, UT_COUNT("line", site->line)),
                     ut_in_json_if(site->line == 0, ut_field_text("address", site->place)));
}

struct ut_field ut_field_site(const struct ut_profile *profile, const struct ut_site *site)
{
    if (!site)
        return UT_NULL("site");

    struct ut_field place = place_of(site), hosts = UT_EMPTY("inlined_at", LIST);

    while ((site = ut_profile_site(profile, site->host)))
        UT_ADD(&hosts, place_of(site));
    return *UT_ADD(&place, ut_in_json_if(hosts.count > 0, hosts));
}

/* The field has the region's name too, since the path has no row if no selected rank was there. */
struct ut_field ut_field_path(const char *key, const struct ut_report *report, uint32_t path)
{
    const struct ut_profile *profile = report->profile;

    if (path == UT_NONE)
        return UT_NULL(key);
    return UT_FIELDS(
        key, UT_ID("path", ut_report_row_of(report, path)),
        ut_field_text("name", ut_region_on(profile, path)->name),
        ut_field_site(profile, ut_profile_site(profile, profile->paths.items[path].site)));
}

struct ut_field ut_field_scope(uint32_t quantity)
{
    uint32_t scope = UT_QUANTITY_SCOPE(quantity);

    return ut_in_json_if(scope == UT_PER_HOST || scope == UT_PER_PROCESS,
                         ut_field_text("scope", scope == UT_PER_HOST ? "host" : "process"));
}

const char *ut_row_file(const struct ut_row *row)
{
    uint32_t paradigm = UT_CLASS_PARADIGM(row->region->region_class);
    bool is_in_program = ut_paradigm(paradigm)->is_program_code ||
                         (paradigm == UT_PARADIGM_OPENMP && row->region->line > 0);

    return is_in_program && *row->region->file ? row->region->file : NULL;
}
