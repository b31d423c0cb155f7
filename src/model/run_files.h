/* The names of a run's files. docs/reference/formats.md describes them. */
#ifndef UT_RUN_NAMES_H
#define UT_RUN_NAMES_H

#define UT_MARKER_NAME "unitrace.run"
#define UT_PROFILE_NAME "profile.unitrace"
#define UT_PROFILE_DRAFT_NAME UT_PROFILE_NAME ".draft"
#define UT_ARCHIVE_NAME "traces"
#define UT_ANCHOR_NAME UT_ARCHIVE_NAME ".otf2"
#define UT_DEFINITIONS_NAME UT_ARCHIVE_NAME ".def"
#define UT_CHECKSUMS_NAME "checksums" /* among the files of the locations */
#define UT_SPOOL_NAME "spool"
#define UT_SNAPSHOTS_NAME "snapshots"
#define UT_INDEX_NAME "unitrace.index"

/* Holds a directory for each rank that has descendants, or went on after MPI_Finalize. */
#define UT_PROCESSES_NAME "processes.unitrace"

/* In a rank's directory of processes, beside their spools: more were started than are recorded. */
#define UT_LIMIT_NAME "limit"

/* Ends the name that this directory has while the rank has no run. */
#define UT_PROCESSES_SUFFIX ".processes"

/* In the spool directory, beside the ranks' files. */
#define UT_ID_PREFIX "id."                /* followed by the run's id */
#define UT_DRAFT_NAME "draft"             /* holds the directory of whoever writes the results */
#define UT_DONE_NAME "done"               /* the results are complete */
#define UT_ENDED_EARLY_NAME "ended-early" /* a rank has told the user of an early end */

/* A rank's files in the spool directory. */
#define UT_STATE_SUFFIX ".state"
#define UT_JOURNAL_SUFFIX ".journal"
#define UT_CHECKPOINT_SUFFIX ".checkpoint" /* a copy of a state file that lies on its node */

/* Part of the name of a rank's file that is still being written. */
#define UT_DRAFT_SUFFIX ".draft"

#define UT_NODE_MEMORY "/dev/shm"

/* Starts the name of a spool that has not joined a run yet. */
#define UT_EARLY_SPOOL_PREFIX ".unitrace-spool-"

#endif
