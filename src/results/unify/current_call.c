#include "results/unify/current_call.h"

#include "base/short_names.h"
#include "base/text.h"
#include "results/unify/messages.h"

#include <inttypes.h>
#include <string.h>

enum { OUTER_NAMES = 3, INNER_NAMES = 7, LONGEST_NAME = 80, SHOWN_WAITS = 4, LEAST_POLLS = 100 };

static uint32_t class_of(const struct ut_spool_reader *spool, const struct ut_spool_node *node)
{
    return spool->definitions.items[node->region].key.region.region_class;
}

static bool is_mpi(const struct ut_spool_reader *spool, const struct ut_spool_node *node)
{
    return UT_CLASS_PARADIGM(class_of(spool, node)) == UT_PARADIGM_MPI;
}

/* A throttled function counts as open once its call has lasted for a while. */
static bool is_open(const struct ut_unified *unified, const struct ut_location_view *location,
                    const struct ut_spool_node *node, uint64_t now_ticks)
{
    if (node->ticks < 0)
        return !ut_spool_ended_with_team(location, node);
    return ut_timeline_duration(&unified->timeline, (int64_t)ut_node_counted_for(node, now_ticks)) >
           UT_RECENT_POLL_NS;
}

static bool is_recent_poll(const struct ut_unified *unified, const struct ut_spool_node *node)
{
    const char *name = unified->spool->definitions.items[node->region].bytes;
    uint64_t end = unified->spool->header->end_ticks, now = unified->timeline.end_ticks;
    /* Time that was only added for want of better knowledge would hide a poll. */
    int64_t age = (int64_t)((end ? UT_MIN(end, now) : now) - node->entered);

    return is_mpi(unified->spool, node) && node->visits >= LEAST_POLLS &&
           (ut_starts_with(name, "MPI_Test") || strstr(name, "_get_status") ||
            (ut_starts_with(name, "MPI_I") && strstr(name, "probe"))) &&
           ut_timeline_duration(&unified->timeline, age) < UT_RECENT_POLL_NS;
}

/* A polling thread may be found inside a poll or between two. Gives `open` if it does not poll. */
static uint32_t find_poll(const struct ut_unified *unified, const struct ut_location_view *location,
                          uint32_t open)
{
    const struct ut_spool_node **nodes = location->nodes.items;
    uint32_t newest = open;

    for (uint32_t i = open + 1; i < location->node_count; i++) {
        if (nodes[i]->ticks < 0 && is_recent_poll(unified, nodes[i]))
            return i;
        if (!ut_node_is_being_counted(nodes[i]) &&
            ut_node_entered(nodes[i]) > ut_node_entered(nodes[newest]))
            newest = i;
    }
    return is_recent_poll(unified, nodes[newest]) ? newest : open;
}

static struct ut_spool_wait unify_wait(const struct ut_unified *unified, struct ut_spool_wait wait)
{
    bool has_peer = wait.kind == UT_WAIT_SEND || wait.kind == UT_WAIT_RECEIVE;

    if (wait.kind == UT_WAIT_OTHER || wait.kind > UT_WAIT_FINALIZE ||
        !ut_spool_defines(unified->spool, wait.comm, UT_KIND_COMM))
        return (struct ut_spool_wait){ UT_WAIT_OTHER, 0, UT_WAIT_ANY, UT_WAIT_ANY };
    wait.peer = has_peer && wait.peer >= 0
                    ? (int32_t)ut_world_rank_of(unified->spool, wait.comm, wait.peer)
                    : UT_WAIT_ANY;
    wait.comm = unified->ids.items[wait.comm];
    return wait;
}

bool ut_current_call_find(struct ut_current_call *call, const struct ut_unified *unified,
                          const struct ut_location_view *location, const uint32_t *paths)
{
    const struct ut_spool_waiting *waiting = location->waiting;
    uint64_t now_ticks = unified->timeline.end_ticks;
    uint32_t open = location->node_count;

    /* The open nodes form a chain, in which a child comes after its parent. */
    while (open > 0 && (!is_open(unified, location, location->nodes.items[open - 1], now_ticks) ||
                        is_recent_poll(unified, location->nodes.items[open - 1])))
        open--;
    if (open-- == 0 || !ut_location_kind(location->live->kind)->is_system_thread)
        return false;

    uint32_t index = find_poll(unified, location, open);
    const struct ut_spool_node *node = location->nodes.items[index];
    uint64_t entered = UT_MAX(ut_node_entered(location->nodes.items[open]), location->dismissed);

    *call = (struct ut_current_call){
        .path = paths[index],
        .ns = (uint64_t)ut_timeline_duration(&unified->timeline,
                                             (int64_t)(now_ticks - UT_MIN(entered, now_ticks))),
        .role = UT_CLASS_ROLE(class_of(unified->spool, node)),
        .is_in_mpi = is_mpi(unified->spool, node),
        .is_polling = index != open,
    };
    if (!call->is_in_mpi || unified->number > 0 || !waiting || waiting->entered != node->entered)
        return true;
    call->wait_count = waiting->count;
    for (uint32_t i = 0; i < UT_MIN(call->wait_count, UT_MAX_WAITS); i++)
        call->waits[i] = unify_wait(unified, waiting->waits[i]);
    return true;
}

