/* unitrace report: its flags, and where its output goes. */
#include "tool/report/report.h"
#include "base/text.h"
#include "run/launcher.h"
#include "tool/cli/command.h"
#include "tool/cli/output.h"
#include "tool/cli/prepared_report.h"
#include "tool/cli/window.h"
#include "tool/index/builder.h"
#include "tool/runs/link_module.h"

#include <getopt.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FORMAT = UT_FIRST_KEY,
    RANK,
    PROCESS,
    THREAD,
    FLAT,
    PER_RANK,
    ALL,
    JOB,
    NO_ANALYSIS,
    FROM,
    TO
};
enum format { UNCHOSEN = -1, TEXT, JSON, CSV, HTML };

static bool (*const writers[])(const struct ut_report *report,
                               FILE *stream) = { ut_report_write_text, ut_report_write_json,
                                                 ut_report_write_csv, ut_report_write_html };

struct request {
    const char *run, *job, *output;
    int format;
    struct ut_selection selection;
    struct ut_wanted_range range;
    bool flat, per_rank, shows_all, skips_analysis;
};

static const struct ut_flag flags[] = {
    { "format", FORMAT, "FORMAT", "The report's form; html is one page for a browser.",
      "text, json, csv, html", .standard = "the ending of FILE, else text" },
    { "output", 'o', "FILE", .help = "Write there and not to stdout." },
    UT_JOB_FLAG(JOB),
    { "rank", RANK, "R", .help = "Only this rank." },
    { "process", PROCESS, "P", .help = "Only this process of each rank; 0 is the rank itself." },
    { "thread", THREAD, "T", .help = "Only this thread of each process; 0 is the main thread." },
    { "flat", FLAT, .help = "One row for each region, by exclusive time." },
    { "per-rank", PER_RANK, .help = "In CSV and JSON, a row for each path and rank." },
    { "all", ALL, .help = "In text, every row and not only the longest." },
    { "no-analysis", NO_ANALYSIS, .help = "Read only the profile, which is quick for any trace." },
    UT_RANGE_FLAGS(FROM, TO),
    { 0 },
};

static bool apply_flag(void *context, int key)
{
    struct request *request = context;

    if (key == RANK)
        return ut_flag_number("--rank", optarg, &request->selection.rank);
    if (key == PROCESS)
        return ut_flag_number("--process", optarg, &request->selection.process);
    if (key == THREAD)
        return ut_flag_number("--thread", optarg, &request->selection.thread);
    if (key == FORMAT)
        return (request->format = ut_flag_choice(flags, optarg)) >= 0;
    if (key == FROM)
        return ut_flag_time("--from", optarg, &request->range.from_ns);
    if (key == TO)
        return ut_flag_time("--to", optarg, &request->range.to_ns);
    if (key == 'o')
        request->output = strcmp(optarg, "-") == 0 ? NULL : optarg;
    if (key == JOB)
        request->job = optarg;
    request->flat |= key == FLAT;
    request->per_rank |= key == PER_RANK;
    request->shows_all |= key == ALL;
    request->skips_analysis |= key == NO_ANALYSIS;
    return true;
}

static bool read_operands(struct request *request, int argc, char **argv)
{
    if (request->format == UNCHOSEN)
        request->format = ut_format_of_ending(flags->choices, request->output);
    if (!ut_command_take_run(argc, argv, &request->run))
        return false;
    if (request->per_rank && request->format != CSV && request->format != JSON)
        ut_say("--per-rank needs --format csv or json; --rank R shows one rank in any format");
    else
        return ut_range_is_sound(request->range);
    return false;
}

static bool write_report(const struct request *request, const struct ut_report *report)
{
    FILE *stream = ut_command_open_output(request->output);

    return ut_command_close_output(stream, request->output,
                                   stream && writers[request->format](report, stream), "report");
}

/* A table of paths has no place for this. */
static void say_coverage(const struct ut_coverage *coverage)
{
    char from[UT_NUMBER_SIZE], to[UT_NUMBER_SIZE];

    if (coverage->is_range || coverage->is_running)
        ut_say("%sthis is the part from %s to %s",
               coverage->is_running ? "the job is still running, and " : "",
               ut_text_duration(from, coverage->range.from_ns),
               ut_text_duration(to, coverage->range.to_ns));
    if (ut_coverage_warning(coverage))
        ut_say("warning: %s", ut_coverage_warning(coverage));
}

static bool needs_analysis(const struct request *request)
{
    return !request->skips_analysis && request->format != CSV;
}

static bool make_report(const struct request *request, struct ut_results *results)
{
    struct ut_prepared_report prepared = { .report = { .selection = request->selection,
                                                       .flat =
                                                           request->flat && request->format != HTML,
                                                       .per_rank = request->per_rank,
                                                       .shows_all = request->shows_all,
                                                       .is_for_page = request->format == HTML } };

    ut_prepared_report_make(&prepared, results, needs_analysis(request));

    if (request->format == CSV)
        say_coverage(&results->coverage);

    bool is_done = write_report(request, &prepared.report);

    ut_prepared_report_free(&prepared);
    return is_done;
}

static bool may_report(const struct request *request, const struct ut_results *results)
{
    return ut_results_have_selection(results) &&
           ut_output_spares_run(request->output, &results->paths, "report");
}

/* Copies with other arguments, or with files of their own as stdout, each want their own report. */
static uint64_t hash_of_task(int argc, char **argv)
{
    struct stat out;
    uint64_t hash = fstat(STDOUT_FILENO, &out) == 0 && S_ISREG(out.st_mode) ? out.st_ino : 0;

    for (int i = 1; i < argc; i++)
        hash = ut_hash_bytes(hash, argv[i], strlen(argv[i]) + 1);
    return hash;
}

/* Gives whether this copy of the command is to write the report. A script that a launcher has
 * started mostly runs the command on one rank alone, so only the launcher's own children share it.
 */
static bool share_with_ranks(const char *run, uint64_t task)
{
    if (ut_launch()->daemon != getppid())
        return true;

    struct ut_shared_work work = ut_share_work(run, task);

    if (work.link)
        ut_index_share_with_ranks(work.link);
    return work.leads;
}

static int run(int argc, char **argv)
{
    static struct ut_results results;
    struct request request = { .format = UNCHOSEN, UT_EVERYTHING, UT_WHOLE_RUN };
    int status = ut_command_read_flags(&ut_report_command, argc, argv, apply_flag, &request);

    if (status != UT_GO_ON)
        return status;
    if (!read_operands(&request, argc, argv))
        return UT_EXIT_USAGE;
    if (!share_with_ranks(request.run, hash_of_task(argc, argv)))
        return UT_EXIT_DONE;

    bool is_done = ut_results_open_range(&results, request.run, request.job, request.selection,
                                         needs_analysis(&request), request.range) &&
                   may_report(&request, &results) && make_report(&request, &results);

    ut_index_release_ranks();
    ut_results_close(&results);
    return is_done ? UT_EXIT_DONE : UT_EXIT_FAILED;
}

const struct ut_command ut_report_command = {
    "report",
    run,
    "Show what is slow in a run, why, and where.",
    "[FLAGS] [RUN]",
    "Shows what is slow, why, and where the time went. RUN is a run's directory or\n"
    "any OTF2 anchor file; the default is the newest run in this directory. Under a\n"
    "launcher, as in 'mpirun -n 8 unitrace report', the ranks share the reading.\n"
    "A job that is still running gives the report so far.",
    .flags = flags,
};
