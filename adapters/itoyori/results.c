#include "results.h"

#include "unitrace_itoyori/library.h"
#include "unitrace_tools.h"

#include <stdlib.h>
#include <string.h>

enum { CLOCK_TRIES = 5 };

/* The quickest try is the one that was least disturbed. */
uint64_t ityr_clock_offset(uint64_t (*clock)(void))
{
    uint64_t offset = 0, quickest = UINT64_MAX;

    for (int i = 0; i < CLOCK_TRIES; i++) {
        uint64_t before = unitrace_now_ns(), theirs = clock(), took = unitrace_now_ns() - before;

        if (took < quickest) {
            quickest = took;
            offset = before + took / 2 - theirs;
        }
    }
    return offset;
}

uint32_t unitrace_ityr_region(const char *name)
{
    return unitrace_region_define(name, NULL, 0);
}

void ityr_add(bool is_phase, uint32_t region, uint32_t detail, uint64_t begin_ns, uint64_t end_ns)
{
    if (region && is_phase)
        unitrace_phase_add(region, begin_ns, end_ns);
    else if (region)
        unitrace_interval_add(region, detail, begin_ns, end_ns);
}

static bool read_number(char **cursor, uint64_t *number)
{
    char *end;

    *number = strtoull(*cursor, &end, 10);
    if (end == *cursor || *end != ',')
        return false;
    *cursor = end + 1;
    return true;
}

/* The name ends at the first field like ",key=", so it may hold other commas. */
static char *end_of_name(char *name)
{
    char *end = strchrnul(name, ',');

    while (*end && end[1 + strcspn(end + 1, ",= ")] != '=')
        end = strchrnul(end + 1, ',');
    return end;
}

static uint32_t target_in(const char *fields)
{
    static const char key[] = ",target=";
    const char *field = strstr(fields, key);
    char name[32];

    if (!field)
        return 0;
    snprintf(name, sizeof name, "target %ld", strtol(field + strlen(key), NULL, 10));
    return unitrace_ityr_region(name);
}

static bool add_line(bool is_phase, uint64_t clock_offset, char *line)
{
    uint64_t rank, begin, end;

    if (!read_number(&line, &rank) || !read_number(&line, &begin) || !read_number(&line, &rank) ||
        !read_number(&line, &end))
        return false;

    char *fields = end_of_name(line), first = *fields;
    uint32_t target = target_in(fields);

    *fields = '\0';
    ityr_add(is_phase, unitrace_ityr_region(line), target, begin + clock_offset,
             end + clock_offset);
    *fields = first;
    return true;
}

void ityr_add_lines(bool is_phase, uint64_t clock_offset, char *text, size_t length)
{
    const char *limit = text + length;
    bool is_understood = true;

    for (char *end; (end = memchr(text, '\n', (size_t)(limit - text))); text = end + 1) {
        *end = '\0';
        is_understood &= add_line(is_phase, clock_offset, text);
        *end = '\n';
    }
    if (!is_understood || text != limit)
        unitrace_ityr_warn("a trace_decoder printed something other than a line of "
                           "'rank,begin,rank,end,name'; that interval is not in the results");
}

void unitrace_ityr_warn(const char *text)
{
    char message[256];

    snprintf(message, sizeof message, "Itoyori: %s", text);
    unitrace_warn(message);
}
