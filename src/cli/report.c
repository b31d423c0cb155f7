/* unitrace report: its flags, and where its output goes. */
#include "base/say.h"
#include "cli/command.h"
#include "cli/locate.h"
#include "cli/view.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { FORMAT = 256, RANK, THREAD, FLAT, ALL, GO_ON = -1 };

static const struct format {
    const char *name;
    bool (*write)(const struct ut_view *view, FILE *stream);
} formats[] = {
    { "text", ut_view_write_text },
    { "json", ut_view_write_json },
    { "csv", ut_view_write_csv },
};

struct request {
    const char *run, *output;
    const struct format *format;
    struct ut_selection selection;
    bool flat, shows_all;
};

static const char help[] =
    "Usage: unitrace report [FLAGS] [RUN]\n\n"
    "Shows where the time went. RUN is a run's directory or its traces.otf2; the\n"
    "default is the newest run in this directory.\n\n"
    "  --format FORMAT    text, json or csv. Default: the ending of FILE, else text.\n"
    "  -o, --output FILE  Write there and not to stdout.\n"
    "  --rank R           Only this rank.\n"
    "  --thread T         Only this thread of each rank; 0 is the main thread.\n"
    "  --flat             One row for each region, by exclusive time.\n"
    "  --all              In text, every row and not only the 100 longest.";

static const struct format *format_named(const char *name)
{
    for (size_t i = 0; i < UT_COUNT_OF(formats); i++) {
        if (strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
    }
    return NULL;
}

static bool read_number(const char *flag, const char *text, uint32_t *number)
{
    char *end;
    long long value = strtoll(text, &end, 10);

    if (end != text && end[strspn(end, " \t\r\n")] == '\0' && value >= 0 && value < UT_SELECT_ALL) {
        *number = (uint32_t)value;
        return true;
    }
    ut_say("%s needs one number, from 0, not '%s'", flag, text);
    return false;
}

static bool apply_flag(struct request *request, int option)
{
    if (option == RANK)
        return read_number("--rank", optarg, &request->selection.rank);
    if (option == THREAD)
        return read_number("--thread", optarg, &request->selection.thread);
    if (option == FORMAT && !(request->format = format_named(optarg))) {
        ut_say("--format cannot be '%s' (valid: text, json, csv)", optarg);
        return false;
    }
    if (option == 'o')
        request->output = strcmp(optarg, "-") == 0 ? NULL : optarg;
    request->flat |= option == FLAT;
    request->shows_all |= option == ALL;
    return true;
}

static int read_flags(struct request *request, int argc, char **argv)
{
    static const struct option options[] = {
        { "format", required_argument, NULL, FORMAT },
        { "output", required_argument, NULL, 'o' },
        { "rank", required_argument, NULL, RANK },
        { "thread", required_argument, NULL, THREAD },
        { "flat", no_argument, NULL, FLAT },
        { "all", no_argument, NULL, ALL },
        { "help", no_argument, NULL, 'h' },
        { 0 },
    };

    for (int option; (option = getopt_long(argc, argv, ":o:h", options, NULL)) != -1;) {
        if (option == 'h')
            return puts(help) < 0 ? UT_EXIT_FAILED : UT_EXIT_DONE;
        if (option == '?' || option == ':')
            return ut_refuse_option(argv, option);
        if (!apply_flag(request, option))
            return UT_EXIT_USAGE;
    }
    if (argc - optind > 1) {
        ut_say("report takes one run, not %d", argc - optind);
        return UT_EXIT_USAGE;
    }
    request->run = argv[optind];
    return GO_ON;
}

static const struct format *format_of(const struct request *request)
{
    const char *ending = request->output ? strrchr(request->output, '.') : NULL;
    const struct format *implied = ending ? format_named(ending + 1) : NULL;

    return request->format ? request->format : implied ? implied : &formats[0];
}

static void explain_empty(const struct ut_profile *profile, struct ut_selection selection)
{
    if (selection.rank != UT_SELECT_ALL && selection.rank >= profile->job.ranks)
        ut_say("there is no rank %" PRIu32 "; the last is %" PRIu32, selection.rank,
               profile->job.ranks - 1);
    else if (selection.thread != UT_SELECT_ALL)
        ut_say("no selected rank has recorded a thread %" PRIu32, selection.thread);
    else
        ut_say("rank %" PRIu32 " recorded nothing, since UNITRACE_MODE was off", selection.rank);
}

static bool is_same_file(const char *one, const char *other)
{
    struct stat a, b;

    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static bool write_view(const struct request *request, const struct ut_view *view)
{
    FILE *stream = request->output ? fopen(request->output, "w") : stdout;
    bool formatted = stream && format_of(request)->write(view, stream);
    bool written = stream && !ferror(stream);

    if (stream && fclose(stream) != 0)
        written = false;
    if (!written)
        ut_say("cannot write to %s: %s", request->output ? request->output : "stdout",
               strerror(errno));
    else if (!formatted)
        ut_say("cannot write the report: the profile is damaged, or memory has run out");
    return written && formatted;
}

static bool report(const struct request *request, const char *path)
{
    struct ut_profile profile;
    struct ut_view view = { &profile, request->flat, request->shows_all, NULL, 0 };
    const char *problem = ut_profile_read(&profile, path, request->selection);
    bool done = false;

    if (problem)
        ut_say("cannot read %s: %s", path, problem);
    else if (profile.selected_ranks == 0)
        explain_empty(&profile, request->selection);
    else if (request->output && is_same_file(request->output, path))
        ut_say("%s is the run's own profile; choose another name for the report", request->output);
    else if (!ut_view_build(&view))
        ut_say("cannot read %s: %s", path, strerror(ENOMEM));
    else
        done = write_view(request, &view);
    free(view.rows);
    ut_profile_close(&profile);
    return done;
}

int ut_command_report(int argc, char **argv)
{
    struct request request = { .selection = { UT_SELECT_ALL, UT_SELECT_ALL } };
    char path[PATH_MAX];
    int status = read_flags(&request, argc, argv);

    if (status != GO_ON)
        return status;
    return ut_locate_profile(request.run, path) && report(&request, path) ? UT_EXIT_DONE
                                                                          : UT_EXIT_FAILED;
}
