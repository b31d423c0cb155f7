/* What the launcher that has started this process tells it before MPI_Init. The first call finds
 * that out, and must not run beside another; all later ones give the same answers. */
#ifndef UT_LAUNCHER_H
#define UT_LAUNCHER_H

#include <stdbool.h>
#include <stdint.h>

/* The rank that MPI_Init will give; 0 with no launcher. */
long ut_launcher_rank(void);

/* The size of the job; 1 with no launcher, and 0 if the launcher does not tell it. */
long ut_launcher_size(void);

/* The size that the job has at least. */
long ut_launcher_least_size(void);

/* Whether the launcher may have started other ranks beside this one. */
static inline bool ut_launcher_may_have_others(void)
{
    return ut_launcher_size() != 1;
}

/* A number that the processes of one launch have in common, and no others; 0 if there is none. */
uint64_t ut_launcher_key(void);

/* Whether it is known that this is the first rank on its host; true with no launcher. */
bool ut_launcher_is_first_on_host(void);

/* Whether it is known that all ranks are on this host. */
bool ut_launcher_has_one_host(void);

/* Whether the launcher shows that the ranks may run different command lines. All ranks get the
 * same answer. */
bool ut_launcher_has_several_programs(void);

/* Whether an executable of this name only starts other programs: a launcher, shell or prefix. */
bool ut_launcher_is_named(const char *name);

#endif
