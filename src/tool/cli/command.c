#include "tool/cli/command.h"

#include "base/must.h"
#include "base/text.h"
#include "run/settings.h"

#include <getopt.h>

void ut_command_list_flags(const struct ut_command *command, struct ut_flags *flags)
{
    for (const struct ut_flag *flag = command->flags; flag && flag->name; flag++)
        *UT_APPEND(flags) = *flag;
    for (int i = 0; command->takes_settings && i < UT_SETTING_COUNT; i++) {
        const struct ut_setting *setting = &ut_setting_table[i];

        *UT_APPEND(flags) = (struct ut_flag){
            setting->flag,        setting->letter ? setting->letter : UT_FIRST_KEY + i,
            setting->placeholder, setting->help,
            setting->choices,     setting->type == UT_SETTING_SWITCH,
            setting->variable,    setting->standard
        };
    }
    *UT_APPEND(flags) = (struct ut_flag){ "help", 'h', .help = "Show this help." };
}

static int refuse(char **argv, int key)
{
    const char letter[] = { '-', (char)optopt, '\0' };

    if (key == ':')
        ut_say("%s needs a value", argv[optind - 1]);
    else
        ut_say("'%s' is not a flag of 'unitrace %s'; --help lists them",
               optopt > 0 && optopt < 128 ? letter : argv[optind - 1], argv[0]);
    return UT_EXIT_USAGE;
}

static int help(const struct ut_command *command)
{
    ut_help_write_text(command, stdout);
    return fflush(stdout) == 0 ? UT_EXIT_DONE : UT_EXIT_FAILED;
}

int ut_command_read_flags(const struct ut_command *command, int argc, char **argv,
                          bool (*apply)(void *context, int key), void *context)
{
    struct ut_flags flags = { 0 };
    struct UT_VECTOR(struct option) options = { 0 };
    struct ut_bytes letters = { 0 };
    int status = UT_GO_ON, key;

    ut_command_list_flags(command, &flags);
    ut_bytes_printf(&letters, command->takes_settings ? "+:" : ":");
    UT_FOR_EACH(flag, flags) {
        int takes = !flag->value        ? no_argument
                    : flag->is_optional ? optional_argument
                                        : required_argument;

        *UT_APPEND(&options) = (struct option){ flag->name, takes, NULL, flag->key };
        if (flag->key < UT_FIRST_KEY)
            ut_bytes_printf(&letters, "%c%s", flag->key, flag->value ? ":" : "");
    }
    UT_APPEND(&options);
    while (status == UT_GO_ON &&
           (key = getopt_long(argc, argv, ut_bytes_text(&letters), options.items, NULL)) != -1) {
        if (key == 'h')
            status = help(command);
        else if (key == '?' || key == ':')
            status = refuse(argv, key);
        else if (!apply(context, key))
            status = UT_EXIT_USAGE;
    }
    UT_VECTOR_FREE(&flags);
    UT_VECTOR_FREE(&options);
    ut_bytes_free(&letters);
    return status;
}

bool ut_flag_keep(void *value, UT_UNUSED int key)
{
    *(const char **)value = optarg;
    return true;
}

bool ut_command_take_run(int argc, char **argv, const char **run)
{
    if (argc - optind > 1)
        ut_say("%s takes one run, not %d", argv[0], argc - optind);
    *run = argv[optind];
    return argc - optind <= 1;
}

bool ut_flag_number(const char *flag, const char *text, uint32_t *number)
{
    char *end;
    long long value = strtoll(text, &end, 10);

    if (end != text && end[strspn(end, " \t\r\n")] == '\0' && value >= 0 && value < UINT32_MAX) {
        *number = (uint32_t)value;
        return true;
    }
    ut_say("%s needs one number, from 0, not '%s'", flag, text);
    return false;
}

int ut_flag_choice(const struct ut_flag *flag, const char *text)
{
    int place = ut_setting_find_choice(flag->choices, text);

    if (place < 0)
        ut_say("--%s cannot be '%s' (valid: %s)", flag->name, text, flag->choices);
    return place;
}
