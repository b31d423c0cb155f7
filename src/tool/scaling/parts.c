#include "tool/scaling/parts.h"

#include "tool/report/wording.h"

static uint64_t hash_of(const char *text)
{
    return text ? ut_hash_bytes(0, text, strlen(text)) : 0;
}

static struct ut_part_name copy_of(struct ut_part_name part)
{
    part.name = ut_must(strdup(part.name));
    for (int i = 0; i < UT_MOST_CALLERS && part.callers[i]; i++)
        part.callers[i] = ut_must(strdup(part.callers[i]));
    return part;
}

/* The part's texts are borrowed. */
static uint32_t number_of(struct ut_part_names *names, struct ut_part_name part)
{
    /* A region is told apart by the name of the one around it, so that recursion adds no parts. */
    uint64_t key = ut_key_of(hash_of(part.name),
                             UT_PAIR(part.kind, part.kind == UT_PART_REGION ? 0 : part.region));

    for (int i = 0; i < UT_MOST_CALLERS; i++)
        key = ut_key_of(key, hash_of(part.callers[i]));
    return UT_INDEX_IN(&names->all, &names->numbers, key, copy_of(part));
}

uint32_t ut_part_of_kind(struct ut_part_names *names, enum ut_part_kind kind)
{
    static const char *const texts[UT_PART_KINDS] = {
        [UT_PART_UNNAMED] = "(unnamed code)",   [UT_PART_EARLY_END] = "(waiting at the end)",
        [UT_PART_NO_CORE] = "(without a core)", [UT_PART_STARTUP] = "(MPI's start-up)",
        [UT_PART_OTHERS] = "(small parts)",
    };

    return number_of(names, (struct ut_part_name){ kind, texts[kind], .region = UT_NONE });
}

/* The function that has called a path, as far as that is known. */
static const char *caller_of(const struct ut_report *report, uint32_t path)
{
    const struct ut_profile *profile = report->profile;
    const struct ut_path *paths = profile->paths.items;
    const struct ut_site *site = ut_profile_site(profile, paths[path].site);
    uint32_t caller = report->owners[paths[path].parent];

    if (paths[caller].parent != UT_NO_PARENT)
        return ut_region_on(profile, caller)->name;
    return site && *site->function && !ut_region_is_frame(ut_region_on(profile, path))
               ? site->function
               : NULL;
}

static enum ut_part_kind kind_of(const struct ut_report *report, uint32_t path)
{
    switch (report->time.paths[path].activity) {
    case UT_IN_MPI:
    case UT_IN_UNRECORDED_MPI:
        return UT_PART_MPI;
    case UT_IN_MPI_INIT:
    case UT_IN_MPI_FINALIZE:
        return UT_PART_STARTUP;
    case UT_IN_THREAD_CALL:
        return UT_PART_THREAD_CALL;
    case UT_IN_IO:
        return UT_PART_IO;
    default:
        return ut_region_is_frame(ut_region_on(report->profile, path)) ? UT_PART_FUNCTION
                                                                       : UT_PART_REGION;
    }
}

/* Whether a path is only a detail of its caller. */
static bool belongs_to_caller(const struct ut_report *report, uint32_t path,
                              enum ut_part_kind of_caller)
{
    const struct ut_region *region = ut_region_on(report->profile, path);

    if (of_caller == UT_PART_STARTUP)
        return true;
    if (!ut_region_is_frame(region))
        return false;
    return of_caller == UT_PART_MPI || report->owners[path] != path ||
           (ut_region_is_unnamed(region) && of_caller == UT_PART_REGION);
}

/* `above` is the part of the path's caller. */
static uint32_t part_of(struct ut_part_names *names, const struct ut_report *report, uint32_t path,
                        uint32_t above)
{
    const struct ut_part_name *all = names->all.items;
    const struct ut_region *region = ut_region_on(report->profile, path);
    struct ut_part_name part = {
        kind_of(report, path), region->name,
        .region = all[above].region == UT_NONE || all[above].kind == UT_PART_REGION
                      ? above
                      : all[above].region,
        .is_marked = ut_paradigm(UT_CLASS_PARADIGM(region->region_class))->is_program_code
    };

    if (belongs_to_caller(report, path, all[above].kind))
        return above;
    if (part.kind == UT_PART_STARTUP)
        return ut_part_of_kind(names, part.kind);
    if (part.kind != UT_PART_REGION)
        part.callers[0] = caller_of(report, path);
    else if (all[part.region].kind == UT_PART_REGION)
        part.callers[0] = all[part.region].name;

    /* A helper may serve both serial and parallel code, through further helpers. */
    if (part.kind == UT_PART_FUNCTION && all[above].kind == UT_PART_FUNCTION && part.callers[0])
        memcpy(&part.callers[1], all[above].callers, sizeof part.callers - sizeof *part.callers);
    return number_of(names, part);
}

uint32_t *ut_parts_of_paths(struct ut_part_names *names, const struct ut_report *report)
{
    const struct ut_profile *profile = report->profile;
    uint32_t *parts = UT_NEW(uint32_t, profile->paths.count);

    for (uint32_t i = 0; i < profile->paths.count; i++) {
        uint32_t parent = profile->paths.items[i].parent;

        parts[i] = parent == UT_NO_PARENT ? ut_part_of_kind(names, UT_PART_UNNAMED)
                                          : part_of(names, report, i, parts[parent]);
    }
    return parts;
}

void ut_part_names_free(struct ut_part_names *names)
{
    UT_FOR_EACH(part, names->all) {
        free((void *)part->name);
        for (int i = 0; i < UT_MOST_CALLERS; i++)
            free((void *)part->callers[i]);
    }
    UT_VECTOR_FREE(&names->all);
    ut_map_free(&names->numbers);
}
