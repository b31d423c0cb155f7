/* unitrace export: its flags, and the formats. */
#include "tool/export/export.h"

#include "tool/cli/command.h"
#include "tool/cli/window.h"
#include "tool/export/perfetto/perfetto.h"
#include "tool/export/sqlite/sqlite.h"
#include "tool/export/trace_warnings.h"
#include "tool/runs/results.h"

#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <strings.h>

enum { CALLPATH_DEPTH = UT_FIRST_KEY, FRAMES, JOB, RANKS, FROM, TO };
enum format { PERFETTO, SQLITE, PPROF, FOLDED, CUBEX, TAU, FORMATS };

static const struct ut_word formats[FORMATS + 1] = {
    [PERFETTO] = { "perfetto", "The trace, with messages and counters, for ui.perfetto.dev." },
    [SQLITE] = { "sqlite", "Tables of paths, calls, messages and counters, for pandas." },
    [PPROF] = { "pprof", "A profile for Google's pprof (go tool pprof)." },
    [FOLDED] = { "folded", "Folded stacks in nanoseconds, for flame graphs." },
    [CUBEX] = { "cubex", "A CUBE 4 file, for Cube and Scalasca; name it *.cubex." },
    [TAU] = { "tau", "A directory of profile.N.C.T files, for TAU's pprof and ParaProf." },
};

static bool (*const of_profile[FORMATS])(const struct ut_profile *,
                                         const struct ut_export_options *) = {
    [PPROF] = ut_export_pprof,
    [FOLDED] = ut_export_folded,
    [CUBEX] = ut_export_cubex,
    [TAU] = ut_export_tau,
};

static const struct ut_flag flags[] = {
    { "output", 'o', "PATH", .help = "Where to write. Nothing there is overwritten." },
    UT_JOB_FLAG(JOB),
    { "ranks", RANKS, "LIST", .help = "perfetto, sqlite: only these ranks, such as 0-3,8." },
    UT_RANGE_FLAGS(FROM, TO),
    { "callpath-depth", CALLPATH_DEPTH, "N",
      "tau: add rows for call paths of up to N regions; 0 for none.",
      .standard = "the run's TAU_CALLPATH_DEPTH, else none" },
    { "frames", FRAMES, .help = "tau: add sampled functions even if the run has TAU's timers." },
    { 0 },
};

struct request {
    enum format format;
    const char *run, *job;
    struct ut_export_options options;
    struct ut_wanted_range range;
    struct ut_extract extract; /* its times are set once the run is open */
};

static enum format format_named(const char *name)
{
    struct ut_bytes valid = { 0 };

    for (enum format i = 0; name && i < FORMATS; i++) {
        if (strcasecmp(name, formats[i].name) == 0)
            return i;
    }
    for (enum format i = 0; i < FORMATS; i++)
        ut_bytes_printf(&valid, "%s%s", i > 0 ? ", " : "", formats[i].name);
    if (name)
        ut_say("'%s' is not a format to export (valid: %s)", name, ut_bytes_text(&valid));
    else
        ut_say("export needs a format (valid: %s)", ut_bytes_text(&valid));
    ut_bytes_free(&valid);
    return FORMATS;
}

static bool apply_flag(void *context, int key)
{
    struct request *request = context;

    request->options.has_callpath_depth |= key == CALLPATH_DEPTH;
    request->options.keeps_frames |= key == FRAMES;
    if (key == CALLPATH_DEPTH)
        return ut_flag_number("--callpath-depth", optarg, &request->options.callpath_depth);
    if (key == RANKS)
        return ut_flag_ranks(optarg, &request->extract);
    if (key == FROM)
        return ut_flag_time("--from", optarg, &request->range.from_ns);
    if (key == TO)
        return ut_flag_time("--to", optarg, &request->range.to_ns);
    *(key == JOB ? &request->job : &request->options.output) = optarg;
    return true;
}

