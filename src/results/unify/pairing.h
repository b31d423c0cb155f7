/* Readers of an archive pair messages, collectives and teams by their order. In a cut trace, each
 * sequence must therefore end its head, and start its tail, at the same record on all sides. */
#ifndef UT_PAIRING_H
#define UT_PAIRING_H

#include "results/unify/unify.h"

/* Collective. Fills the edits of each process's cut. False on all ranks if one is out of memory. */
bool ut_pair_across_gap(struct ut_unified_rank *rank, const struct ut_transport *transport);

#endif
