/* Finds the run that the user means. `given` is a run's directory, its anchor file, or a directory
 * whose newest run is meant; NULL is the working directory. `job` is a batch job's id, or NULL. */
#ifndef UT_LOCATE_H
#define UT_LOCATE_H

#include "results/recover/spool_files.h"
#include "tool/index/index.h"

struct ut_located {
    char directory[PATH_MAX]; /* empty for a job that has not claimed one */
    bool has_profile;
    const char *problem;               /* why the run has no spools to read, or NULL */
    struct ut_spool_files spool_files; /* its spools, if there is no problem */
};

/* Says why if it gives false. Free the spool files otherwise. With `wants_live`, a job that runs
 * but has no directory yet counts too. */
bool ut_locate_run(struct ut_located *run, const char *given, const char *job, bool wants_live);

/* While a job deletes its spools, they no longer tell its story. The second function looks again.
 */
bool ut_located_has_finished(const struct ut_located *run);
bool ut_located_has_finished_meanwhile(const struct ut_located *run);

struct ut_run_wishes {
    bool takes_running; /* a job that still runs gives its results so far */
    bool needs_trace;   /* also of a killed job that has not been recovered */
};

struct ut_run_paths {
    char profile[PATH_MAX];
    char stored[PATH_MAX]; /* the file that the profile was made from, if there is one */
    char anchor[PATH_MAX]; /* empty without a trace */
    bool is_running;
};

/* `given` may also be a profile, or any OTF2 archive. That and a killed job get a profile which
 * lasts until the command ends. Says why and returns false if there is none. Another tool's archive
 * gets its profile from its index, which is then open. */
bool ut_locate_results(const char *given, const char *job, struct ut_run_wishes wishes,
                       struct ut_run_paths *paths, struct ut_index *index);

/* For messages. */
static inline const char *ut_located_name(const struct ut_located *run)
{
    return run->directory[0] ? run->directory : "the newest job";
}

#endif
