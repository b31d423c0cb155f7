/* unitrace diff: its flags, its runs, and its exit status. */
#include "model/run_files.h"
#include "tool/cli/command.h"
#include "tool/cli/output.h"
#include "tool/diff/output.h"
#include "tool/runs/results.h"

#include <getopt.h>
#include <math.h>

enum { FORMAT = UT_FIRST_KEY, VS, MEASURE, ALL, FAIL_ABOVE };
enum format { UNCHOSEN = -1, TEXT, JSON, MARKDOWN };

/* With --fail-above, UT_EXIT_FAILED is kept for a regression. */
enum { EXIT_INCOMPARABLE = 3 };

#define BLANKS " \t\r\n"

static bool (*const writers[])(const struct ut_diff_output *output,
                               FILE *stream) = { ut_diff_write_text, ut_diff_write_json,
                                                 ut_diff_write_markdown };

static bool (*const failure_writers[])(const struct ut_gate *gate, FILE *stream) = {
    ut_diff_write_text_failure, ut_diff_write_json_failure, ut_diff_write_markdown_failure
};

struct request {
    int format;
    const char *output;
    char *measure;
    bool shows_all;
    double most_percent; /* negative without a limit */
    char **names;        /* of the runs; NULL ends them */
    int after_vs;        /* the index of the first word after --vs; 0 without it */
};

static const struct ut_flag flags[] = {
    { "format", FORMAT, "FORMAT", "The form of the output.", "text, json, markdown",
      .standard = "the ending of FILE, else text" },
    { "output", 'o', "FILE", .help = "Write there and not to stdout." },
    { "vs", VS, .help = "Stands between the earlier runs and the later ones." },
    { "fail-above", FAIL_ABOVE, "PERCENT",
      .help = "Exit with 1 if the run, or a part that matters to it, has grown by more than this "
              "and by more than its noise. Exit with 3 if the runs cannot be compared." },
    { "measure", MEASURE, "NAME",
      "What to compare: time (less that without a core), elapsed, cpu, or the name of a PAPI "
      "event, a metric or a counter.",
      .standard = "time with --fail-above, else elapsed" },
    { "all", ALL, .help = "In text and Markdown, every change and not only the largest." },
    { 0 },
};

static bool read_percent(const char *text, double *percent)
{
    char *end;

    *percent = strtod(text, &end);
    if (end != text && !end[strspn(end, "%" BLANKS)] && *percent >= 0 && isfinite(*percent))
        return true;
    ut_say("--fail-above needs a percentage, such as 10, not '%s'", text);
    return false;
}

static bool read_measure(char *text, char **name)
{
    *name = text + strspn(text, BLANKS);
    for (size_t length = strlen(*name); length > 0 && strchr(BLANKS, (*name)[length - 1]);)
        (*name)[--length] = '\0';
    if (!**name)
        ut_say("--measure needs a name, such as cpu");
    return **name;
}

static bool apply_flag(void *context, int key)
{
    struct request *request = context;

    request->shows_all |= key == ALL;
    if (key == 'o')
        request->output = strcmp(optarg, "-") == 0 ? NULL : optarg;
    if (key == VS && request->after_vs) {
        ut_say("--vs may be given only once, between the earlier runs and the later ones");
        return false;
    }
    if (key == VS)
        request->after_vs = optind;
    if (key == MEASURE)
        return read_measure(optarg, &request->measure);
    if (key == FORMAT)
        return (request->format = ut_flag_choice(flags, optarg)) >= 0;
    return key != FAIL_ABOVE || read_percent(optarg, &request->most_percent);
}

static int format_of(const char *file)
{
    const char *ending = file ? strrchr(file, '.') : NULL;

    if (ending && strcasecmp(ending, ".md") == 0)
        return MARKDOWN;
    return ut_format_of_ending(flags->choices, file);
}

/* getopt has moved the operands to the end, in their order. `typed` has the words as they were. */
static int count_earlier(const struct request *request, char **operands, char **typed)
{
    int count = 0;

    for (int i = 1; i < request->after_vs; i++)
        count += typed[i] == operands[count];
    return request->after_vs ? count : 1;
}

static bool has_two_sides(const struct request *request, int earlier, int all)
{
    if (!request->after_vs && all != UT_SIDES)
        ut_say("diff takes two runs, the earlier one first, not %d; for repeated runs, put --vs "
               "between the earlier and the later ones",
               all);
    else if (earlier == 0 || earlier == all)
        ut_say("diff needs at least one run %s --vs", earlier == 0 ? "before" : "after");
    else
        return true;
    return false;
}

static bool is_same_run(const struct ut_results *one, const struct ut_results *other)
{
    if (*one->profile.run_id && strcmp(one->profile.run_id, other->profile.run_id) == 0)
        return one->profile.job.wall_ns == other->profile.job.wall_ns;
    return ut_is_same_file(one->paths.profile, other->paths.profile) ||
           ut_is_same_file(one->paths.anchor, other->paths.anchor);
}

/* A run that counted twice would make its side seem free of noise. */
static void add_run(struct ut_compared_runs *runs, struct ut_results *results, char **names,
                    int index, int earlier)
{
    enum ut_side side = index < earlier ? UT_BEFORE : UT_AFTER;

    for (int i = side == UT_BEFORE ? 0 : earlier; i < index; i++) {
        if (is_same_run(&results[i], &results[index])) {
            ut_say("%s is the same run as %s, and counts once", names[index], names[i]);
            return;
        }
    }

    const struct ut_index_facts *facts = &results[index].index.contents.facts;

    runs->items[runs->count++] = (struct ut_compared_run){
        names[index],      &results[index].profile, side, ut_range_length(facts->gap) > 0,
        facts->has_pauses, &results[index]
    };
    runs->on_side[side]++;
}

