/* Finds out whether every rank of a job has the library, without a message that the program could
 * receive. Call these inside a ut_guest bracket.
 *
 * The ranks form a binary tree, and each meets its three neighbours through files. Two that have
 * met are both inside our MPI_Init, and so may send each other messages on the program's own world.
 */
#ifndef UT_ROLL_CALL_H
#define UT_ROLL_CALL_H

#include <stdbool.h>

struct ut_transport;

/* Before MPI_Init, which no rank leaves until all have entered it. So nobody need wait. */
void ut_roll_call_begin(void);

/* After it. All ranks get the same answer. Without a transport, it only cleans up. */
bool ut_roll_call_finds_all(const struct ut_transport *world);

#endif
