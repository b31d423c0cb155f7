/* The commands and flags as a completion for bash. What it does not know is taken for a file. */
#include "base/must.h"
#include "tool/cli/command.h"

static void put_choices(const struct ut_command *command, const struct ut_flag *flag, FILE *stream)
{
    fprintf(stream, "    \"%s --%s\") words=\"", command->name, flag->name);
    for (const char *at = flag->choices; *at; at++) {
        if (*at != ',')
            fputc(*at, stream);
    }
    fputs("\" ;;\n", stream);
}

static void put_cases(const struct ut_command *command, FILE *stream)
{
    struct ut_flags flags = { 0 };

    ut_command_list_flags(command, &flags);
    fprintf(stream, "    \"%s -\") words=\"", command->name);
    UT_FOR_EACH(flag, flags)
        fprintf(stream, " --%s", flag->name);
    fputs("\" ;;\n", stream);
    UT_FOR_EACH(flag, flags) {
        if (flag->choices)
            put_choices(command, flag, stream);
    }
    if (command->words) {
        fprintf(stream, "    \"%s %s\") words=\"", command->name, command->name);
        for (const struct ut_word *word = command->words; word->name; word++)
            fprintf(stream, " %s", word->name);
        fputs("\" ;;\n", stream);
    }
    UT_VECTOR_FREE(&flags);
}

void ut_help_write_bash(FILE *stream)
{
    fputs("# shellcheck shell=bash\n"
          "_unitrace() {\n"
          "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words=\n"
          "    [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}\n"
          "    [[ $word != = ]] || word=\n"
          "    [[ $word != -* ]] || before=-\n"
          "    ((COMP_CWORD > 1)) || before=first\n"
          "    case \"${COMP_WORDS[1]} $before\" in\n"
          "    *\" first\" | \"help help\") words=\"",
          stream);
    for (const struct ut_command *const *command = ut_commands; *command; command++)
        fprintf(stream, " %s", (*command)->name);
    fputs("\" ;;\n", stream);
    for (const struct ut_command *const *command = ut_commands; *command; command++)
        put_cases(*command, stream);
    fputs("    esac\n"
          "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
          "}\n"
          "complete -o default -F _unitrace unitrace\n",
          stream);
}
