#include "base/say.h"
#include "cli/command.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *help;
} commands[] = {
    { "run", ut_command_run, "Run a program under the library, without relinking it." },
    { "report", ut_command_report, "Show where the time of a run went." },
};

static void print_usage(FILE *stream)
{
    fputs("Usage: unitrace COMMAND [ARGUMENTS]\n\n"
          "Traces and profiles MPI and threaded programs.\n\n",
          stream);
    for (size_t i = 0; i < UT_COUNT_OF(commands); i++)
        fprintf(stream, "  %-8s %s\n", commands[i].name, commands[i].help);
    fputs(
        "\n'unitrace COMMAND --help' lists a command's flags; 'unitrace --version' the release.\n",
        stream);
}

int ut_refuse_option(char **argv, int option)
{
    const char letter[] = { '-', (char)optopt, '\0' };

    if (option == ':')
        ut_say("%s needs a value", argv[optind - 1]);
    else
        ut_say("'%s' is not a flag of 'unitrace %s'; --help lists them",
               optopt > 0 && optopt < 128 ? letter : argv[optind - 1], argv[0]);
    return UT_EXIT_USAGE;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return UT_EXIT_USAGE;
    }
    for (size_t i = 0; i < UT_COUNT_OF(commands); i++) {
        if (strcmp(argv[1], commands[i].name) == 0)
            return commands[i].run(argc - 1, argv + 1);
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("unitrace " UT_VERSION);
        return UT_EXIT_DONE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
        strcmp(argv[1], "help") == 0) {
        print_usage(stdout);
        return UT_EXIT_DONE;
    }
    ut_say("'%s' is not a command; 'unitrace --help' lists them", argv[1]);
    return UT_EXIT_USAGE;
}
