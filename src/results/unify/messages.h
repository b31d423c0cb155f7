/* One process's sends and receives from all its threads, in the order of their times. */
#ifndef UT_UNIFY_MESSAGES_H
#define UT_UNIFY_MESSAGES_H

#include "results/unify/unify.h"

struct ut_message {
    struct {
        uint32_t sender, receiver; /* ranks in the world */
        uint32_t comm, tag;
    } channel; /* the same at both ends */
    bool is_receive;
    uint64_t ticks;
};

struct ut_messages {
    const struct ut_unified *unified;
    struct UT_VECTOR(struct stream) streams; /* one for each location that has more */
};

/* False if memory has run out; then some are missing. Close it either way. */
bool ut_messages_open(struct ut_messages *messages, const struct ut_unified *unified);
bool ut_messages_next(struct ut_messages *messages, struct ut_message *message);
void ut_messages_close(struct ut_messages *messages);

/* The world rank of `peer`, which is a rank in a call on the communicator. */
uint32_t ut_world_rank_of(const struct ut_spool_reader *spool, uint32_t comm, int64_t peer);

#endif
