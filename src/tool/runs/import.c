/* Claims the directory of a new run, and fills it from TAU's traces. */
#include "base/files.h"
#include "base/say.h"
#include "results/recover/liveness.h"
#include "run/directory.h"
#include "spool/format.h"
#include "tool/import/tau/tau.h"
#include "tool/recover/heartbeat.h"
#include "tool/runs/create.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* Gives the directory as the user would type it. */
static const char *claim_run(struct ut_claim *claim, const char *output, const char *run_id)
{
    char here[PATH_MAX], wanted[PATH_MAX] = "";
    bool is_named =
        getcwd(here, sizeof here) &&
        (!output || ut_path_format(wanted, "%s/%s", *output == '/' ? "" : here, output));

    struct ut_marker marker = { 0 };
    struct ut_claim_request request = { wanted, here, "unitrace-tau", &marker, UT_WRITER_COMMAND,
                                        false };

    snprintf(marker.id, sizeof marker.id, "%s", run_id);
    if (is_named && output)
        ut_path_tidy(wanted);
    if (!is_named || !ut_directory_claim(claim, &request)) {
        ut_say("cannot write to %s: %s", output ? output : ".", strerror(errno));
        return NULL;
    }
    if (claim->earlier[0])
        ut_say("the earlier run there is now %s", ut_path_from(here, claim->earlier));
    ut_writer_start_heartbeat(&claim->draft);
    return ut_path_from(here, claim->draft.run.directory);
}

static bool import_files(const struct ut_tau_files *files, const char *output,
                         struct ut_bytes *problems)
{
    static struct ut_claim claim;
    char run_id[UT_RUN_ID_SIZE];

    snprintf(run_id, sizeof run_id, "%016" PRIx64 "-%016x", ut_time_of_day_ns(),
             (unsigned)getpid());

    struct ut_imported_run job = { .directory = claim_run(&claim, output, run_id),
                                   .draft = &claim.draft };

    if (!job.directory)
        return false;
    if (!ut_import_tau(&job, run_id, files, problems)) {
        ut_remove_imported_spools(&job);
        ut_directory_abandon(&claim);
        return false;
    }

    bool is_complete = ut_finish_imported_run(&job);

    ut_directory_release(&claim);
    return is_complete;
}

bool ut_import_run(const char *traces, const char *output)
{
    struct ut_tau_files files;
    struct ut_bytes problems = { 0 };
    bool is_done =
        ut_tau_files_find(&files, traces, &problems) && import_files(&files, output, &problems);

    ut_tau_files_free(&files);
    ut_bytes_free(&problems);
    return is_done;
}
