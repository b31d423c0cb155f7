/* Entering and leaving regions in all the cases that the hot path leaves out: a first visit, a
 * pause, and regions that do not nest. */
#ifndef UT_NESTING_H
#define UT_NESTING_H

#include "core/steps.h"

/* Whether a handle is a manual region that the filter lets pass. A bad one gets a warning. */
bool ut_nesting_accepts(uint32_t region, const char *function);

void ut_nesting_enter(struct ut_thread *thread, uint32_t region);

/* Leaves the current node, whether it is timed or only counted. */
void ut_nesting_pop(struct ut_thread *thread, uint64_t ticks);

/* Leaves the innermost open region with this id or, if `name` is not NULL, with this name. */
void ut_nesting_leave(struct ut_thread *thread, uint32_t region, const char *name);

/* Leaves the innermost instrumented function, if it is this one and still open; returns whether it
 * was timed. If it `has_returned`, the manual regions that it has begun go on in its caller. */
bool ut_nesting_leave_function(struct ut_thread *thread, uint32_t region, bool has_returned);

/* Leaves an open construct of a programming model likewise. */
void ut_nesting_leave_construct(struct ut_thread *thread, const struct ut_spool_node *node,
                                uint64_t ticks);

/* Closes, with a warning, what is still open inside `node`.  */
void ut_nesting_unwind(struct ut_thread *thread, const struct ut_spool_node *node, uint64_t ticks);

/* Closes a wrapped call that a longjmp has left, and what is open inside it. */
void ut_nesting_drop_abandoned_call(struct ut_thread *thread);

/* Notes the regions that the calling thread still has open. */
void ut_nesting_note_open_regions(void);

#endif
