/* unitrace status: its flags, and looking again and again. */
#include "tool/status/status.h"
#include "base/say.h"
#include "run/settings.h"
#include "tool/cli/command.h"
#include "tool/runs/locate.h"

#include <errno.h>
#include <getopt.h>
#include <time.h>
#include <unistd.h>

enum { FORMAT = UT_FIRST_KEY, JOB, WATCH, ALL };
enum format { TEXT, JSON };
enum outcome { FAILED, RUNNING, OVER };

struct request {
    const char *run, *job;
    int format;
    bool shows_all;
    uint64_t watch_ns; /* 0 looks once */
};

static const struct ut_flag flags[] = {
    { "format", FORMAT, "FORMAT", "The form of the output.", "text, json", .standard = "text" },
    UT_JOB_FLAG(JOB),
    { "watch", WATCH, "SECONDS", "Look again every 2 seconds, or so many, until the job ends.",
      .is_optional = true },
    { "all", ALL, .help = "In text, leave nothing out." },
    { 0 },
};

static bool read_period(struct request *request, const char *text)
{
    static const struct ut_setting period = { .type = UT_SETTING_SECONDS,
                                              .offset = offsetof(struct ut_settings, hang_ns),
                                              .standard = "2" };
    static struct ut_settings parsed;
    char problem[UT_MESSAGE_SIZE];
    bool is_valid = ut_setting_parse(&parsed, &period, "--watch",
                                     text && *text ? text : period.standard, problem);

    if (!is_valid)
        ut_say("%s", problem);
    request->watch_ns = parsed.hang_ns;
    return is_valid;
}

static bool apply_flag(void *context, int option)
{
    struct request *request = context;

    if (option == FORMAT)
        return (request->format = ut_flag_choice(flags, optarg)) >= 0;
    if (option == JOB)
        request->job = optarg;
    request->shows_all |= option == ALL;
    return option != WATCH || read_period(request, optarg);
}

static bool show(const struct request *request, const struct ut_status *status)
{
    if (request->watch_ns && request->format == TEXT)
        fputs(isatty(STDOUT_FILENO) ? "\033[H\033[2J" : "\n", stdout);
    if ((request->format == JSON ? ut_status_write_json : ut_status_write_text)(status, stdout) &&
        fflush(stdout) == 0)
        return true;
    ut_say("cannot write the status: %s", strerror(errno));
    return false;
}

static enum outcome look_at(const struct request *request, const struct ut_located *run)
{
    struct ut_job_state job;
    struct ut_hangs hangs = { 0 };
    struct ut_status status = { run->directory, NULL, &hangs, request->shows_all };

    if (ut_located_has_finished(run))
        return show(request, &status) ? OVER : FAILED;
    if (run->problem) {
        ut_say("%s has no status: %s", run->directory, run->problem);
        return FAILED;
    }

    const char *problem = ut_job_state_read(&job, &run->spool_files);
    bool is_running = job.is_running || ut_directory_is_live(run->directory);

    /* The job may delete its spools while they are being read. If it ends after this look, it has
     * been seen running, and the next look finds it finished. */
    if (ut_located_has_finished_meanwhile(run)) {
        ut_job_state_free(&job);
        return show(request, &status) ? OVER : FAILED;
    }
    if (problem)
        ut_say("%s", problem);
    else
        ut_hangs_find(&hangs, &job);
    status.job = &job;

    bool is_shown = !problem && show(request, &status);

    ut_hangs_free(&hangs);
    ut_job_state_free(&job);
    return is_shown || (request->watch_ns && is_running && !ferror(stdout))
               ? is_running ? RUNNING : OVER
               : FAILED;
}

static int start(int argc, char **argv)
{
    static struct ut_located run;
    char followed[PATH_MAX];
    struct request request = { 0 };
    int status = ut_command_read_flags(&ut_status_command, argc, argv, apply_flag, &request);

    if (status == UT_GO_ON && !ut_command_take_run(argc, argv, &request.run))
        return UT_EXIT_USAGE;
    while (status == UT_GO_ON) {
        enum outcome outcome =
            ut_locate_run(&run, request.run, request.job, true) ? look_at(&request, &run) : FAILED;

        ut_spool_files_free(&run.spool_files);
        if (outcome != RUNNING || !request.watch_ns)
            return outcome == FAILED ? UT_EXIT_FAILED : UT_EXIT_DONE;
        /* It stays with this run when a newer one starts. */
        if (run.directory[0])
            request.run = memcpy(followed, run.directory, sizeof followed);
        nanosleep(&(struct timespec){ (time_t)(request.watch_ns / 1000000000),
                                      (long)(request.watch_ns % 1000000000) },
                  NULL);
    }
    return status;
}

const struct ut_command ut_status_command = {
    "status",
    start,
    "Show what each rank of a running, hung or killed job is doing.",
    "[FLAGS] [RUN]",
    "Shows what each rank and thread of a running, hung or killed job is doing, and\n"
    "names deadlocks. It only reads. The default is the newest run in this directory.",
    .flags = flags,
};
