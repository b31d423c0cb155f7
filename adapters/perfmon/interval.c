#include "interval.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Files of variables, unlike a shell, leave the quotes in the value. */
#define PADDING " \t\r\n\"'"

/* The shortest is the original's, and the longest the most that UNITRACE_MONITOR takes. */
#define SHORTEST_NS UINT64_C(9999000)
#define LONGEST_NS (999999999 * UT_PERFMON_NS_PER_S)

struct decimal {
    uint64_t digits;
    long exponent;
};

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool is_blank(const char *text)
{
    return text[strspn(text, PADDING)] == '\0';
}

/* Whether the text is one of the words, which have a blank after each. */
static bool is_one_of(const char *text, const char *words)
{
    text += strspn(text, PADDING);

    size_t length = strcspn(text, PADDING);

    if (!is_blank(text + length))
        return false;
    for (; *words; words = strchr(words, ' ') + 1) {
        if (strcspn(words, " ") == length && strncasecmp(text, words, length) == 0)
            return true;
    }
    return false;
}

/* A Fortran programmer may write 1d-1. */
static const char *read_exponent(const char *at, struct decimal *number)
{
    enum { BEYOND_ALL_LIMITS = 1000000 };
    long exponent = 0;

    if (!*at || !strchr("eEdD", *at))
        return at;

    const char *digit = at + 1 + (at[1] == '+' || at[1] == '-');

    if (!is_digit(*digit))
        return at;
    for (; is_digit(*digit); digit++)
        exponent = exponent < BEYOND_ALL_LIMITS ? 10 * exponent + (*digit - '0') : exponent;
    number->exponent += at[1] == '-' ? -exponent : exponent;
    return digit;
}

/* Takes a comma for a point. Gives the rest of the text, or NULL if there is no number. */
static const char *read_decimal(const char *at, struct decimal *number)
{
    bool has_digit = false, in_fraction = false;

    for (; is_digit(*at) || (!in_fraction && (*at == '.' || *at == ',')); at++) {
        if (!is_digit(*at)) {
            in_fraction = true;
            continue;
        }
        has_digit = true;
        if (number->digits < UINT64_MAX / 1000) {
            number->digits = 10 * number->digits + (uint64_t)(*at - '0');
            number->exponent -= in_fraction;
        } else {
            number->exponent += !in_fraction;
        }
    }
    return has_digit ? read_exponent(at, number) : NULL;
}

static uint64_t as_nanoseconds(struct decimal seconds)
{
    uint64_t value = seconds.digits;

    for (long power = seconds.exponent + 9; power != 0 && value > 0; power += power < 0 ? 1 : -1) {
        if (power > 0 && value > LONGEST_NS)
            break;
        value = power < 0 ? value / 10 : value * 10;
    }
    return value < LONGEST_NS ? value : LONGEST_NS;
}

struct ut_perfmon_interval ut_perfmon_interval(void)
{
    struct ut_perfmon_interval interval = { .text = getenv("PERFMON_INTERVAL") };
    struct decimal seconds = { 0 };

    if (!interval.text || is_blank(interval.text) || is_one_of(interval.text, "off no none "))
        return interval;

    const char *start = interval.text + strspn(interval.text, PADDING);
    const char *unit = read_decimal(start + (*start == '+' || *start == '-'), &seconds);

    if (!unit) {
        interval.problem = "is not a number of seconds, such as 2 or 0.5; no samples are taken";
        return interval;
    }
    if (seconds.digits == 0)
        return interval;
    if (is_one_of(unit, "ms "))
        seconds.exponent -= 3;
    else if (is_one_of(unit, "min "))
        seconds = (struct decimal){ 6 * seconds.digits, seconds.exponent + 1 };
    else if (!is_blank(unit) && !is_one_of(unit, "s sec second seconds "))
        interval.problem = "has no known unit (s, ms or min); its number is taken as seconds";
    interval.ns = as_nanoseconds(seconds);
    if (*start == '-' || interval.ns < SHORTEST_NS) {
        interval.ns = 0;
        interval.problem = "is less than 0.01 seconds; no samples are taken";
    }
    return interval;
}
