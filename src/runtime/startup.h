/* Where and when this process began, and where its spool lies until it joins a run. Call these
 * inside a ut_guest bracket. */
#ifndef UT_STARTUP_H
#define UT_STARTUP_H

#include "base/compiler.h"
#include "spool/format.h"

#include <limits.h>
#include <stdbool.h>

struct ut_startup {
    char first_directory[PATH_MAX];
    uint64_t start_real_ns;
    char unique_name[UT_RUN_ID_SIZE];
    int output_error, spool_error; /* why the wanted places cannot be written; or 0 */
    uint64_t launch_key;
};

extern UT_HIDDEN struct ut_startup ut_startup;

/* Whether this process has a spool that it may still write to. */
extern UT_HIDDEN bool ut_has_spool;

/* Remembers the working directory and the time, which name the run. */
void ut_startup_prepare(void);

/* In a forked child: takes the time of the fork as the start. It may be called in an event. */
void ut_startup_renew(uint64_t start_real_ns);

/* It differs between any two processes, and stays the same across an exec. */
uint64_t ut_startup_identity_hash(void);

/* Opens the spool, with its files as near to the run's future directory as it can, and writes
 * its header. A descendant's go into its family's directory, and it may do this in an event. */
bool ut_startup_open_spool(uint64_t start_ticks);

/* Writes the words that the program was started with to the spool. */
void ut_startup_record_command_line(void);

/* Where the run or its directory should go; and the part of that path that exists. */
const char *ut_startup_wanted_place(void);
const char *ut_startup_nearest_place(void);

#endif
