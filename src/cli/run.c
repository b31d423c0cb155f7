/* unitrace run: sets the environment, then becomes the program. */
#include "base/bytes.h"
#include "base/files.h"
#include "cli/command.h"
#include "cli/program.h"
#include "cli/vendor.h"
#include "run/settings.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_SETTING = 256, GO_ON = -1 };

static void print_help(void)
{
    puts("Usage: unitrace run [FLAGS] PROGRAM [ARGUMENTS]\n\n"
         "Runs a program under the library, inside a launcher or around it:\n"
         "  mpirun -n 4 unitrace run ./app\n"
         "  unitrace run mpirun -n 4 ./app\n\n"
         "Each flag is also a variable, which a relinked program reads.");
    for (size_t i = 0; i < UT_SETTING_COUNT; i++) {
        const struct ut_setting *setting = &ut_setting_table[i];

        fputs("\n  ", stdout);
        if (setting->letter)
            printf("-%c, ", setting->letter);
        printf("--%s%s  (%s)\n      %s\n      ", setting->flag,
               setting->type == UT_SETTING_SWITCH ? "[=VALUE]"
               : setting->choices                 ? " VALUE"
                                                  : " DIRECTORY",
               setting->variable, setting->help);
        if (setting->choices)
            printf("Values: %s. ", setting->choices);
        printf("Default: %s.\n", setting->standard);
    }
}

static const struct ut_setting *setting_for(int option)
{
    for (int i = 0; i < UT_SETTING_COUNT; i++) {
        if (option == FIRST_SETTING + i || option == ut_setting_table[i].letter)
            return &ut_setting_table[i];
    }
    return NULL;
}

/* A switch may stand alone, or take the next word if that is a value and not the last word. */
static const char *value_of(const struct ut_setting *setting, int argc, char **argv)
{
    static struct ut_settings unused;
    char problem[UT_MESSAGE_SIZE];

    if (optarg)
        return optarg;
    if (optind + 1 < argc && ut_setting_parse(&unused, setting, "", argv[optind], problem))
        return argv[optind++];
    return "on";
}

static bool apply_flag(const struct ut_setting *setting, const char *value)
{
    static struct ut_settings unused;
    char label[32], problem[UT_MESSAGE_SIZE];

    snprintf(label, sizeof label, "--%s", setting->flag);
    if (ut_setting_parse(&unused, setting, label, value, problem))
        return setenv(setting->variable, value, 1) == 0;
    ut_say("%s", problem);
    return false;
}

static int read_flags(int argc, char **argv)
{
    struct option options[UT_SETTING_COUNT + 2] = { { "help", no_argument, NULL, 'h' } };
    char letters[2 * UT_SETTING_COUNT + 4] = "+:h";

    for (int i = 0; i < UT_SETTING_COUNT; i++) {
        const struct ut_setting *setting = &ut_setting_table[i];
        int value = setting->type == UT_SETTING_SWITCH ? optional_argument : required_argument;

        options[i + 1] = (struct option){ setting->flag, value, NULL, FIRST_SETTING + i };
        if (setting->letter)
            memcpy(letters + strlen(letters), (char[]){ setting->letter, ':' }, 2);
    }
    for (int option; (option = getopt_long(argc, argv, letters, options, NULL)) != -1;) {
        const struct ut_setting *setting = setting_for(option);

        if (option == 'h') {
            print_help();
            return UT_EXIT_DONE;
        }
        if (!setting)
            return ut_refuse_option(argv, option);
        if (!apply_flag(setting, value_of(setting, argc, argv)))
            return UT_EXIT_USAGE;
    }
    return GO_ON;
}

static void refuse_setting(const char *problem)
{
    ut_say("%s", problem);
}

/* A launcher or a script may start the program in another directory. */
static void make_paths_absolute(const struct ut_settings *settings)
{
    for (size_t i = 0; i < UT_SETTING_COUNT; i++) {
        const char *path = (const char *)settings + ut_setting_table[i].offset;
        struct ut_bytes value = { 0 };

        if (ut_setting_table[i].type != UT_SETTING_PATH || !*path)
            continue;
        for (; *path; path++)
            ut_bytes_printf(&value, *path == '%' ? "%%%c" : "%c", *path);
        /* The slash keeps a final space or quote from being trimmed. */
        ut_bytes_printf(&value, "/");
        setenv(ut_setting_table[i].variable, ut_bytes_text(&value), 1);
        ut_bytes_free(&value);
    }
}

