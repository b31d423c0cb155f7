/* The linker goes through the steps of all locations by time. When a step ends, it finds the
 * arrivals of its partners. If clocks disagree, a partner that it needs may seem to come later, so
 * the location is then held back. The files of this folder share its state. */
#ifndef UT_INDEX_LINK_H
#define UT_INDEX_LINK_H

#include "tool/index/link/turns.h"
#include "tool/index/linker.h"

/* For how long the end of a step is held back: not at all, behind all else that happens at its own
 * time, for some nanoseconds more than that, or until no location can go on. */
enum { UT_NOT_AT_ALL, UT_WITHIN_ITS_TIME, UT_FOR_SOME_NS };

#define UT_NO_LIMIT UINT64_MAX

enum ut_hold_type {
    UT_HOLD_SEND,
    UT_HOLD_RECEIVE,
    UT_HOLD_EPOCH,
    UT_HOLD_PEEK,
    UT_HOLD_COLLECTIVE,
    UT_HOLD_WINDOW_LOCK,
};

/* What a step completes. */
struct ut_hold {
    enum ut_hold_type type;
    struct ut_item_address address;
    void *object;   /* a message or an instance of a collective, with a reference */
    uint64_t since; /* of an unlock: when the lock was asked for */
};

struct ut_link_location {
    struct ut_column_reader column;
    const struct ut_index_path *paths;
    uint32_t index, rank, owner;
    bool is_in_step, is_held_back;
    bool is_independent; /* see may_arrive_early */
    uint8_t early_ends;  /* since all others have last caught up with it */
    uint32_t settled;    /* how many of its first holds are known to have all their partners */
    uint64_t arrived_ns;
    struct UT_VECTOR(struct ut_item) items;
    struct UT_VECTOR(struct ut_hold) holds;
    uint64_t left_before; /* the step before */
    struct ut_step step;
};

enum { UT_OWN_CHANNELS = 2 };

struct ut_link_process {
    uint32_t main; /* a location */
    bool has_events, is_paused;
    uint64_t resumed_ns;
    uint64_t series, calls;                       /* see collectives.c */
    struct ut_map_slot channels[UT_OWN_CHANNELS]; /* to it; see messages.c */
    bool has_more_channels;
};

/* What the step that is ending depends on. */
struct ut_dependencies {
    enum ut_wait_state kind;
    struct ut_arrival awaited; /* its time is 0 if there is none */
    bool is_in_slot;           /* that arrival */
    uint64_t until;            /* the latest arrival, which is mostly the awaited one */
    uint64_t since;
    struct ut_ids slots;
    struct UT_VECTOR(struct ut_arrival) others;
    uint32_t group; /* or UT_NONE */
    uint64_t met_ns;
};

struct ut_link {
    const struct ut_index *index;
    struct ut_listener *listener; /* or NULL */
    struct ut_graph_facts facts;
    struct ut_link_location *locations;
    struct ut_link_process *processes; /* by owner, so the ranks come first */
    uint64_t clock_error_ns; /* between two locations: as stated, or the largest seen so far */
    uint64_t skew_ns;        /* the sum of the times by which collectives have ended too early */

    struct ut_ids uses; /* of slots, by the step that is arriving */
    struct ut_dependencies needs;

    struct ut_map channels, requests; /* see messages.c */
    void *free_messages;
    uint64_t queued_messages, channels_after_sweep;
    uint64_t *least_waiting_bytes;
    struct ut_map series, counts, instances, started; /* see collectives.c */
    void *free_instances;
    struct ut_map releases, lockers; /* see window_locks.c */
    struct ut_map barriers;          /* see link.c */

    struct ut_turns turns;
    bool ends_early; /* settled steps do */
};

static inline struct ut_arrival ut_arrival_of(const struct ut_link_location *location)
{
    return (struct ut_arrival){ location->step.entered, location->index };
}

static inline void ut_link_hold(struct ut_link_location *location, enum ut_hold_type type,
                                const struct ut_item *item, void *object)
{
    *UT_NEXT(&location->holds) = (struct ut_hold){ type, item->address, .object = object };
}

/* For how long a step waits for a partner that it needs. Where the trace has all partners, MPI's
 * order alone pairs them, whatever the clocks say. */
static inline uint64_t ut_link_patience(const struct ut_link *link, bool has_all)
{
    return has_all && !link->index->contents.facts.has_pauses && !link->index->trace.lacks_messages
               ? UT_NO_LIMIT
               : UT_FOR_SOME_NS + link->clock_error_ns;
}

static inline void ut_link_note_unpaired(struct ut_link *link, uint64_t from_ns, uint64_t to_ns)
{
    link->facts.is_paired = false;
    ut_span_widen(&link->facts.unpaired, from_ns, to_ns);
}

/* A partner has come that the location may be held back for. */
void ut_link_wake(struct ut_link *link, uint32_t location);

/* A partner has come, so the location's step may be able to end before its time. */
UT_INLINE void ut_link_notify(struct ut_link *link, uint32_t location)
{
    if (link->ends_early)
        ut_turns_enqueue(&link->turns, location);
}

/* The ending step has waited for that arrival, if none is later. Only one that it needs can come
 * after its end. */
enum ut_need { UT_MAY_HAVE_NEEDED, UT_NEEDED_FROM_SLOT };

UT_INLINE bool ut_link_offer(struct ut_link *link, const struct ut_link_location *location,
                             enum ut_wait_state kind, struct ut_arrival arrival, enum ut_need need)
{
    struct ut_dependencies *needs = &link->needs;

    if (arrival.ns <= UT_MAX(needs->awaited.ns, location->step.entered) ||
        arrival.location == location->index ||
        (need == UT_MAY_HAVE_NEEDED && arrival.ns > location->step.left))
        return false;
    needs->kind = kind;
    needs->awaited = arrival;
    needs->is_in_slot = need == UT_NEEDED_FROM_SLOT;
    needs->until = UT_MAX(needs->until, arrival.ns);
    return true;
}

/* Each kind of item has these: for a step's arrival, for how long its end is to be held back,
 * and for its end, which releases what the step has held. */
typedef void ut_item_taker(struct ut_link *link, struct ut_link_location *location,
                           const struct ut_item *item);
typedef uint64_t ut_hold_checker(struct ut_link *link, const struct ut_link_location *location,
                                 const struct ut_hold *hold);
typedef void ut_hold_ender(struct ut_link *link, const struct ut_link_location *location,
                           const struct ut_hold *hold);

ut_item_taker ut_messages_take, ut_collectives_take, ut_window_locks_take;
ut_hold_checker ut_messages_check, ut_collectives_check;
ut_hold_ender ut_collectives_depart, ut_window_locks_depart;

/* Whether no later arrival can change what the hold means for its step. */
bool ut_messages_are_settled(const struct ut_hold *hold);
bool ut_collectives_are_settled(const struct ut_hold *hold);

/* For all the messages of a step together. */
void ut_messages_depart(struct ut_link *link, const struct ut_link_location *location);

/* These count what is left over, and free it. */
void ut_messages_end(struct ut_link *link);
void ut_collectives_end(struct ut_link *link);

#endif