static bool write_output(const struct request *request, const struct ut_diff_output *output)
{
    FILE *stream = ut_command_open_output(request->output);

    return ut_command_close_output(
        stream, request->output, stream && writers[request->format](output, stream), "comparison");
}

/* This also holds for runs that could not be opened. */
static bool may_be_of_run(const char *file, char **names)
{
    char *real = realpath(file, NULL);
    const char *ending = real ? strrchr(real, '.') : NULL;
    bool may_be = ending && (strcmp(strrchr(real, '/') + 1, UT_PROFILE_NAME) == 0 ||
                             strcmp(ending, ".otf2") == 0);

    free(real);
    for (; *names; names++)
        may_be |= ut_is_same_file(file, *names);
    return may_be;
}

/* The file must not keep the verdict of an earlier comparison. The cause has been said on stderr.
 */
static void write_failure(const struct request *request, const char *why, const char *name)
{
    if (!request->output || may_be_of_run(request->output, request->names))
        return;

    struct ut_gate gate = { request->most_percent, .outcome = UT_INCOMPARABLE };
    FILE *stream = fopen(request->output, "w");

    ut_bytes_printf(&gate.why_incomparable, "%s%s", why, name);
    if (stream) {
        failure_writers[request->format](&gate, stream);
        fclose(stream);
    }
    ut_gate_free(&gate);
}

static void say_verdict(const struct ut_gate *gate)
{
    struct ut_bytes text = { 0 };

    ut_put_gate_verdict(&text, gate);
    ut_say("%s", ut_bytes_text(&text));
    ut_bytes_free(&text);
}

static enum ut_outcome compare(const struct request *request, const struct ut_compared_runs *runs)
{
    bool has_limit = request->most_percent >= 0;
    const char *usual = has_limit ? "time" : "elapsed";
    struct ut_measure measure;
    struct ut_comparison comparison = { runs, &measure, .shows_frames = true };
    struct ut_gate gate = { 0 };
    const char *name = request->measure ? request->measure : usual;

    if (!ut_measure_choose(&measure, name, runs)) {
        write_failure(request, "a run lacks the measure ", name);
        return UT_INCOMPARABLE;
    }
    if (has_limit)
        ut_gate_decide(&gate, runs, &measure, request->most_percent);
    ut_compare(&comparison);

    struct ut_diff_output output = { &comparison, has_limit ? &gate : NULL, request->shows_all,
                                     request->output != NULL };
    enum ut_outcome outcome = write_output(request, &output) ? gate.outcome : UT_INCOMPARABLE;

    if (gate.outcome != UT_PASSED)
        say_verdict(&gate);
    ut_gate_free(&gate);
    ut_comparison_free(&comparison);
    return outcome;
}

static enum ut_outcome open_and_compare(const struct request *request, int earlier, int all)
{
    char **names = request->names;
    struct ut_results *results = UT_NEW(struct ut_results, all);
    struct ut_compared_runs runs = { .items = UT_NEW(struct ut_compared_run, all) };
    bool are_open = true;
    int opened = 0;

    for (; are_open && opened < all; opened++) {
        are_open = ut_results_open(&results[opened], names[opened], NULL, UT_EVERYTHING, false);
        if (!are_open)
            write_failure(request, "no finished run can be read from ", names[opened]);
        are_open =
            are_open && ut_output_spares_run(request->output, &results[opened].paths, "comparison");
        if (are_open)
            add_run(&runs, results, names, opened, earlier);
    }

    enum ut_outcome outcome = are_open ? compare(request, &runs) : UT_INCOMPARABLE;

    while (opened > 0)
        ut_results_close(&results[--opened]);
    free(runs.items);
    free(results);
    return outcome;
}

static int run(int argc, char **argv)
{
    struct request request = { .format = UNCHOSEN, .most_percent = -1 };
    char **typed = memcpy(UT_NEW(char *, argc), argv, (size_t)argc * sizeof *argv);
    int status = ut_command_read_flags(&ut_diff_command, argc, argv, apply_flag, &request);
    int earlier = status == UT_GO_ON ? count_earlier(&request, argv + optind, typed) : 0;

    free(typed);
    if (status != UT_GO_ON)
        return status;
    request.names = argv + optind;
    if (request.format == UNCHOSEN)
        request.format = format_of(request.output);
    if (!has_two_sides(&request, earlier, argc - optind)) {
        /* A pattern that matches nothing may have left a side empty. */
        if (request.after_vs)
            write_failure(&request, "there is no run ",
                          earlier == 0 ? "before --vs" : "after --vs");
        return UT_EXIT_USAGE;
    }

    enum ut_outcome outcome = open_and_compare(&request, earlier, argc - optind);

    if (outcome == UT_INCOMPARABLE && request.most_percent >= 0)
        return EXIT_INCOMPARABLE;
    return outcome >= UT_REGRESSED ? UT_EXIT_FAILED : UT_EXIT_DONE;
}

const struct ut_command ut_diff_command = {
    "diff",
    run,
    "Show what got slower or faster between runs, or fail if it did.",
    "[FLAGS] BEFORE... [--vs] AFTER...",
    "Shows what got slower or faster, by call path, in time per rank. Give two runs,\n"
    "or the repeated runs of two versions with --vs between them. Each is a run's\n"
    "directory or any OTF2 anchor file. As a gate for CI:\n"
    "\n"
    "    unitrace diff --fail-above 5 base-* --vs new-*",
    .flags = flags,
};
