#include "results/unify/tree.h"

#define FAILED_SIZE UINT64_MAX

struct ut_tree_neighbours ut_tree_neighbours(const struct ut_transport *transport)
{
    uint64_t size = transport->size;
    uint64_t position = (transport->rank + size - transport->root) % size;
    struct ut_tree_neighbours neighbours = { 0 };

    neighbours.parent = (uint32_t)(((position & (position - 1)) + transport->root) % size);
    for (uint64_t step = 1; !(position & step) && position + step < size; step *= 2) {
        neighbours.children[neighbours.child_count] =
            (uint32_t)((position + step + transport->root) % size);
        neighbours.subtree_sizes[neighbours.child_count++] =
            (uint32_t)UT_MIN(step, size - position - step);
    }
    return neighbours;
}

static void send_all(const struct ut_transport *transport, uint32_t to, const char *data,
                     size_t size)
{
    for (size_t at = 0; at < size; at += UT_TRANSPORT_CHUNK)
        transport->send(to, data + at, UT_MIN(size - at, UT_TRANSPORT_CHUNK));
}

/* With `data` NULL, what arrives is thrown away. */
static void receive_all(const struct ut_transport *transport, uint32_t from, char *data,
                        size_t size)
{
    static char drain[UT_TRANSPORT_CHUNK];

    for (size_t at = 0; at < size; at += UT_TRANSPORT_CHUNK)
        transport->receive(from, data ? data + at : drain, UT_MIN(size - at, UT_TRANSPORT_CHUNK));
}

void ut_tree_send(const struct ut_transport *transport, uint32_t to, const struct ut_bytes *bytes)
{
    uint64_t size = bytes->failed ? FAILED_SIZE : bytes->size;

    transport->send(to, &size, sizeof size);
    if (!bytes->failed)
        send_all(transport, to, bytes->data, bytes->size);
}

size_t ut_tree_receive(const struct ut_transport *transport, uint32_t from, struct ut_bytes *bytes)
{
    uint64_t size;

    transport->receive(from, &size, sizeof size);
    bytes->size = 0;
    bytes->failed = size == FAILED_SIZE;
    if (bytes->failed)
        return 0;
    receive_all(transport, from, ut_bytes_extend(bytes, size), size);
    return size;
}

void ut_tree_share(const struct ut_transport *transport, void *data, size_t size)
{
    struct ut_tree_neighbours neighbours = ut_tree_neighbours(transport);

    if (!ut_tree_is_root(transport))
        receive_all(transport, neighbours.parent, data, size);
    for (uint32_t i = neighbours.child_count; i-- > 0;)
        send_all(transport, neighbours.children[i], data, size);
}

enum { COMBINED_AT_ONCE = 512 };

static void combine_few(const struct ut_transport *transport, uint64_t *values, size_t count,
                        bool adds)
{
    struct ut_tree_neighbours neighbours = ut_tree_neighbours(transport);
    uint64_t theirs[COMBINED_AT_ONCE];

    for (uint32_t i = 0; i < neighbours.child_count; i++) {
        transport->receive(neighbours.children[i], theirs, count * sizeof *theirs);
        for (size_t k = 0; k < count; k++)
            values[k] = adds ? values[k] + theirs[k] : UT_MAX(values[k], theirs[k]);
    }
    if (!ut_tree_is_root(transport))
        transport->send(neighbours.parent, values, count * sizeof *values);
    ut_tree_share(transport, values, count * sizeof *values);
}

static void combine(const struct ut_transport *transport, uint64_t *values, size_t count, bool adds)
{
    for (size_t at = 0; at < count; at += COMBINED_AT_ONCE)
        combine_few(transport, values + at, UT_MIN(count - at, COMBINED_AT_ONCE), adds);
}

void ut_tree_maximum(const struct ut_transport *transport, uint64_t *values, size_t count)
{
    combine(transport, values, count, false);
}

void ut_tree_sum(const struct ut_transport *transport, uint64_t *values, size_t count)
{
    combine(transport, values, count, true);
}

bool ut_tree_all(const struct ut_transport *transport, bool condition)
{
    uint64_t any_false = !condition;

    ut_tree_maximum(transport, &any_false, 1);
    return !any_false;
}

void ut_tree_barrier(const struct ut_transport *transport)
{
    ut_tree_all(transport, true);
}

void ut_tree_gather(const struct ut_transport *transport, const struct ut_bytes *piece,
                    void (*consume)(const struct ut_bytes *piece, void *context), void *context)
{
    struct ut_tree_neighbours neighbours = ut_tree_neighbours(transport);
    struct ut_bytes passing = { 0 };
    bool is_root = ut_tree_is_root(transport);

    if (is_root)
        consume(piece, context);
    else
        ut_tree_send(transport, neighbours.parent, piece);
    for (uint32_t i = 0; i < neighbours.child_count; i++) {
        for (uint32_t k = 0; k < neighbours.subtree_sizes[i]; k++) {
            ut_tree_receive(transport, neighbours.children[i], &passing);
            if (is_root)
                consume(&passing, context);
            else
                ut_tree_send(transport, neighbours.parent, &passing);
        }
    }
    ut_bytes_free(&passing);
}
