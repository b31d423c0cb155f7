#include "results/unify/offsets.h"

#include <stdlib.h>
#include <string.h>

/* The quickest round trip counts. Few are quick while the ranks still share cores or connect. */
enum { FEWEST_TRIPS = 20, MOST_TRIPS = 500 };

/* Slow trips have often met the scheduler, so they earn more time. */
enum { LEAST_PATIENCE_NS = 3000000, MOST_PATIENCE_NS = 250000000, PATIENCE_PER_ERROR = 4000 };

struct greeting {
    struct ut_clock_domain domain;
    struct ut_clock_offset offset;
};

struct ut_clock_domain ut_clock_domain_of(const struct ut_process_identity *identity)
{
    struct ut_clock_domain domain = { .monotonic_shift_ns = identity->monotonic_shift_ns };

    if (strcmp(identity->boot_id, UT_SHARED_CLOCK) != 0)
        memcpy(domain.host, identity->host, strnlen(identity->host, sizeof domain.host));
    memcpy(domain.boot_id, identity->boot_id, strnlen(identity->boot_id, sizeof domain.boot_id));
    return domain;
}

/* The parent read its clock at some time within the trip, so half of that bounds the error. */
static struct ut_clock_offset time_trips(const struct ut_transport *transport, uint32_t parent,
                                         uint64_t (*now)(void))
{
    struct ut_clock_offset best = { .error_ns = UINT64_MAX };
    uint64_t first = 0, goes_on = true;

    for (int trip = 1; goes_on; trip++) {
        uint64_t sent = now(), theirs;
        uint64_t earned =
            UT_MIN(best.error_ns, MOST_PATIENCE_NS / PATIENCE_PER_ERROR) * PATIENCE_PER_ERROR;
        uint64_t patience = UT_MAX(earned, LEAST_PATIENCE_NS);

        first = trip <= 2 ? sent : first;
        goes_on = trip < FEWEST_TRIPS || (trip < MOST_TRIPS && sent - first < patience);
        transport->send(parent, &goes_on, sizeof goes_on);
        transport->receive(parent, &theirs, sizeof theirs);

        uint64_t half = (now() - sent + 1) / 2;

        if (half < best.error_ns)
            best = (struct ut_clock_offset){ sent + half, (int64_t)(theirs - sent - half), half };
    }
    return best;
}

static struct ut_clock_offset ask(const struct ut_transport *transport, uint32_t parent,
                                  const struct ut_clock_domain *domain, uint64_t (*now)(void))
{
    struct greeting theirs;

    transport->sleep_until(parent);
    transport->receive(parent, &theirs, sizeof theirs);

    uint64_t differs = memcmp(domain, &theirs.domain, sizeof *domain) != 0;

    transport->send(parent, &differs, sizeof differs);
    if (!differs)
        return theirs.offset;

    struct ut_clock_offset offset = time_trips(transport, parent, now);
    int64_t shift = theirs.domain.monotonic_shift_ns - domain->monotonic_shift_ns;

    /* Containers on one kernel differ by just what the kernel says, if the trips bear that out. */
    if (*domain->boot_id &&
        strncmp(domain->boot_id, theirs.domain.boot_id, sizeof domain->boot_id) == 0 &&
        (uint64_t)llabs(offset.offset_ns - shift) <= offset.error_ns)
        offset.offset_ns = shift;
    offset.offset_ns += theirs.offset.offset_ns;
    offset.error_ns += theirs.offset.error_ns;
    return offset;
}

static void answer(const struct ut_transport *transport, uint32_t child,
                   const struct greeting *ours, uint64_t (*now)(void))
{
    uint64_t goes_on;

    transport->send(child, ours, sizeof *ours);
    transport->receive(child, &goes_on, sizeof goes_on);
    while (goes_on) {
        transport->receive(child, &goes_on, sizeof goes_on);

        uint64_t time = now();

        transport->send(child, &time, sizeof time);
    }
}

/* A barrier in which no rank spins, and so none disturbs a pair with which it shares a core. */
static void sleep_until_all_are_done(const struct ut_transport *transport,
                                     const struct ut_tree_neighbours *neighbours)
{
    uint64_t token = 0;

    for (uint32_t i = 0; i < neighbours->child_count; i++) {
        transport->sleep_until(neighbours->children[i]);
        transport->receive(neighbours->children[i], &token, sizeof token);
    }
    if (!ut_tree_is_root(transport)) {
        transport->send(neighbours->parent, &token, sizeof token);
        transport->sleep_until(neighbours->parent);
    }
    ut_tree_share(transport, &token, sizeof token);
}

struct ut_clock_offset ut_offsets_measure(const struct ut_transport *transport,
                                          const struct ut_process_identity *identity,
                                          uint64_t (*monotonic_ns)(void))
{
    struct ut_tree_neighbours neighbours = ut_tree_neighbours(transport);
    struct greeting ours = { ut_clock_domain_of(identity), { .monotonic_ns = monotonic_ns() } };

    if (!ut_tree_is_root(transport))
        ours.offset = ask(transport, neighbours.parent, &ours.domain, monotonic_ns);
    for (uint32_t i = neighbours.child_count; i-- > 0;)
        answer(transport, neighbours.children[i], &ours, monotonic_ns);
    sleep_until_all_are_done(transport, &neighbours);
    return ours.offset;
}
