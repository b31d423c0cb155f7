/* A run's directory: its entries, and how a job makes one its own. Nothing here calls malloc. */
#ifndef UT_DIRECTORY_H
#define UT_DIRECTORY_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

#define UT_MARKER_NAME "unitrace.run"
#define UT_PROFILE_NAME "profile.unitrace"
#define UT_PROFILE_DRAFT_NAME UT_PROFILE_NAME ".draft"
#define UT_ARCHIVE_NAME "traces"
#define UT_ANCHOR_NAME UT_ARCHIVE_NAME ".otf2"
#define UT_SPOOL_NAME "spool"

/* Starts the name of a spool that has not joined a run yet. */
#define UT_EARLY_SPOOL_PREFIX ".unitrace-spool-"

struct ut_claim {
    char path[PATH_MAX];    /* the directory that the run got */
    char earlier[PATH_MAX]; /* where the run that was there went; or empty */
    bool met_live_run;      /* the wanted directory is in use */
    void *hold;             /* keeps the marker locked */
};

/* Claims `wanted`, or a directory near it, so that nothing is overwritten. With `wanted` empty,
 * claims a new directory called `fresh_name` in `parent`. Returns false with errno. */
bool ut_directory_claim(struct ut_claim *claim, const char *wanted, const char *parent,
                        const char *fresh_name, const char *run_id);

/* Ends the claim; the spool directory goes if it is empty. */
void ut_directory_release(struct ut_claim *claim);

/* Ends the claim on a directory that got no results, and removes it. */
void ut_directory_abandon(struct ut_claim *claim);

/* The id of the run in a directory; ids sort by start time. False if there is no marker. */
bool ut_directory_run_id(const char *path, char *id, size_t size);

/* Whether a job holds the directory now. */
bool ut_directory_is_live(const char *path);

#endif
