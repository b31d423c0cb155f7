/* unitrace view: its flags, what it prints, and its end. */
#include "tool/cli/command.h"
#include "tool/cli/prepared_report.h"
#include "tool/cli/window.h"
#include "tool/server/browser.h"
#include "tool/server/server.h"

#include <getopt.h>
#include <pwd.h>
#include <signal.h>
#include <unistd.h>

enum { PORT = UT_FIRST_KEY, NO_BROWSER, JOB, FROM, TO };

struct request {
    const char *run, *job;
    uint32_t port;
    bool skips_browser;
    struct ut_wanted_range range;
};

static const struct ut_flag flags[] = {
    { "port", PORT, "N", "The port to listen on.", .standard = "a free one" },
    { "no-browser", NO_BROWSER, .help = "Do not start a browser, even on a desktop." },
    UT_JOB_FLAG(JOB),
    UT_RANGE_FLAGS(FROM, TO),
    { 0 },
};

static bool apply_flag(void *context, int key)
{
    struct request *request = context;

    if (key == FROM)
        return ut_flag_time("--from", optarg, &request->range.from_ns);
    if (key == TO)
        return ut_flag_time("--to", optarg, &request->range.to_ns);
    request->skips_browser |= key == NO_BROWSER;
    request->job = key == JOB ? optarg : request->job;
    if (key == PORT && !ut_flag_number("--port", optarg, &request->port))
        return false;
    if (request->port > UINT16_MAX)
        ut_say("--port needs a number up to %u, not '%s'", UINT16_MAX, optarg);
    return request->port <= UINT16_MAX;
}

static void explain_tunnel(uint16_t port)
{
    const struct passwd *user = getpwuid(geteuid());
    char host[HOST_NAME_MAX + 1] = "";
    struct ut_bytes target = { 0 }, word = { 0 };

    gethostname(host, HOST_NAME_MAX);
    ut_bytes_printf(&target, "%s%s%s", user ? user->pw_name : "", user ? "@" : "", host);
    ut_text_put_shell_word(&word, ut_bytes_text(&target));
    ut_say("if your browser is on another machine, first run there: ssh -N -L %u:127.0.0.1:%u %s",
           port, port, ut_bytes_text(&word));
    ut_say("open the address below; whoever has it can read this run; Ctrl-C ends the viewer");
    ut_bytes_free(&target);
    ut_bytes_free(&word);
}

/* Until a signal ends it. Under nohup, a hangup does not. */
static bool serve(const struct request *request, const struct ut_report *report)
{
    struct ut_server server = { report, .port = (uint16_t)request->port };
    char address[100], file[PATH_MAX] = "";
    struct sigaction hangup;
    sigset_t endings;

    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&endings, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);
    if (!ut_server_start(&server))
        return false;
    snprintf(address, sizeof address, "http://127.0.0.1:%u%s", server.port, server.path);
    explain_tunnel(server.port);
    puts(address);
    fflush(stdout);
    if (!request->skips_browser)
        ut_browser_open(address, file);
    sigwait(&endings, &(int){ 0 });
    if (*file)
        unlink(file);
    ut_server_stop(&server);
    return true;
}

static int run(int argc, char **argv)
{
    static struct ut_results results;
    struct request request = { .range = UT_WHOLE_RUN };
    int status = ut_command_read_flags(&ut_view_command, argc, argv, apply_flag, &request);

    if (status != UT_GO_ON)
        return status;
    if (!ut_command_take_run(argc, argv, &request.run) || !ut_range_is_sound(request.range))
        return UT_EXIT_USAGE;

    struct ut_prepared_report prepared = { .report = { .selection = UT_EVERYTHING,

                                                       .is_for_page = true,
                                                       .is_served = true } };
    bool is_done = ut_results_open_range(&results, request.run, request.job, UT_EVERYTHING, true,
                                         request.range) &&
                   ut_results_have_selection(&results);

    if (is_done) {
        ut_prepared_report_make(&prepared, &results, true);
        is_done = serve(&request, &prepared.report);
        ut_prepared_report_free(&prepared);
    }
    ut_results_close(&results);
    return is_done ? UT_EXIT_DONE : UT_EXIT_FAILED;
}

const struct ut_command ut_view_command = {
    "view",
    run,
    "Explore a run's timeline in a browser.",
    "[FLAGS] [RUN]",
    "Serves the viewer, which zooms from the whole run down to one call, and prints\n"
    "its address. It listens only on this machine, and answers only requests that\n"
    "have the secret in that address. RUN is a run's directory or any OTF2 anchor\n"
    "file; the default is the newest run in this directory.",
    .flags = flags,
};
