#include "results/unify/hypercube.h"

#include <string.h>

struct route {
    const struct ut_transport *transport;
    struct ut_bytes *items;
    size_t item_size;
    uint64_t (*destination_of)(const void *item);
};

/* Takes out the items whose destination differs from this rank in a bit of `mask`. */
static struct ut_bytes split(const struct route *route, uint32_t mask)
{
    struct ut_bytes *items = route->items, leaving = { 0 };
    size_t kept = 0;

    for (size_t at = 0; at + route->item_size <= items->size; at += route->item_size) {
        const char *item = items->data + at;

        if ((route->destination_of(item) % route->transport->size ^ route->transport->rank) &
            mask) {
            ut_bytes_put(&leaving, item, route->item_size);
        } else {
            memmove(items->data + kept, item, route->item_size);
            kept += route->item_size;
        }
    }
    items->size = kept;
    return leaving;
}

static void take_in(const struct route *route, uint32_t from)
{
    struct ut_bytes arrived = { 0 };

    ut_tree_receive(route->transport, from, &arrived);
    route->items->failed |= arrived.failed;
    ut_bytes_put(route->items, arrived.data, arrived.size);
    ut_bytes_free(&arrived);
}

static void swap_along(const struct route *route, uint32_t bit)
{
    uint32_t rank = route->transport->rank;
    struct ut_bytes leaving = split(route, bit);

    if (rank & bit)
        take_in(route, rank ^ bit);
    ut_tree_send(route->transport, rank ^ bit, &leaving);
    if (!(rank & bit))
        take_in(route, rank ^ bit);
    ut_bytes_free(&leaving);
}

/* Each rank beyond the largest power of two has a corner act for it. */
void ut_hypercube_route(const struct ut_transport *transport, struct ut_bytes *items,
                        size_t item_size, uint64_t (*destination_of)(const void *item))
{
    const struct route route = { transport, items, item_size, destination_of };
    uint32_t rank = transport->rank, corners = 1;

    while (corners <= transport->size / 2)
        corners *= 2;
    if (rank >= corners) {
        ut_tree_send(transport, rank - corners, items);
        items->size = 0;
        take_in(&route, rank - corners);
        return;
    }
    if (rank + corners < transport->size)
        take_in(&route, rank + corners);
    for (uint32_t bit = 1; bit < corners; bit *= 2)
        swap_along(&route, bit);
    if (rank + corners < transport->size) {
        struct ut_bytes leaving = split(&route, corners);

        ut_tree_send(transport, rank + corners, &leaving);
        ut_bytes_free(&leaving);
    }
}
