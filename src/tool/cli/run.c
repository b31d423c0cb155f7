/* unitrace run: sets the environment, then becomes the program. */
#include "base/bytes.h"
#include "base/files.h"
#include "base/modules.h"
#include "filter/rules.h"
#include "run/settings.h"
#include "tool/cli/command.h"

#include "tool/launch/program.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct words {
    int argc;
    char **argv;
};

static const struct ut_setting *setting_for(int key)
{
    const struct ut_setting *setting = ut_setting_table;

    while (key < UT_FIRST_KEY && setting->letter != key)
        setting++;
    return key < UT_FIRST_KEY ? setting : setting + (key - UT_FIRST_KEY);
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

static bool apply_flag(void *context, int key)
{
    static struct ut_settings unused;
    const struct words *words = context;
    const struct ut_setting *setting = setting_for(key);
    const char *value = value_of(setting, words->argc, words->argv);
    char label[32], problem[UT_MESSAGE_SIZE];

    snprintf(label, sizeof label, "--%s", setting->flag);
    if (ut_setting_parse(&unused, setting, label, value, problem))
        return setenv(setting->variable, value, 1) == 0;
    ut_say("%s", problem);
    return false;
}

static void refuse_setting(const char *problem)
{
    ut_say("%s", problem);
}

static bool has_sound_filter(const struct ut_settings *settings)
{
    char problem[UT_MESSAGE_SIZE];
    struct ut_rules rules;
    bool is_sound = !settings->filter[0] || ut_rules_read(&rules, settings->filter, problem);

    if (!is_sound)
        refuse_setting(problem);
    return is_sound;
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
    char expected[PATH_MAX] = UT_LIBRARY_FILE;

    if (ut_module_find(expected, UT_LIBRARY_FILE) && realpath(expected, library))
        return true;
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
#ifdef UT_SANITIZER_RUNTIME
    /* A sanitized library's runtime must come before the C library. */
    append_to("LD_PRELOAD", UT_SANITIZER_RUNTIME);
#endif
    if (strchr(library, ' ')) {
        ut_path_cut(library);
        append_to("LD_LIBRARY_PATH", library);
    }
    return true;
}

static void put_export(struct ut_strings *words, const char *variable)
{
    if (getenv(variable)) {
        UT_PUSH(words, "-x");
        UT_PUSH(words, variable);
    }
}

/* Open MPI passes only named variables to other hosts, and wants the names for each program. */
static void put_exports(struct ut_strings *words)
{
    put_export(words, "LD_PRELOAD");
    put_export(words, "LD_LIBRARY_PATH");
    put_export(words, "ASAN_OPTIONS");
    for (size_t i = 0; i < UT_SETTING_COUNT; i++)
        put_export(words, ut_setting_table[i].variable);
}

static int become(char **argv)
{
    struct ut_strings words = { 0 };
    char path[PATH_MAX];
    bool found = ut_program_find(argv[0], path);
    /* mpirun refuses -x beside a list of variables of the user's own. */
    bool exports =
        found && ut_program_is_open_mpi_launcher(path) && !getenv("OMPI_MCA_mca_base_env_list");

    if (found && ut_program_is_static(path))
        ut_say("warning: %s is linked statically, so it cannot be recorded", argv[0]);
    for (char **word = argv; *word; word++) {
        UT_PUSH(&words, *word);
        if (exports && word[1] && (word == argv || strcmp(*word, ":") == 0))
            put_exports(&words);
    }
    UT_PUSH(&words, NULL);
    if (!words.failed)
        execvp(argv[0], (char **)words.items);
    ut_say("cannot run %s: %s%s", argv[0], strerror(errno),
           errno == ENOENT && access(argv[0], X_OK) == 0 && !strchr(argv[0], '/')
               ? "; for the one in this directory, put ./ before its name"
               : "");
    UT_VECTOR_FREE(&words);
    return UT_EXIT_FAILED;
}

static int run(int argc, char **argv)
{
    static struct ut_settings settings;
    char library[PATH_MAX], program[PATH_MAX];
    int status = ut_command_read_flags(&ut_run_command, argc, argv, apply_flag,
                                       &(struct words){ argc, argv });

    if (status != UT_GO_ON)
        return status;
    if (optind == argc) {
        ut_say("run needs a program, as in 'unitrace run ./app'");
        return UT_EXIT_USAGE;
    }
    if (ut_settings_read(&settings, NULL, refuse_setting) > 0 || !has_sound_filter(&settings))
        return UT_EXIT_USAGE;
    if (!find_library(library) || !preload(library))
        return UT_EXIT_FAILED;
    make_paths_absolute(&settings);
    ut_path_format(program, "%ld/%s", (long)getpid(), basename(argv[optind]));
    setenv(UT_PROGRAM_VARIABLE, program, 1);
    return become(argv + optind);
}

const struct ut_command ut_run_command = {
    "run",
    run,
    "Run a program under the library, without relinking it.",
    "[FLAGS] PROGRAM [ARGUMENTS]",
    "Runs a program under the library, inside a launcher or around it:\n"
    "  mpirun -n 4 unitrace run ./app\n"
    "  unitrace run mpirun -n 4 ./app\n\n"
    "Each flag is also a variable, which a relinked program reads.",
    .takes_settings = true,
};
