#include "cli/view.h"

#include "spool/records.h"

#include <stdlib.h>
#include <string.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_exclusive_time(const void *one, const void *other)
{
    const struct ut_row *a = one, *b = other;
    int order = COMPARE(b->sums->exclusive_ns, a->sums->exclusive_ns);

    return order ? order : COMPARE(a->region, b->region);
}

static void build_flat(struct ut_view *view)
{
    const struct ut_profile *profile = view->profile;
    uint64_t whole_ns = 0;

    for (uint32_t i = 0; i < ut_profile_region_count(profile); i++) {
        const struct ut_sums *sums = &UT_ITEMS(profile->region_sums, struct ut_sums)[i];

        whole_ns += sums->exclusive_ns;
        if (sums->visits > 0)
            view->rows[view->count++] =
                (struct ut_row){ UT_NO_PARENT, 0, ut_profile_region(profile, i), sums, 0 };
    }
    for (uint32_t i = 0; i < view->count; i++)
        view->rows[i].whole_ns = whole_ns;
    qsort(view->rows, view->count, sizeof *view->rows, by_exclusive_time);
}

/* The main threads come before the others, however long those have idled. */
static bool is_thread_root(const struct ut_profile *profile, const struct ut_path *path)
{
    return path->parent == UT_NO_PARENT &&
           strcmp(ut_profile_region(profile, path->region)->name, UT_THREAD_ROOT_NAME) == 0;
}

static int by_parent_then_time(const void *one, const void *other, void *context)
{
    const struct ut_profile *profile = context;
    const struct ut_path *a = ut_profile_path(profile, *(const uint32_t *)one);
    const struct ut_path *b = ut_profile_path(profile, *(const uint32_t *)other);
    int order = COMPARE(a->parent, b->parent);

    order = order ? order : COMPARE(is_thread_root(profile, a), is_thread_root(profile, b));
    order = order ? order : COMPARE(b->sums.inclusive_ns, a->sums.inclusive_ns);
    return order ? order : COMPARE(a, b);
}

/* For each path, and at index `count` for the parent of the roots. */
struct family {
    uint32_t next_child; /* a place in the sorted list */
    uint32_t row;
};

static void add_row(struct ut_view *view, const struct ut_path *path, uint32_t parent_row)
{
    const struct ut_row *parent = parent_row == UT_NO_PARENT ? NULL : &view->rows[parent_row];

    view->rows[view->count++] = (struct ut_row){
        .parent = parent_row,
        .depth = parent ? parent->depth + 1 : 0,
        .region = ut_profile_region(view->profile, path->region),
        .sums = &path->sums,
        .whole_ns = parent ? parent->whole_ns : path->sums.inclusive_ns,
    };
}

/* Without recursion, since a call tree may be as deep as the program's stack was. */
static void walk(struct ut_view *view, const uint32_t *sorted, struct family *families)
{
    const struct ut_profile *profile = view->profile;
    uint32_t count = ut_profile_path_count(profile);
    uint32_t at = UT_NO_PARENT;

    families[count].row = UT_NO_PARENT;
    for (;;) {
        struct family *family = &families[UT_MIN(at, count)];
        uint32_t place = family->next_child++;

        if (place < count && ut_profile_path(profile, sorted[place])->parent == at) {
            if (ut_profile_path(profile, sorted[place])->sums.visits == 0)
                continue;
            at = sorted[place];
            families[at].row = view->count;
            add_row(view, ut_profile_path(profile, at), family->row);
        } else if (at == UT_NO_PARENT) {
            return;
        } else {
            at = ut_profile_path(profile, at)->parent;
        }
    }
}

static bool build_tree(struct ut_view *view)
{
    const struct ut_profile *profile = view->profile;
    uint32_t count = ut_profile_path_count(profile);
    uint32_t *sorted = calloc(count + 1, sizeof *sorted);
    struct family *families = calloc(count + 1, sizeof *families);
    bool built = sorted && families;

    if (built) {
        for (uint32_t i = 0; i < count; i++)
            sorted[i] = i;
        qsort_r(sorted, count, sizeof *sorted, by_parent_then_time, (void *)profile);
        for (uint32_t place = count; place-- > 0;)
            families[UT_MIN(ut_profile_path(profile, sorted[place])->parent, count)].next_child =
                place;
        walk(view, sorted, families);
    }
    free(sorted);
    free(families);
    return built;
}

bool ut_view_build(struct ut_view *view)
{
    size_t most =
        UT_MAX(ut_profile_path_count(view->profile), ut_profile_region_count(view->profile));

    view->count = 0;
    view->rows = calloc(most + 1, sizeof *view->rows);
    if (view->rows && view->flat)
        build_flat(view);
    return view->rows && (view->flat || build_tree(view));
}

const char *ut_row_file(const struct ut_row *row)
{
    bool is_manual = UT_CLASS_PARADIGM(row->region->region_class) == UT_PARADIGM_USER;

    return is_manual && *row->region->file ? row->region->file : NULL;
}

uint64_t ut_row_mean_ns(const struct ut_view *view, const struct ut_row *row)
{
    uint64_t sum = view->flat ? row->sums->exclusive_ns : row->sums->inclusive_ns;

    return sum / UT_MAX(view->profile->selected_ranks, 1);
}
