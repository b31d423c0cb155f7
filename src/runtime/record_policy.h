/* From when on a process is recorded. A preloaded library is inherited by every process of a job,
 * and most of those are of no interest. */
#ifndef UT_RECORD_POLICY_H
#define UT_RECORD_POLICY_H

#include <stdbool.h>

enum ut_record_policy {
    UT_RECORD_FROM_START,       /* a relinked program, or an MPI program */
    UT_RECORD_FROM_FIRST_EVENT, /* the program given to `unitrace run`, or one that it starts */
    UT_RECORD_IF_PARALLEL,      /* once it uses MPI, a second thread or our API */
    UT_RECORD_IF_MPI_OR_API,    /* a system tool in a script under `unitrace run` */
    UT_RECORD_NEVER,            /* a launcher, or a program that has a static copy of us */
};

/* The policy by the program alone. */
enum ut_record_policy ut_record_policy_choose(bool uses_mpi);

/* Whether a program with that policy is recorded anyway if it is a rank, or descends from one. */
bool ut_record_policy_is_program(enum ut_record_policy policy);

#endif
