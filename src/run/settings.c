#include "run/settings.h"

#include "base/files.h"
#include "run/launcher.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIELD(name) offsetof(struct ut_settings, name)
#define PREFIX "UNITRACE_"
#define SPACES " \t\r\n"

const struct ut_setting ut_setting_table[UT_SETTING_COUNT] = {
    { PREFIX "MODE", "mode", 0, UT_SETTING_CHOICE, FIELD(mode), "trace, profile, off", "trace",
      "Write an archive and a profile, only a profile, or nothing." },
    { PREFIX "OUTPUT", "output", 'o', UT_SETTING_PATH, FIELD(output), NULL,
      "unitrace-PROGRAM-DATE-TIME", "The run's directory; %j is the batch job's id." },
    { PREFIX "THROTTLE", "throttle", 0, UT_SETTING_SWITCH, FIELD(throttle), "on, off", "on",
      "Keep very frequent empty polls and uncontended locks out of the trace." },
    { PREFIX "WRAP", "wrap", 0, UT_SETTING_LIST, FIELD(wrap), "mpi, pthread", "mpi,pthread",
      "The calls to record, separated by commas, or none." },
    { PREFIX "CLOCK", "clock", 0, UT_SETTING_CHOICE, FIELD(clock), "auto, tsc, monotonic", "auto",
      "The source of time stamps; auto takes tsc where it is reliable." },
    { PREFIX "SPOOL", "spool", 0, UT_SETTING_PATH, FIELD(spool), NULL, "inside the run's directory",
      "Where events are kept while the program runs." },
    { PREFIX "QUIET", "quiet", 0, UT_SETTING_SWITCH, FIELD(quiet), "0, 1", "0",
      "Print only warnings, not the opening and closing lines." },
};

struct word {
    const char *text;
    size_t length;
};

static struct word trim(const char *text, size_t length)
{
    for (; length > 0 && strchr(SPACES, *text); length--)
        text++;
    while (length > 0 && strchr(SPACES, text[length - 1]))
        length--;
    /* Files of variables, unlike a shell, leave the quotes in the value. */
    if (length >= 2 && strchr("\"'", *text) && text[length - 1] == *text)
        return (struct word){ text + 1, length - 2 };
    return (struct word){ text, length };
}

/* Not tolower(): the program's locale must not matter. */
static int lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static int find_choice(const char *choices, struct word word)
{
    for (int index = 0; *choices; index++) {
        size_t length = strcspn(choices, ",");
        size_t same = 0;

        while (same < length && same < word.length && lower(word.text[same]) == choices[same])
            same++;
        if (same == length && same == word.length)
            return index;
        choices += length + strspn(choices + length, ", ");
    }
    return -1;
}

static int parse_list(const char *choices, struct word list)
{
    int bits = 0;

    if (find_choice("none", list) == 0)
        return 0;
    for (size_t at = 0; at < list.length;) {
        size_t length = UT_MIN(strcspn(list.text + at, "," SPACES), list.length - at);

        if (length > 0) {
            int index = find_choice(choices, (struct word){ list.text + at, length });

            if (index < 0)
                return -1;
            bits |= 1 << index;
        }
        at += length + 1;
    }
    return bits ? bits : -1;
}

static int parse_number(const struct ut_setting *setting, struct word word)
{
    if (setting->type == UT_SETTING_CHOICE)
        return find_choice(setting->choices, word);
    if (setting->type == UT_SETTING_LIST)
        return parse_list(setting->choices, word);

    int index = find_choice("0, 1, off, on, no, yes, false, true", word);

    return index < 0 ? -1 : index % 2;
}

static bool append(char path[PATH_MAX], const char *text, size_t length)
{
    size_t used = strlen(path);

    errno = ENAMETOOLONG;
    if (length >= PATH_MAX - used)
        return false;
    memcpy(path + used, text, length);
    path[used + length] = '\0';
    return true;
}

static bool start_path(char path[PATH_MAX], struct word *word)
{
    const char *home = getenv("HOME");

    path[0] = '\0';
    if (word->text[0] == '/')
        return true;
    /* The shell leaves the tilde of --output=~/run alone. */
    if (word->length >= 2 && strncmp(word->text, "~/", 2) == 0 && home && *home == '/') {
        *word = (struct word){ word->text + 1, word->length - 1 };
        return append(path, home, strlen(home));
    }
    return getcwd(path, PATH_MAX) && append(path, "/", 1);
}

