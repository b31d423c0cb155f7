/* Plays a job whose ranks do not fit into memory at once. They may talk only along the tree.
 *
 * One rank in REPLAY_SPACING is resident: it stays in memory from start to end. The others form
 * small subtrees below those, each with a log of the messages between its top and that one's
 * parent. When the parent wants a message that the log lacks, the subtree is played from its start,
 * until it waits for one that the log lacks. It is then dropped. A rank must send the same each
 * time, which is checked. Each subtree is at last played to its end. */
#ifndef REPLAY_H
#define REPLAY_H

#include "results/unify/tree.h"

#ifndef REPLAY_SPACING
#define REPLAY_SPACING 64 /* a power of two */
#endif

struct replay_calls {
    void (*play)(uint32_t rank);
    void (*drop)(uint32_t rank);         /* follows each `play`, which may not have returned */
    bool (*wants_replay)(uint32_t rank); /* though it has been played to its end */
};

void replay_start(uint32_t ranks, struct replay_calls calls);

/* Plays the job. In a further call, the logs stand in for the subtrees that want no replay. */
void replay_job(void);
void replay_free(void);

/* For the rank that is being played. */
void replay_send(uint32_t from, uint32_t to, const void *data, size_t size);
void replay_receive(uint32_t to, uint32_t from, void *data, size_t size);

#endif
