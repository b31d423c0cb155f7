#include "tool/cli/window.h"

#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#define SPACES " \t\r\n"

bool ut_flag_time(const char *flag, const char *text, int64_t *ns)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = { { "", 1e9 }, { "s", 1e9 },    { "ms", 1e6 },   { "us", 1e3 },
                  { "ns", 1 }, { "min", 6e10 }, { "h", 3.6e12 }, { "d", 8.64e13 } };
    char *end;
    double value = strtod(text, &end);
    const char *unit = end + strspn(end, SPACES);
    size_t length = strcspn(unit, SPACES);
    bool is_number = end != text && !isnan(value) && !unit[length + strspn(unit + length, SPACES)];

    for (size_t i = 0; is_number && i < UT_COUNT_OF(units); i++) {
        if (strlen(units[i].name) == length && strncasecmp(unit, units[i].name, length) == 0) {
            *ns = llround(fmax(fmin(value * units[i].ns, 0x1p62), -0x1p62));
            *ns = *ns == 0 && signbit(value) ? INT64_MAX : *ns;
            return true;
        }
    }
    ut_say("%s needs a time from the run's start, such as 1.5 or 250ms, or from its end, such as "
           "-10, not '%s'",
           flag, text);
    return false;
}

bool ut_range_is_sound(struct ut_wanted_range range)
{
    bool is_sound = range.from_ns < range.to_ns || (range.from_ns < 0) != (range.to_ns < 0);

    if (!is_sound)
        ut_say("%s", range.to_ns == 0 ? "--to is the start of the run, which leaves no time"
                     : range.from_ns == INT64_MAX
                         ? "--from is the end of the run, which leaves no time"
                         : "--from must be before --to");
    return is_sound;
}

static bool take_rank(const char **text, uint32_t *rank)
{
    char *end;

    *text += strspn(*text, SPACES);
    if (!isdigit((unsigned char)**text))
        return false;

    unsigned long number = strtoul(*text, &end, 10);

    *rank = (uint32_t)UT_MIN(number, UINT32_MAX);
    *text = end + strspn(end, SPACES);
    return true;
}

bool ut_flag_ranks(const char *text, struct ut_extract *extract)
{
    struct ut_rank_range range;

    for (const char *at = text; take_rank(&at, &range.first); at += *at == ',') {
        range.last = range.first;
        if (*at == '-' && (at++, !take_rank(&at, &range.last) || range.last < range.first))
            break;
        *UT_APPEND(&extract->ranks) = range;
        if (!*at)
            return true;
    }
    ut_say("--ranks needs a list such as 0-3,8, not '%s'", text);
    return false;
}
