/* What each rank computes between its messages, and the longest path through all of that. */
#ifndef TURNS_H
#define TURNS_H

#include "base/vector.h"

#define NO_PEER UINT32_MAX

/* A rank computes, and then sends or receives one message. Its last turn has no peer. */
struct turn {
    uint32_t ns; /* the quickest, or the longest path would collect every hiccup of this machine */
    uint32_t peer;
    uint32_t size : 24;
    uint32_t is_timed_again : 1;
};

struct turns UT_VECTOR(struct turn);

struct path {
    uint64_t messages, ns;
};

/* A rank's turns come in the same order each time that it is played. */
void note_turn(struct turns *turns, size_t index, uint64_t ns, uint32_t peer, size_t size);

/* Whether a turn was timed only once, and is so long that it may have been interrupted. */
bool has_doubtful_turn(const struct turns *turns);

struct path longest_path(const struct turns *by_rank, uint32_t ranks);

#endif
