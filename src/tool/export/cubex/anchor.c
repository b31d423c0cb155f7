/* Cube has its own parser for a part of XML. That fixes the order of elements, knows only the named
 * entities, and takes no <empty/> form of an element that can have content. */
#include "tool/export/cubex/anchor.h"

#include "tool/export/names.h"

#include <inttypes.h>

/* Roles and paradigms are spelt as by Score-P, whose rules for Cube sort time by these words. */
static const char *const roles[] = {
    [UT_ROLE_FUNCTION] = "function",
    [UT_ROLE_WRAPPER] = "wrapper",
    [UT_ROLE_ARTIFICIAL] = "artificial",
    [UT_ROLE_POINT2POINT] = "point2point",
    [UT_ROLE_BARRIER] = "barrier",
    [UT_ROLE_COLL_ONE2ALL] = "one2all",
    [UT_ROLE_COLL_ALL2ONE] = "all2one",
    [UT_ROLE_COLL_ALL2ALL] = "all2all",
    [UT_ROLE_COLL_OTHER] = "other collective",
    [UT_ROLE_RMA] = "rma",
    [UT_ROLE_ATOMIC] = "atomic",
    [UT_ROLE_FILE_IO] = "file io",
    [UT_ROLE_FILE_IO_METADATA] = "file io metadata",
    [UT_ROLE_ALLOCATE] = "allocate",
    [UT_ROLE_DEALLOCATE] = "deallocate",
    [UT_ROLE_THREAD_CREATE] = "thread create",
    [UT_ROLE_THREAD_WAIT] = "thread wait",
    [UT_ROLE_PARALLEL] = "parallel",
    [UT_ROLE_LOOP] = "loop",
    [UT_ROLE_SECTIONS] = "sections",
    [UT_ROLE_SINGLE] = "single",
    [UT_ROLE_WORKSHARE] = "workshare",
    [UT_ROLE_CRITICAL] = "critical",
    [UT_ROLE_ORDERED] = "ordered",
    [UT_ROLE_IMPLICIT_BARRIER] = "implicit barrier",
    [UT_ROLE_TASK] = "task",
    [UT_ROLE_TASK_CREATE] = "task create",
    [UT_ROLE_TASK_WAIT] = "taskwait",
};

_Static_assert(UT_COUNT_OF(roles) == UT_ROLES, "each role needs its name");

static const struct ut_region added_root = {
    .name = "(run)",
    .file = "",
    .group = "",
    .region_class = UT_REGION_CLASS(UT_PARADIGM_ROOT, UT_ROLE_ARTIFICIAL),
};

static void put_text(struct ut_bytes *xml, const char *text)
{
    static const char special[] = "<>&\"";
    static const char *const entities[] = { "&lt;", "&gt;", "&amp;", "&quot;" };
    struct ut_bytes printable = { 0 };

    ut_put_printable(&printable, text);
    for (const char *at = ut_bytes_text(&printable); *at;) {
        size_t length = strcspn(at, special);

        ut_bytes_put(xml, at, length);
        at += length;
        if (*at)
            ut_bytes_printf(xml, "%s", entities[strchr(special, *at++) - special]);
    }
    xml->failed |= printable.failed;
    ut_bytes_free(&printable);
}

static void put_element(struct ut_bytes *xml, const char *tag, const char *text)
{
    ut_bytes_printf(xml, "<%s>", tag);
    put_text(xml, text);
    ut_bytes_printf(xml, "</%s>\n", tag);
}

static void put_attribute(struct ut_bytes *xml, const char *name, const char *value)
{
    ut_bytes_printf(xml, " %s=\"", name);
    put_text(xml, value);
    ut_bytes_printf(xml, "\"");
}

static void put_fact(struct ut_bytes *xml, const char *key, const char *value)
{
    ut_bytes_printf(xml, "<attr");
    put_attribute(xml, "key", key);
    put_attribute(xml, "value", value);
    ut_bytes_printf(xml, "/>\n");
}

/* The data of an exclusive metric are in depth-first order, and Cube adds up the rest. */
static void put_metrics(struct ut_bytes *xml, const struct ut_cubex_layout *layout)
{
    ut_bytes_printf(xml, "<metrics>\n");
    for (uint32_t i = 0; i < layout->metrics.count; i++) {
        const struct ut_cubex_metric *metric = &layout->metrics.items[i];

        ut_bytes_printf(xml, "<metric id=\"%" PRIu32 "\" type=\"EXCLUSIVE\">\n", i);
        put_element(xml, "disp_name", metric->title);
        put_element(xml, "uniq_name", ut_numbered_text(&layout->keys, i));
        put_element(xml, "dtype", metric->type);
        put_element(xml, "uom", metric->unit);
        put_element(xml, "url", "");
        put_element(xml, "descr", metric->description);
        ut_bytes_printf(xml, "</metric>\n");
    }
    ut_bytes_printf(xml, "</metrics>\n");
}

static void put_class(struct ut_bytes *xml, uint32_t region_class)
{
    uint32_t paradigm = UT_CLASS_PARADIGM(region_class), role = UT_CLASS_ROLE(region_class);

    put_element(xml, "paradigm", ut_paradigm(paradigm)->cube_name);
    put_element(xml, "role", role < UT_ROLES ? roles[role] : "unknown");
}

static void put_region(struct ut_bytes *xml, uint32_t id, const struct ut_region *region)
{
    ut_bytes_printf(xml, "<region id=\"%" PRIu32 "\"", id);
    put_attribute(xml, "mod", region->file);
    ut_bytes_printf(xml, " begin=\"%" PRId64 "\" end=\"-1\">\n",
                    region->line > 0 ? (int64_t)region->line : -1);
    put_element(xml, "name", ut_export_name(region->name));
    put_element(xml, "mangled_name", ut_export_name(region->name));
    put_class(xml, region->region_class);
    put_element(xml, "url", "");
    put_element(xml, "descr", region->group);
    ut_bytes_printf(xml, "</region>\n");
}