static void put_name(struct ut_bytes *text, const char *name)
{
    ut_text_put_cut(text, ut_short_name(name), LONGEST_NAME);
}

void ut_current_call_put_name(struct ut_bytes *text, const struct ut_catalog *catalog,
                              uint32_t path)
{
    const struct ut_definition_key *key = ut_catalog_key(catalog, path);
    uint32_t site = key->path.site;
    uint32_t line = site ? ut_catalog_key(catalog, site)->site.line : 0;

    put_name(text, ut_catalog_bytes(catalog, key->path.region));
    if (!site)
        return;

    const char *function = ut_catalog_bytes(catalog, site),
               *file = ut_catalog_second_text(catalog, site);

    ut_bytes_printf(text, ", from ");
    put_name(text, function);
    if (line > 0)
        ut_bytes_printf(text, " at %s:%" PRIu32, basename(file), line);
    else if (strcmp(function, file) != 0)
        ut_bytes_printf(text, " at %s", file);
}

void ut_current_call_put_path(struct ut_bytes *text, const struct ut_catalog *catalog,
                              uint32_t path)
{
    struct ut_ids outer = { 0 }; /* regions, innermost first */

    for (uint32_t id = path; (id = ut_catalog_key(catalog, id)->path.parent);)
        UT_PUSH(&outer, ut_catalog_key(catalog, id)->path.region);
    for (size_t count = outer.count, i = count; i-- > 0;) {
        if (i < INNER_NAMES || i + OUTER_NAMES >= count)
            put_name(text, ut_catalog_bytes(catalog, outer.items[i]));
        else if (i == INNER_NAMES)
            ut_bytes_printf(text, "...");
        else
            continue;
        ut_bytes_printf(text, " > ");
    }
    ut_current_call_put_name(text, catalog, path);
    UT_VECTOR_FREE(&outer);
}

void ut_current_call_put_comm(struct ut_bytes *text, const struct ut_catalog *catalog,
                              uint32_t comm)
{
    if (*ut_catalog_value(catalog, comm))
        ut_bytes_printf(text, "%s", ut_catalog_value(catalog, comm));
    else
        ut_bytes_printf(text, "Comm %" PRIu32, ut_catalog_ordinal(catalog, comm));
}

static void put_envelope(struct ut_bytes *text, const struct ut_spool_wait *wait)
{
    ut_bytes_printf(text, wait->kind == UT_WAIT_SEND ? "send to " : "receive from ");
    if (wait->peer == UT_WAIT_ANY)
        ut_bytes_printf(text, "any rank, ");
    else
        ut_bytes_printf(text, "rank %" PRId32 ", ", wait->peer);
    if (wait->tag == UT_WAIT_ANY)
        ut_bytes_printf(text, "any tag,");
    else if (ut_is_neighbour_tag((uint32_t)wait->tag))
        ut_bytes_printf(text, "as a neighbour,");
    else
        ut_bytes_printf(text, "tag %" PRId32 ",", wait->tag);
}

void ut_current_call_put_waits(struct ut_bytes *text, const struct ut_catalog *catalog,
                               const struct ut_current_call *call)
{
    for (uint32_t i = 0; i < UT_MIN(call->wait_count, SHOWN_WAITS); i++) {
        const struct ut_spool_wait *wait = &call->waits[i];

        ut_bytes_printf(text, "%s", i > 0 ? "; " : "");
        if (wait->kind == UT_WAIT_OTHER) {
            ut_bytes_printf(text, "an unknown operation");
            continue;
        }
        if (wait->kind == UT_WAIT_SEND || wait->kind == UT_WAIT_RECEIVE)
            put_envelope(text, wait);
        else
            ut_bytes_printf(text,
                            wait->kind == UT_WAIT_FINALIZE ? "the other ranks" : "collective");
        ut_bytes_printf(text, " on ");
        ut_current_call_put_comm(text, catalog, wait->comm);
    }
    if (call->wait_count > SHOWN_WAITS)
        ut_bytes_printf(text, "; and more");
}
