#include "base/fork_mark.h"

#include "base/syscalls.h"

#include <sys/auxv.h>
#include <sys/mman.h>

struct ut_fork_mark ut_fork_mark;
atomic_bool ut_fork_mark_was_set;

/* A larger page would hold other variables too. */
void ut_fork_mark_set(void)
{
    if (getauxval(AT_PAGESZ) <= sizeof ut_fork_mark)
        UT_SYSCALL(SYS_madvise, &ut_fork_mark, sizeof ut_fork_mark, MADV_WIPEONFORK);
    ut_fork_mark.is_parent = true;
    ut_fork_mark_was_set = true;
}

void ut_fork_mark_renew(void)
{
    ut_fork_mark.is_parent = true;
}
