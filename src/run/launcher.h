/* What the launcher that has started this process tells it before MPI_Init. */
#ifndef UT_LAUNCHER_H
#define UT_LAUNCHER_H

#include "model/launchers.h"

#include <stdbool.h>
#include <stdint.h>

/* The ABIs of MPI, as the names of their modules begin. */
#define UT_ABI_OPEN_MPI "openmpi"
#define UT_ABI_MPICH "mpich"
#define UT_ABI_STANDARD "standard"

/* Without a launcher, the process is rank 0 of 1. */
struct ut_launch {
    long rank;       /* the one that MPI_Init will give */
    long size;       /* of the job; 0 if the launcher does not tell it */
    long local_size; /* the ranks on this host; 0 if unknown */
    uint64_t key; /* common to the processes of one launch, and to no others; 0 if there is none */
    const char *mpi_abi;   /* of the MPI that the launcher comes with; NULL for a batch system's */
    long daemon;           /* the process that has started this host's ranks; 0 if unknown */
    bool is_first_on_host; /* false if unknown */
    enum ut_launcher_kind kind;
};

/* The first call finds the launch out, and must not run beside another. Later calls give the same
 * answer, since MPI_Init and the program may change the variables. */
const struct ut_launch *ut_launch(void);

/* False if the launcher does not tell. */
static inline bool ut_launch_has_one_host(const struct ut_launch *launch)
{
    return launch->size > 0 && launch->local_size == launch->size;
}

/* The size that the job has at least. */
long ut_launcher_least_size(void);

/* Whether the launcher may have started other ranks beside this one. */
static inline bool ut_launcher_may_have_others(void)
{
    return ut_launch()->size != 1;
}

/* Whether a process of this name is the daemon of a launcher whose variables are set. */
bool ut_launcher_is_daemon(const char *name);

/* Whether an executable of this name only starts other programs: a launcher, shell or prefix. */
bool ut_launcher_is_named(const char *name);

/* Whether it is one of those whose only child is the program that the user has named. */
bool ut_launcher_forks_its_program(const char *name);

#endif