static bool read_operands(struct request *request, int argc, char **argv)
{
    if ((request->format = format_named(argv[optind])) == FORMATS)
        return false;
    request->run = argv[optind + 1];
    if (argc - optind > 2)
        ut_say("export takes one run, not %d", argc - optind - 1);
    else if (!request->options.output || !*request->options.output)
        ut_say("export needs -o PATH, the place to write to");
    else if (request->extract.ranks.count > 0 && of_profile[request->format])
        ut_say("--ranks is for perfetto and sqlite only");
    else
        return ut_range_is_sound(request->range);
    return false;
}

static bool export_perfetto(const struct request *request, struct ut_results *results)
{
    struct ut_perfetto perfetto;

    if (!ut_perfetto_begin(&perfetto, request->options.output, &request->extract))
        return false;

    const char *problem = ut_results_analyse(results, &perfetto.listener);
    struct ut_bytes warnings = { 0 };

    if (!problem)
        ut_trace_warnings_find(results, &warnings);
    ut_trace_warnings_say(&warnings);
    ut_bytes_free(&warnings);
    return ut_perfetto_end(&perfetto, problem);
}

static bool write_format(const struct request *request, struct ut_results *results)
{
    if (request->format == PERFETTO)
        return export_perfetto(request, results);
    if (request->format == SQLITE)
        return ut_export_sqlite(results, &request->extract, request->options.output);
    return of_profile[request->format](&results->profile, &request->options);
}

/* Perfetto needs no profile of the range, so its times may reach past what the trace covers. Only
 * to count them from the end are the results narrowed. */
static bool open_results(struct request *request, struct ut_results *results)
{
    struct ut_wanted_range range = request->range;
    bool narrows = request->format != PERFETTO || range.from_ns < 0 || range.to_ns < 0;

    if (!ut_results_open_range(results, request->run, request->job, UT_EVERYTHING,
                               !of_profile[request->format], narrows ? range : UT_WHOLE_RUN))
        return false;

    struct ut_extract covered = ut_results_extract(results);

    request->extract.coverage = covered.coverage;
    request->extract.from_ns = narrows ? covered.from_ns : (uint64_t)range.from_ns;
    request->extract.to_ns = narrows ? covered.to_ns : UT_MIN(covered.to_ns, (uint64_t)range.to_ns);
    if (results->coverage.is_running)
        ut_say("the job is still running, so this is what it has recorded so far");
    if (request->format != PERFETTO && ut_coverage_warning(&results->coverage))
        ut_say("warning: %s", ut_coverage_warning(&results->coverage));
    UT_FOR_EACH(ranks, request->extract.ranks) {
        if (ranks->first >= results->profile.job.ranks && request->extract.ranks.count > 1)
            ut_say("warning: there is no rank %" PRIu32 "; the last is %" PRIu32, ranks->first,
                   results->profile.job.ranks - 1);
    }
    return true;
}

static int export(struct request *request)
{
    static struct ut_results results;

    /* A limit on the size of files is then a write error like any other. */
    signal(SIGXFSZ, SIG_IGN);

    bool is_done = open_results(request, &results) && write_format(request, &results);

    ut_results_close(&results);
    return is_done ? UT_EXIT_DONE : UT_EXIT_FAILED;
}

static int run(int argc, char **argv)
{
    struct request request = { .range = UT_WHOLE_RUN };
    int status = ut_command_read_flags(&ut_export_command, argc, argv, apply_flag, &request);

    if (status == UT_GO_ON)
        status = read_operands(&request, argc, argv) ? export(&request) : UT_EXIT_USAGE;
    UT_VECTOR_FREE(&request.extract.ranks);
    return status;
}

const struct ut_command ut_export_command = {
    "export",
    run,
    "Write a run in the format of another tool.",
    "FORMAT [RUN] -o PATH [FLAGS]",
    "Writes a run in the format of another tool. RUN is a run's directory or any OTF2\n"
    "anchor file; the default is the newest run in this directory. FORMAT is:",
    flags,
    .words = formats,
};
