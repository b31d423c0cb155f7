#include "core/warn.h"

#include "base/descriptors.h"
#include "base/guest.h"
#include "base/say.h"
#include "core/definitions.h"
#include "spool/writer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_WARNINGS = 50 };

bool ut_speaks_for_job;

static atomic_int distinct_warnings;

static void format_and_store(enum ut_loudness loudness, const char *format, va_list arguments)
{
    struct ut_definition_key key = { .kind = UT_KIND_WARNING, .warning.loudness = loudness };
    char text[UT_MESSAGE_SIZE] = "there are more warnings than can be shown";
    struct ut_guest guest;

    ut_guest_begin(&guest);
    if (distinct_warnings < MAX_WARNINGS)
        vsnprintf(text, sizeof text, format, arguments);

    struct ut_definition *warning = ut_spool_header ? ut_define(key, text, strlen(text)) : NULL;

    ut_guest_end(&guest);
    if (warning && atomic_exchange(&warning->warned, true))
        return;
    if (++distinct_warnings <= MAX_WARNINGS + 1 && loudness == UT_WARNING_PRINTED &&
        ut_speaks_for_job && !ut_descriptors_are_private) {
        ut_say("warning: %s", text);
        if (warning)
            ut_definition_set_bytes(warning, "printed", strlen("printed"));
    }
}

void ut_warn(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    format_and_store(UT_WARNING_PRINTED, format, arguments);
    va_end(arguments);
}

void ut_note(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    format_and_store(UT_WARNING_NOTED, format, arguments);
    va_end(arguments);
}
