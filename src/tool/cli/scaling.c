/* unitrace scaling: its flags, and the reading of its runs. */
#include "tool/cli/command.h"
#include "tool/cli/output.h"
#include "tool/cli/prepared_report.h"
#include "tool/scaling/output.h"

#include <getopt.h>

enum { FORMAT = UT_FIRST_KEY, STRONG, WEAK, FORECAST, SIZES, ALL, NO_ANALYSIS };
enum { UNCHOSEN = -1, MOST_FORECASTS = 32 };

static bool (*const writers[])(const struct ut_scaling_output *output,
                               FILE *stream) = { ut_scaling_write_text, ut_scaling_write_json,
                                                 ut_scaling_write_csv, ut_scaling_write_html };

struct request {
    struct ut_study study;
    struct ut_ids sizes;
    const char *output;
    int format;
    bool shows_all, skips_analysis;
};

static const struct ut_flag flags[] = {
    { "format", FORMAT, "FORMAT", "The form of the output; html is one page with plots.",
      "text, json, csv, html", .standard = "the ending of FILE, else text" },
    { "output", 'o', "FILE", .help = "Write there and not to stdout." },
    { "strong", STRONG, .help = "All runs solve the same problem." },
    { "weak", WEAK, .help = "The problem grows with the size of the job." },
    { "forecast", FORECAST, "N,...", "The sizes to forecast.",
      .standard = "2 and 4 times the largest" },
    { "sizes", SIZES, "N,...", "The size of each run, in their order.",
      .standard = "its ranks times its threads" },
    { "all", ALL, .help = "In text, every part and every size." },
    { "no-analysis", NO_ANALYSIS, .help = "Read only the profiles, which is quick for any trace." },
    { 0 },
};

static bool read_sizes(const char *flag, const char *text, struct ut_ids *sizes)
{
    static const char separators[] = ", \t\r\n";
    const char *at = text + strspn(text, separators);

    do {
        char *end;
        long long size = strtoll(at, &end, 10);

        if (size < 1 || size > INT32_MAX || (*end && !strchr(separators, *end))) {
            ut_say("%s needs numbers from 1 to %d, such as 16,64, not '%s'", flag, INT32_MAX, text);
            return false;
        }
        *UT_APPEND(sizes) = (uint32_t)size;
        at = end + strspn(end, separators);
    } while (*at);
    return true;
}

static bool set_mode(struct ut_study *study, enum ut_scaling_mode mode)
{
    bool is_clear = study->mode == UT_MODE_FROM_DATA || study->mode == mode;

    if (!is_clear)
        ut_say("give either --strong or --weak, not both");
    study->mode = mode;
    return is_clear;
}

static bool apply_flag(void *context, int key)
{
    struct request *request = context;

    if (key == FORMAT)
        return (request->format = ut_flag_choice(flags, optarg)) >= 0;
    if (key == STRONG || key == WEAK)
        return set_mode(&request->study, key == STRONG ? UT_STRONG : UT_WEAK);
    if (key == FORECAST)
        return read_sizes("--forecast", optarg, &request->study.forecast_sizes);
    if (key == SIZES)
        return read_sizes("--sizes", optarg, &request->sizes);
    if (key == 'o')
        request->output = strcmp(optarg, "-") == 0 ? NULL : optarg;
    request->shows_all |= key == ALL;
    request->skips_analysis |= key == NO_ANALYSIS;
    return true;
}

static bool is_sound(const struct request *request, size_t runs)
{
    if (runs < 2)
        ut_say("scaling takes two runs or more, of different sizes, not %zu", runs);
    else if (request->sizes.count > 0 && request->sizes.count != runs)
        ut_say("--sizes needs one size for each of the %zu runs, not %zu", runs,
               request->sizes.count);
    else if (request->study.forecast_sizes.count > MOST_FORECASTS)
        ut_say("--forecast takes at most %d sizes", MOST_FORECASTS);
    else
        return true;
    return false;
}

/* Only one run is open at a time. */
static bool read_run(struct request *request, const char *name, uint32_t size)
{
    static struct ut_results results;
    bool is_read = ut_results_open(&results, name, NULL, UT_EVERYTHING, !request->skips_analysis) &&
                   ut_output_spares_run(request->output, &results.paths, "study");

    if (is_read) {
        struct ut_prepared_report prepared = { .report = { .selection = UT_EVERYTHING } };
        struct ut_measurement *run = UT_APPEND(&request->study.runs);

        *run = (struct ut_measurement){ name, .size = size };
        ut_prepared_report_make(&prepared, &results,
                                !request->skips_analysis && results.profile.job.complete);
        ut_measure(run, &request->study.names, &prepared.report);
        ut_prepared_report_free(&prepared);
    }
    ut_results_close(&results);
    return is_read;
}

static bool write_study(const struct request *request)
{
    int format = request->format == UNCHOSEN ? ut_format_of_ending(flags->choices, request->output)
                                             : request->format;
    struct ut_verdict verdict = ut_verdict_of(&request->study);
    struct ut_scaling_output output = { &request->study, &verdict, request->shows_all };
    FILE *stream = ut_command_open_output(request->output);
    bool is_formatted = stream && writers[format](&output, stream);
    bool is_done = ut_command_close_output(stream, request->output, is_formatted, "study");

    ut_verdict_free(&verdict);
    return is_done;
}

static bool study_runs(struct request *request, char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!read_run(request, names[i], request->sizes.count > 0 ? request->sizes.items[i] : 0))
            return false;
    }
    return ut_study_make(&request->study) && write_study(request);
}

static int run(int argc, char **argv)
{
    struct request request = { .format = UNCHOSEN };
    int status = ut_command_read_flags(&ut_scaling_command, argc, argv, apply_flag, &request);
    size_t count = (size_t)(argc - optind);

    if (status == UT_GO_ON)
        status = !is_sound(&request, count)                   ? UT_EXIT_USAGE
                 : study_runs(&request, argv + optind, count) ? UT_EXIT_DONE
                                                              : UT_EXIT_FAILED;
    ut_study_free(&request.study);
    UT_VECTOR_FREE(&request.sizes);
    return status;
}

const struct ut_command ut_scaling_command = {
    "scaling",
    run,
    "Show how each part of a program scales, and forecast larger jobs.",
    "[FLAGS] RUN RUN...",
    "Shows the speed-up and the efficiency of a program over runs of different sizes,\n"
    "and which part stops scaling first. From three sizes on, it forecasts larger\n"
    "ones. Each RUN is a run's directory or any OTF2 anchor file, in any order. Runs\n"
    "of one size count as repeats. Without --strong or --weak, the runs tell which.",
    .flags = flags,
};