static bool find_library(char library[PATH_MAX])
{
    char command[PATH_MAX] = "", expected[PATH_MAX] = "";

    if (realpath("/proc/self/exe", command)) {
        ut_path_cut(command);
        if (ut_path_format(expected, "%s/%s", command, UT_LIBRARY_FROM_COMMAND) &&
            realpath(expected, library))
            return true;
    }
    ut_say("cannot find the library at %s: %s", expected, strerror(errno));
    return false;
}

static void append_to(const char *variable, const char *entry)
{
    const char *before = getenv(variable);
    struct ut_bytes value = { 0 };

    ut_bytes_printf(&value, "%s%s%s", before ? before : "", before && *before ? ":" : "", entry);
    setenv(variable, ut_bytes_text(&value), 1);
    ut_bytes_free(&value);
}

/* The loader splits LD_PRELOAD at spaces and colons, but LD_LIBRARY_PATH only at colons. */
static bool preload(char library[PATH_MAX])
{
    const char *before = getenv("LD_PRELOAD");

    if (before && strstr(before, "libunitrace.so"))
        return true;
    if (strchr(library, ':')) {
        ut_say("cannot preload %s, since its path has a colon; move the installation", library);
        return false;
    }
    /* Or GCC's AddressSanitizer ends the program. We hand every call on, so it misses none. */
    append_to("ASAN_OPTIONS", "verify_asan_link_order=0");
    append_to("LD_PRELOAD", strchr(library, ' ') ? basename(library) : library);
    if (strchr(library, ' ')) {
        ut_path_cut(library);
        append_to("LD_LIBRARY_PATH", library);
    }
    return true;
}

static void put_word(struct ut_bytes *words, const char *word)
{
    ut_bytes_put(words, &word, sizeof word);
}

static void put_export(struct ut_bytes *words, const char *variable)
{
    if (getenv(variable)) {
        put_word(words, "-x");
        put_word(words, variable);
    }
}

/* Open MPI passes only named variables to other hosts, and wants the names for each program. */
static void put_exports(struct ut_bytes *words)
{
    put_export(words, "LD_PRELOAD");
    put_export(words, "LD_LIBRARY_PATH");
    put_export(words, "ASAN_OPTIONS");
    for (size_t i = 0; i < UT_SETTING_COUNT; i++)
        put_export(words, ut_setting_table[i].variable);
}

static int become(char **argv)
{
    struct ut_bytes words = { 0 };
    char path[PATH_MAX];
    bool found = ut_program_find(argv[0], path);
    /* mpirun refuses -x beside a list of variables of the user's own. */
    bool exports =
        found && ut_program_is_open_mpi_launcher(path) && !getenv("OMPI_MCA_mca_base_env_list");

    if (found && ut_program_is_static(path))
        ut_say("warning: %s is linked statically, so it cannot be recorded", argv[0]);
    for (char **word = argv; *word; word++) {
        put_word(&words, *word);
        if (exports && word[1] && (word == argv || strcmp(*word, ":") == 0))
            put_exports(&words);
    }
    put_word(&words, NULL);
    if (!words.failed)
        execvp(argv[0], UT_ITEMS(words, char *));
    ut_say("cannot run %s: %s%s", argv[0], strerror(errno),
           errno == ENOENT && access(argv[0], X_OK) == 0 && !strchr(argv[0], '/')
               ? "; for the one in this directory, put ./ before its name"
               : "");
    ut_bytes_free(&words);
    return UT_EXIT_FAILED;
}

int ut_command_run(int argc, char **argv)
{
    static struct ut_settings settings;
    char library[PATH_MAX], program[PATH_MAX];
    int status = read_flags(argc, argv);

    if (status != GO_ON)
        return status;
    if (optind == argc) {
        ut_say("run needs a program, as in 'unitrace run ./app'");
        return UT_EXIT_USAGE;
    }
    if (ut_settings_read(&settings, refuse_setting) > 0)
        return UT_EXIT_USAGE;
    if (!find_library(library) || !ut_vendor_suits(argv + optind, library) || !preload(library))
        return UT_EXIT_FAILED;
    make_paths_absolute(&settings);
    ut_path_format(program, "%ld/%s", (long)getpid(), basename(argv[optind]));
    setenv(UT_PROGRAM_VARIABLE, program, 1);
    return become(argv + optind);
}
