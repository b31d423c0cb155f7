/* An environment, with a NUL after each variable. Each value is also tried for every setting. */
#include "support.h"

#include "base/bytes.h"
#include "run/settings.h"

#include <string.h>
#include <unistd.h>

static struct ut_settings settings;

static void complain(const char *problem)
{
    REQUIRE(*problem && strlen(problem) < UT_MESSAGE_SIZE);
}

static void try_as_flags(const char *value)
{
    char problem[UT_MESSAGE_SIZE];

    for (size_t i = 0; i < UT_SETTING_COUNT; i++) {
        if (!ut_setting_parse(&settings, &ut_setting_table[i], "--flag", value, problem))
            complain(problem);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct UT_VECTOR(char *) variables = { 0 };
    char **own = environ;

    for (size_t at = 0; at < size; at += strnlen((const char *)data + at, size - at) + 1) {
        char *variable = strndup((const char *)data + at, size - at);

        REQUIRE(UT_PUSH(&variables, variable));
    }
    REQUIRE(UT_EXTEND(&variables, 1));
    environ = variables.items;
    ut_settings_read(&settings, NULL, complain);
    environ = own;
    /* No sanitizer sees an overrun from one member into the next. */
    REQUIRE(strlen(settings.metrics) < PATH_MAX && strlen(settings.output) < PATH_MAX &&
            strlen(settings.spool) < PATH_MAX && strlen(settings.filter) < PATH_MAX);
    for (char **variable = variables.items; *variable; variable++) {
        if (strchr(*variable, '='))
            try_as_flags(strchr(*variable, '=') + 1);
        free(*variable);
    }
    UT_VECTOR_FREE(&variables);
    return 0;
}
