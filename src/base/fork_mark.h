/* Tells a child process from its parent by one load, even if it came from the bare fork or clone
 * system call, which run no handlers. The kernel wipes the mark's page in each child. */
#ifndef UT_FORK_MARK_H
#define UT_FORK_MARK_H

#include "base/arch/arch.h"
#include "base/compiler.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>

struct ut_fork_mark {
    alignas(UT_ARCH_LARGEST_PAGE) atomic_bool is_parent;
    atomic_uchar admitted; /* the core's; it lies here so that one load also rules out a child */
};

extern UT_HIDDEN struct ut_fork_mark ut_fork_mark;
extern UT_HIDDEN atomic_bool ut_fork_mark_was_set;

void ut_fork_mark_set(void);

/* In a child, once it has been set up as a process of its own. */
void ut_fork_mark_renew(void);

/* Only once the mark has been set. */
UT_INLINE bool ut_fork_mark_is_wiped(void)
{
    return !atomic_load_explicit(&ut_fork_mark.is_parent, memory_order_relaxed);
}

UT_INLINE bool ut_is_forked_child(void)
{
    return ut_fork_mark_was_set && ut_fork_mark_is_wiped();
}

#endif
