/* unitrace counters: the PAPI events that can be started and read here. */
#include "base/say.h"
#include "metrics/papi.h"
#include "tool/cli/command.h"
#include "tool/report/terminal.h"

#include <getopt.h>
#include <stdio.h>

enum { NAME_WIDTH = 36 };

struct listing {
    int width;
    unsigned counting, on_counters, failing;
};

static void try_event(const char *name, void *context)
{
    struct listing *listing = context;
    struct ut_papi_event event;

    if (ut_papi_find(&event, name) || ut_papi_try(&event, 1)) {
        listing->failing++;
        return;
    }
    listing->counting++;
    listing->on_counters += event.needs_counter;

    int used = printf("%-*s ", NAME_WIDTH, event.name);

    ut_terminal_put(stdout, event.description, UT_MAX(listing->width - used, NAME_WIDTH));
    putchar('\n');
}

static int run(int argc, char **argv)
{
    int status = ut_command_read_flags(&ut_counters_command, argc, argv, NULL, NULL);

    if (status != UT_GO_ON)
        return status;
    if (optind < argc) {
        ut_say("counters takes no arguments");
        return UT_EXIT_USAGE;
    }

    struct listing listing = { .width = ut_terminal_open(stdout, false).width };
    const char *problem = ut_papi_load(NULL);

    if (problem) {
        ut_say("%s", problem);
        return UT_EXIT_FAILED;
    }
    ut_papi_list(try_event, &listing);
    if (fflush(stdout) != 0)
        return UT_EXIT_FAILED;
    ut_say("%u events count here; %u more that PAPI names do not", listing.counting,
           listing.failing);
    if (listing.on_counters == 0)
        ut_say("none is the processor's: a virtual machine may lack counters, the processor may be "
               "newer than PAPI's libpfm, or "
               "/proc/sys/kernel/perf_event_paranoid may forbid them");
    return UT_EXIT_DONE;
}

const struct ut_command ut_counters_command = {
    "counters",
    run,
    "List the PAPI events that count on this machine.",
    "",
    .description = "Lists the PAPI events that count on this machine, for --metrics or\n"
                   "UNITRACE_METRICS. Each is tried out, so run it on a compute node.",
};
