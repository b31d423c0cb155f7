/* The commands of `unitrace`. One table for each drives its parsing, its help, its man page and the
 * shell's completion. */
#ifndef UT_COMMAND_H
#define UT_COMMAND_H

#include "base/bytes.h"

#include <stdio.h>

enum { UT_EXIT_DONE, UT_EXIT_FAILED, UT_EXIT_USAGE, UT_GO_ON = -1 };

/* A flag's key is its letter, or else a number from here on. */
enum { UT_FIRST_KEY = 256 };

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order of a line of help */
struct ut_flag {
    const char *name;
    int key;
    const char *value; /* its placeholder, or NULL */
    const char *help;
    const char *choices;             /* separated by ", "; or NULL */
    bool is_optional;                /* its value may be left out */
    const char *variable, *standard; /* of a setting */
};

struct ut_flags UT_VECTOR(struct ut_flag);

/* What a command's first word may be. */
struct ut_word {
    const char *name, *help;
};

struct ut_command {
    const char *name;
    int (*run)(int argc, char **argv); /* with its own name as argv[0]; gives the exit status */
    const char *summary, *usage;
    const char *description;     /* lines that start with a blank stay as they are */
    const struct ut_flag *flags; /* until one without a name; or NULL */
    const struct ut_word *words; /* likewise */
    bool takes_settings;         /* as flags, with keys in their order, before a program's own */
};

extern const struct ut_command ut_run_command, ut_report_command, ut_view_command, ut_diff_command,
    ut_scaling_command, ut_status_command, ut_recover_command, ut_import_command, ut_export_command,
    ut_counters_command, ut_add_mpi_command, ut_help_command;

/* Until a NULL. */
extern const struct ut_command *const ut_commands[];

#define UT_PURPOSE "Traces and profiles MPI and threaded programs."
#define UT_JOB_FLAG(key)                                                                           \
    {                                                                                              \
        "job", key, "ID", .help = "The newest run of this batch job."                              \
    }

/* Says so if there is none. */
const struct ut_command *ut_command_named(const char *name);

/* Appends its own flags, those of the settings, and --help. */
void ut_command_list_flags(const struct ut_command *command, struct ut_flags *flags);

/* Calls `apply` for each flag, with its value in optarg, and leaves optind at the operands. Gives
 * UT_GO_ON, or the exit status after --help or a mistake. `apply` says why it returns false. */
int ut_command_read_flags(const struct ut_command *command, int argc, char **argv,
                          bool (*apply)(void *context, int key), void *context);

/* An `apply` for a command with one flag, whose value it stores. */
bool ut_flag_keep(void *value, int key);

/* These say what is wrong. The first reads the one operand that names a run, which may be missing.
 */
bool ut_command_take_run(int argc, char **argv, const char **run);
bool ut_flag_number(const char *flag, const char *text, uint32_t *number);

/* The place of the text among the flag's choices, in any case; or -1. */
int ut_flag_choice(const struct ut_flag *flag, const char *text);

/* The first appends how the flag is typed, and the second its help, values and default. */
void ut_flag_spell(const struct ut_flag *flag, struct ut_bytes *text);
void ut_flag_describe(const struct ut_flag *flag, struct ut_bytes *text);

void ut_help_write_overview(FILE *stream);
void ut_help_write_text(const struct ut_command *command, FILE *stream);
/* Without a command, the overview. */
void ut_help_write_man(const struct ut_command *command, FILE *stream);
void ut_help_write_bash(FILE *stream);

#endif
