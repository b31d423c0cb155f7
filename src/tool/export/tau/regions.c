#include "tool/export/tau/regions.h"

#include "tool/export/tau/text.h"

struct label {
    uint32_t name, group;
};

static const char *group_of(const struct ut_region *region)
{
    if (region->group[strspn(region->group, " |")] != '\0')
        return region->group + strspn(region->group, " |");

    const char *group = ut_paradigm(UT_CLASS_PARADIGM(region->region_class))->tau_group;

    return group ? group : "TAU_DEFAULT";
}

static uint32_t add_text(struct ut_tau_regions *regions, const char *text, size_t limit)
{
    struct ut_bytes shown = { 0 };

    ut_tau_put_name(&shown, text, limit);

    uint32_t number = ut_text_number(&regions->texts, ut_bytes_text(&shown));

    regions->labels.failed |= shown.failed || number == UT_NO_TEXT;
    ut_bytes_free(&shown);
    return number;
}

static void add_label(struct ut_tau_regions *regions, const char *name, const char *group)
{
    struct label label = { add_text(regions, name, UT_TAU_NAME_LIMIT),
                           add_text(regions, group, UT_TAU_GROUP_LIMIT) };

    UT_PUSH(&regions->labels, label);
}

bool ut_tau_regions_name(struct ut_tau_regions *regions, const struct ut_profile *profile)
{
    UT_FOR_EACH(region, profile->regions) {
        add_label(regions, region->name, group_of(region));
        regions->has_timers |= *region->group != '\0';
    }
    add_label(regions, ".TAU application", "TAU_UTILITY");
    return !regions->labels.failed;
}

void ut_tau_regions_free(struct ut_tau_regions *regions)
{
    ut_catalog_free(&regions->texts);
    UT_VECTOR_FREE(&regions->labels);
}

struct ut_tau_label ut_tau_label_of(const struct ut_tau_regions *regions,
                                    const struct ut_path *path)
{
    size_t root = regions->labels.count - 1;
    const struct label *label =
        &regions->labels.items[path->parent == UT_NO_PARENT ? root : path->region];

    return (struct ut_tau_label){ ut_numbered_text(&regions->texts, label->name),
                                  ut_numbered_text(&regions->texts, label->group) };
}
