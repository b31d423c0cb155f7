/* Delay analysis. For each wait, it compares what the two sides have done since they last met. What
 * the late side has more of is the cause. Where that is waiting, it is passed on to what has caused
 * that waiting. */
#ifndef UT_DELAYS_H
#define UT_DELAYS_H

#include "tool/analysis/history.h"

/* These stand for a wait: that of the ranks for the last to reach its end, and for the last to be
 * done with its work after MPI_Finalize. */
enum { UT_WAIT_AT_END = INT32_MAX - 1, UT_WAIT_AFTER_END };

/* The excess of one location on one traced path, as far as one wait has felt it directly. */
struct ut_delay {
    uint32_t location; /* or UT_NONE */
    uint32_t key;      /* of a piece; UT_NONE if the trace shows no excess */
    uint32_t wait;
    uint32_t call;      /* the path on which the location has arrived in the typical instance */
    uint64_t direct_ns; /* what it has cost the counted locations in that wait */
    uint64_t caused_ns; /* likewise for all locations, without what has come by way of others */
    uint64_t alone_ns;  /* the part of that in which the waiting side has had no work */
    uint64_t from, to;  /* of a typical instance */
    float own_ns;       /* the excess itself, however many have waited for it */
    uint64_t own_until; /* the end of the last comparison that has added to that */
    float excess;       /* in the comparison that is under way */
    bool is_in_comparison;
};

enum { UT_REMEMBERED_GROUPS = 4, UT_PARTNERS_AT_HAND = 2, UT_RECENT_DELAYS = 4 };

struct ut_delay_location {
    struct ut_history history;
    /* The last time that it has waited for another, or one for it. The newest comes first. */
    struct ut_arrival partners[UT_PARTNERS_AT_HAND];
    uint64_t earlier_partner_ns; /* likewise, for the partners before those */
    uint64_t began_ns;           /* the end of a rank's MPI_Init; else 0 */
    uint64_t started_ns;         /* by another thread, last time */
    struct {
        uint32_t group; /* plus 1 */
        uint64_t ns;
    } meetings[UT_REMEMBERED_GROUPS]; /* newest first */
    uint32_t owner, call;             /* the path of its newest step */

    /* Saves look-ups of its own delays. They are placed by a hash of the key and the wait. */
    struct ut_recent_delay {
        uint32_t key, wait;
        uint32_t number; /* plus 1 */
    } recent[UT_RECENT_DELAYS];
};

struct ut_blame {
    uint32_t delay;
    float ns;
};

struct ut_delays {
    const struct ut_pass *pass;
    struct UT_VECTOR(struct ut_delay) all;
    struct ut_map numbers;
    struct ut_map passed_on; /* wait + 1|delay -> what it has cost there, if that is another wait */
    struct ut_map frames; /* delay + 1|key -> the signed excess on that key, scaled to the cost */
    uint64_t all_ns;

    struct ut_delay_location *locations;
    struct ut_history_room room;
    struct ut_map_slot *pairs; /* of locations -> when one has last waited for the other */
    size_t pair_mask;
    bool *is_of_all; /* by communicator: it has all locations */

    /* For one comparison. */
    struct ut_key_times *times; /* by key */
    uint32_t *timed_keys;
    struct ut_ids seen_keys, seen_timed, seen_delays;
    struct UT_VECTOR(struct ut_blame) blames;
};

struct ut_waiting {
    uint32_t location, wait;
    uint64_t from, to;
    struct ut_arrival awaited;
    uint64_t locked_ns; /* when the awaited location took the lock that this waits for; else 0 */
    bool is_in_group;   /* ut_delays_meet follows */
    uint64_t worked_ns; /* since its step before */
};

void ut_delays_start(struct ut_delays *delays, const struct ut_pass *pass);

/* Finds the causes, and adds the waiting to the location's history if it `is_kept`. */
void ut_delays_explain(struct ut_delays *delays, const struct ut_waiting *waiting, bool is_kept);

/* Charges a time to the causes that were found last. */
void ut_delays_charge(struct ut_delays *delays, uint32_t wait, uint64_t ns);

/* Explains and charges the waiting at the end, and frees all but the results. */
void ut_delays_end(struct ut_delays *delays);
void ut_delays_free(struct ut_delays *delays);

#endif
