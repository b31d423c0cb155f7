/* unitrace diff: its flags, and its verdict. */
#include "tool/cli/command.h"
#include "tool/diff/output.h"
#include "tool/runs/results.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>

enum { FORMAT = UT_FIRST_KEY, ALL, FAIL_ABOVE };
enum format { TEXT, JSON };

struct request {
    int format;
    bool shows_all;
    double most_percent; /* negative without a limit */
};

static const struct ut_flag flags[] = {
    { "format", FORMAT, "FORMAT", "The form of the output.", "text, json", .standard = "text" },
    { "all", ALL, .help = "In text, every change and not only the largest." },
    { "fail-above", FAIL_ABOVE, "PERCENT",
      .help = "Exit with 1 if the run, or a path that matters to it, is slower by more; or if "
              "either run is incomplete." },
    { 0 },
};

static bool read_percent(const char *text, double *percent)
{
    char *end;

    *percent = strtod(text, &end);
    if (end != text && !end[strspn(end, "% \t\r\n")] && *percent >= 0 && isfinite(*percent))
        return true;
    ut_say("--fail-above needs a percentage, such as 10, not '%s'", text);
    return false;
}

static bool apply_flag(void *context, int key)
{
    struct request *request = context;

    request->shows_all |= key == ALL;
    if (key == FORMAT)
        return (request->format = ut_flag_choice(flags, optarg)) >= 0;
    return key != FAIL_ABOVE || read_percent(optarg, &request->most_percent);
}

/* Of those that exceed it, the one whose own code has grown the most is named. */
static bool is_within(const struct ut_comparison *comparison, double percent)
{
    const struct ut_change *worst = NULL;
    struct ut_bytes text = { 0 };

    UT_FOR_EACH(change, comparison->changes) {
        if (ut_change_exceeds(comparison, change, percent / 100) &&
            (!worst || ut_change_growth_ns(change) > ut_change_growth_ns(worst)))
            worst = change;
    }
    if (!worst)
        return true;
    ut_put_change(&text, comparison, worst);
    ut_bytes_printf(&text, " is more than %g%% slower: ", percent);
    ut_put_growth(&text, ut_change_checked_ns(comparison, worst, UT_BEFORE),
                  ut_change_checked_ns(comparison, worst, UT_AFTER));
    ut_say("%s", ut_bytes_text(&text));
    ut_bytes_free(&text);
    return false;
}

/* A run that has ended early looks fast, and makes the other look slow. */
static bool are_whole(const struct ut_comparison *comparison, char *const *names)
{
    bool is_any_short = false;

    for (enum ut_side side = UT_BEFORE; side < UT_SIDES; side++) {
        struct ut_bytes why = { 0 };

        if (ut_put_why_incomplete(&why, comparison, side)) {
            ut_say("--fail-above fails, since the %s run, %s, is incomplete: %s",
                   side == UT_BEFORE ? "earlier" : "later", names[side], ut_bytes_text(&why));
            is_any_short = true;
        }
        ut_bytes_free(&why);
    }
    return !is_any_short;
}

static bool compare(const struct request *request, const struct ut_results *runs,
                    char *const *names)
{
    struct ut_comparison comparison = {
        .profiles = { &runs[UT_BEFORE].profile, &runs[UT_AFTER].profile }, .shows_frames = true
    };

    ut_compare(&comparison);

    bool is_done = request->format == JSON
                       ? ut_comparison_write_json(&comparison, stdout)
                       : ut_comparison_write_text(&comparison, request->shows_all, stdout);

    if (fflush(stdout) != 0 || !is_done) {
        ut_say("cannot write the comparison: %s",
               ferror(stdout) ? strerror(errno) : "a profile is damaged, or memory has run out");
        is_done = false;
    }
    UT_VECTOR_FREE(&comparison.changes);

    /* Samples scatter, and inlining moves frames, so the limit is for what was timed. */
    struct ut_comparison timed = { .profiles = { &runs[UT_BEFORE].profile,
                                                 &runs[UT_AFTER].profile } };

    if (is_done && request->most_percent >= 0) {
        ut_compare(&timed);
        is_done = are_whole(&timed, names) && is_within(&timed, request->most_percent);
    }
    UT_VECTOR_FREE(&timed.changes);
    return is_done;
}

static int run(int argc, char **argv)
{
    static struct ut_results runs[UT_SIDES];
    struct request request = { .most_percent = -1 };
    int status = ut_command_read_flags(&ut_diff_command, argc, argv, apply_flag, &request);

    if (status != UT_GO_ON)
        return status;
    if (argc - optind != UT_SIDES) {
        ut_say("diff takes two runs, the earlier one first, not %d", argc - optind);
        return UT_EXIT_USAGE;
    }

    bool is_done = ut_results_open(&runs[UT_BEFORE], argv[optind], NULL, UT_EVERYTHING, false) &&
                   ut_results_open(&runs[UT_AFTER], argv[optind + 1], NULL, UT_EVERYTHING, false) &&
                   compare(&request, runs, argv + optind);

    ut_results_close(&runs[UT_BEFORE]);
    ut_results_close(&runs[UT_AFTER]);
    return is_done ? UT_EXIT_DONE : UT_EXIT_FAILED;
}

const struct ut_command ut_diff_command = {
    "diff",
    run,
    "Show what got slower or faster between two runs.",
    "[FLAGS] BEFORE AFTER",
    "Shows what got slower or faster, by call path, in time per rank. Each of the two\n"
    "is a run's directory or any OTF2 anchor file.",
    .flags = flags,
};