/* Made absolute at once, since the program may change its directory. */
static bool parse_path(char path[PATH_MAX], struct word word)
{
    const char *job = ut_launcher_job_id() ? ut_launcher_job_id() : "nojob";
    bool fits = start_path(path, &word);

    for (size_t i = 0; fits && i < word.length; i++) {
        char next = (char)(word.text[i] == '%' && i + 1 < word.length ? word.text[i + 1] : 0);

        fits = next == 'j' ? append(path, job, strlen(job)) : append(path, word.text + i, 1);
        i += next == 'j' || next == '%';
    }
    if (fits)
        ut_path_tidy(path);
    else
        path[0] = '\0';
    return fits;
}

bool ut_setting_parse(struct ut_settings *settings, const struct ut_setting *setting,
                      const char *label, const char *text, char problem[UT_MESSAGE_SIZE])
{
    struct word word = trim(text, strlen(text));
    void *field = (char *)settings + setting->offset;

    if (word.length == 0)
        return true;
    if (setting->type == UT_SETTING_PATH) {
        if (parse_path(field, word))
            return true;
        snprintf(problem, UT_MESSAGE_SIZE, "%s is not a usable path: %s", label,
                 ut_error_text(errno));
        return false;
    }

    int number = parse_number(setting, word);

    if (number >= 0)
        *(unsigned *)field = (unsigned)number;
    else
        snprintf(problem, UT_MESSAGE_SIZE, "%s cannot be '%.*s' (valid: %s%s)", label,
                 (int)UT_MIN(word.length, 100), word.text, setting->choices,
                 setting->type == UT_SETTING_LIST ? ", separated by commas; or none" : "");
    return number >= 0;
}

static bool is_named(struct word name, const char *variable)
{
    return strlen(variable) == name.length && strncmp(variable, name.text, name.length) == 0;
}

/* Intel's GPU tracer has our name. Its variables have lower-case letters, but for these two. */
static bool is_misspelt(struct word name)
{
    if (strncmp(name.text, PREFIX, strlen(PREFIX)) != 0 || is_named(name, PREFIX "VERSION") ||
        is_named(name, PREFIX "LD_PRELOAD_OLD") ||
        strcspn(name.text, "abcdefghijklmnopqrstuvwxyz") < name.length)
        return false;
    for (size_t i = 0; i < UT_SETTING_COUNT; i++) {
        if (is_named(name, ut_setting_table[i].variable))
            return false;
    }
    return true;
}

static void describe_misspelt(struct word name, char problem[UT_MESSAGE_SIZE])
{
    int used = snprintf(problem, UT_MESSAGE_SIZE,
                        "%.*s is not a setting (valid:", (int)UT_MIN(name.length, 100), name.text);

    for (size_t i = 0; i < UT_SETTING_COUNT; i++)
        used += snprintf(problem + used, UT_MESSAGE_SIZE - (size_t)used, " %s%c",
                         ut_setting_table[i].variable, i + 1 < UT_SETTING_COUNT ? ',' : ')');
}

int ut_settings_read(struct ut_settings *settings, void (*complain)(const char *problem))
{
    char problem[UT_MESSAGE_SIZE];
    int problems = 0;

    memset(settings, 0, sizeof *settings);
    for (size_t i = 0; i < UT_SETTING_COUNT; i++) {
        const struct ut_setting *setting = &ut_setting_table[i];
        const char *text = getenv(setting->variable);

        if (setting->type != UT_SETTING_PATH)
            ut_setting_parse(settings, setting, setting->variable, setting->standard, problem);
        if (text && !ut_setting_parse(settings, setting, setting->variable, text, problem)) {
            problems++;
            if (complain)
                complain(problem);
        }
    }
    for (char **entry = environ; entry && *entry; entry++) {
        struct word name = { *entry, strcspn(*entry, "=") };

        if (is_misspelt(name)) {
            problems++;
            describe_misspelt(name, problem);
            if (complain)
                complain(problem);
        }
    }
    return problems;
}