static void open_node(struct ut_bytes *xml, const struct ut_cubex_layout *layout, uint32_t node)
{
    const struct ut_profile *profile = layout->profile;
    uint32_t id = layout->nodes[node].path;
    const struct ut_path *path = id == UT_NO_PARENT ? NULL : &profile->paths.items[id];
    const struct ut_site *site = path ? ut_profile_site(profile, path->site) : NULL;

    ut_bytes_printf(xml, "<cnode id=\"%" PRIu32 "\"", node);
    if (site && site->line > 0)
        ut_bytes_printf(xml, " line=\"%" PRIu32 "\"", site->line);
    if (site)
        put_attribute(xml, "mod", site->place);
    ut_bytes_printf(xml, " calleeId=\"%" PRIu32 "\">\n",
                    path ? path->region : (uint32_t)profile->regions.count);
}

/* Nothing is indented, since that would grow with the square of the depth. */
static void put_program(struct ut_bytes *xml, const struct ut_cubex_layout *layout)
{
    uint32_t region_count = layout->profile->regions.count;

    ut_bytes_printf(xml, "<program>\n");
    for (uint32_t i = 0; i < region_count; i++)
        put_region(xml, i, &layout->profile->regions.items[i]);
    if (layout->nodes[0].path == UT_NO_PARENT)
        put_region(xml, region_count, &added_root);
    for (uint32_t i = 0; i < layout->node_count; i++) {
        uint32_t next_depth = i + 1 < layout->node_count ? layout->nodes[i + 1].depth : 0;

        open_node(xml, layout, i);
        for (uint32_t open = layout->nodes[i].depth + 1; open > next_depth; open--)
            ut_bytes_printf(xml, "</cnode>\n");
    }
    ut_bytes_printf(xml, "</program>\n");
}

static void open_system_node(struct ut_bytes *xml, uint32_t id, const char *name, const char *kind)
{
    ut_bytes_printf(xml, "<systemtreenode Id=\"%" PRIu32 "\">\n", id);
    put_element(xml, "name", ut_export_name(name));
    put_element(xml, "class", kind);
}

static void open_member(struct ut_bytes *xml, const char *tag, uint32_t id, const char *noun,
                        uint32_t number, const char *type)
{
    ut_bytes_printf(xml, "<%s Id=\"%" PRIu32 "\">\n<name>%s %" PRIu32 "</name>\n", tag, id, noun,
                    number);
    ut_bytes_printf(xml, "<rank>%" PRIu32 "</rank>\n<type>%s</type>\n", number, type);
}

/* Cube wants a rank for each process, so descendants get those after the job's. */
static void open_process(struct ut_bytes *xml, uint32_t id, const struct ut_location *location,
                         uint32_t *next_number)
{
    if (location->process == 0) {
        open_member(xml, "locationgroup", id, "rank", location->rank, "process");
        return;
    }
    ut_bytes_printf(xml, "<locationgroup Id=\"%" PRIu32 "\">\n", id);
    ut_bytes_printf(xml, "<name>rank %" PRIu32 ", process %" PRIu32 "</name>\n", location->rank,
                    location->process);
    ut_bytes_printf(xml, "<rank>%" PRIu32 "</rank>\n<type>process</type>\n", (*next_number)++);
}

static bool share_host(const struct ut_cubex_column *a, const struct ut_cubex_column *b)
{
    return a && b && a->host == b->host;
}

static bool share_process(const struct ut_cubex_column *a, const struct ut_cubex_column *b)
{
    return share_host(a, b) && a->location->rank == b->location->rank &&
           a->location->process == b->location->process;
}

static void put_system(struct ut_bytes *xml, const struct ut_cubex_layout *layout)
{
    uint32_t count = layout->columns.count, hosts = 0, processes = 0;
    uint32_t next_number = layout->profile->job.ranks;

    ut_bytes_printf(xml, "<system>\n");
    open_system_node(xml, 0, "machine", "machine");
    for (uint32_t i = 0; i < count; i++) {
        const struct ut_cubex_column *column = &layout->columns.items[i];
        const struct ut_cubex_column *previous = i > 0 ? column - 1 : NULL;
        const struct ut_cubex_column *next = i + 1 < count ? column + 1 : NULL;
        const struct ut_location *location = column->location;

        if (!share_host(previous, column))
            open_system_node(xml, ++hosts, location->host, "node");
        if (!share_process(previous, column))
            open_process(xml, processes++, location, &next_number);
        open_member(xml, "location", i, ut_location_kind(location->kind)->noun, location->thread,
                    "thread");
        ut_bytes_printf(xml, "</location>\n%s%s",
                        share_process(column, next) ? "" : "</locationgroup>\n",
                        share_host(column, next) ? "" : "</systemtreenode>\n");
    }
    ut_bytes_printf(xml, "</systemtreenode>\n</system>\n");
}

void ut_cubex_put_anchor(struct ut_bytes *xml, const struct ut_cubex_layout *layout)
{
    ut_bytes_printf(xml, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<cube version=\"4.4\">\n");
    put_fact(xml, "Creator", "unitrace " UT_VERSION);
    put_fact(xml, "unitrace program", layout->profile->program);
    put_fact(xml, "unitrace run", layout->profile->run_id);
    put_metrics(xml, layout);
    put_program(xml, layout);
    put_system(xml, layout);
    ut_bytes_printf(xml, "</cube>\n");
}
