#include "tool/import/tau/edf.h"

#include "base/files.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_FILE = 1 << 30, SEND_TAG = -7, RECEIVE_TAG = -8 };

static const char blanks[] = " \t";

struct parser {
    struct ut_edf *edf;
    long long promised; /* by the first line; or -1 */
    bool is_static;     /* pC++'s table, whose names have no quotes */
    bool has_last;      /* the event with which TAU ends the file */
    size_t line, definitions, bad_lines, first_bad_line;
    const char *first_cause;
};

static char *trimmed(char *text)
{
    size_t length = strlen(text += strspn(text, blanks));

    while (length > 0 && strchr(blanks, text[length - 1]))
        text[--length] = '\0';
    return text;
}

/* Cuts the last word off the text, which is trimmed. */
static char *take_last_word(char **text)
{
    char *end = *text + strlen(*text), *word = end;

    while (word > *text && !strchr(blanks, word[-1]))
        word--;
    if (word == *text) {
        *text = end;
    } else {
        word[-1] = '\0';
        *text = trimmed(*text);
    }
    return word;
}

static bool read_number(const char *word, long long *number)
{
    char *end;

    errno = 0;
    *number = strtoll(word, &end, 10);
    return end != word && *end == '\0' && errno == 0;
}

static bool is(const char *text, const char *word)
{
    return strcasecmp(text, word) == 0;
}

/* Merging renumbers every event, so the numbers say nothing. */
static bool classify(struct ut_edf_event *event, const char *kind, long long tag)
{
    const char *name = event->name;

    if (is(kind, "EntryExit"))
        event->kind =
            is(event->group, "TRACER") && is(name, "FLUSH") ? UT_EDF_BOOKKEEPING : UT_EDF_TIMER;
    else if (is(kind, "TriggerValue"))
        event->kind = is(name, ".TAU <unknown event>") ? UT_EDF_UNKNOWN
                      : is(name, "TauTraceClockOffsetStart") || is(name, "TauTraceClockOffsetEnd")
                          ? UT_EDF_BOOKKEEPING
                      : tag == 1 ? UT_EDF_GROWING
                                 : UT_EDF_SAMPLE;
    else if (is(kind, "par"))
        event->kind = tag == SEND_TAG      ? UT_EDF_SEND
                      : tag == RECEIVE_TAG ? UT_EDF_RECEIVE
                                           : UT_EDF_UNKNOWN;
    else if (is(kind, "none"))
        event->kind = is(name, "WALL_CLOCK")    ? UT_EDF_WALL_CLOCK
                      : is(name, "FLUSH_CLOSE") ? UT_EDF_CLOSE
                      : is(name, "CONT_EVENT")  ? UT_EDF_CONTINUATION
                                                : UT_EDF_BOOKKEEPING;
    else
        return false;
    return true;
}

static const struct ut_edf_event *event_at(const struct ut_edf *edf, uint64_t place)
{
    return place ? &edf->events.items[place - 1] : NULL;
}

static const struct ut_edf_event *newest_with(const struct ut_edf *edf, int64_t number)
{
    const struct ut_map_slot *slot =
        number >= 0 ? ut_map_find(&edf->by_number, (uint64_t)number + 1) : NULL;

    return slot ? event_at(edf, slot->number) : NULL;
}

/* The program's events may reach the numbers of TAU's own. A timer can still be told from those. */
static const char *add(struct ut_edf *edf, long long number, struct ut_edf_event event)
{
    for (const struct ut_edf_event *other = newest_with(edf, number); other;
         other = event_at(edf, other->namesake)) {
        if (other->kind == event.kind && strcmp(other->name, event.name) == 0)
            return NULL;
        if ((other->kind == UT_EDF_TIMER) == (event.kind == UT_EDF_TIMER))
            return "its number is taken";
    }

    struct ut_map_slot *slot = ut_map_obtain(&edf->by_number, (uint64_t)number + 1);

    event.namesake = slot ? (uint32_t)slot->number : 0;
    UT_PUSH(&edf->events, event);
    if (!slot || edf->events.failed)
        return "memory ran out";
    slot->number = edf->events.count;
    return NULL;
}

/* Leaves the fields before the name in `line`. A name ends at the last quote, and may hold some. */
static const char *take_name(const struct parser *parser, char **line, char **name, char **kind)
{
    char *first = strchr(*line, '"'), *last = strrchr(*line, '"');

    if (!first && parser->is_static) {
        *kind = take_last_word(line);
        *name = take_last_word(line);
        return NULL;
    }
    if (!first || first == last)
        return "it has no name in quotes";
    *first = *last = '\0';
    *name = first + 1;
    *kind = trimmed(last + 1);
    *line = trimmed(*line);
    /* TAU adds blanks at the end; those at the start are the program's. */
    trimmed(*name);
    return NULL;
}

static const char *read_definition(struct parser *parser, char *line)
{
    char *name, *kind;
    long long number, tag;
    const char *cause = take_name(parser, &line, &name, &kind);

    if (cause)
        return cause;
    if (!read_number(take_last_word(&line), &tag))
        return "there is no tag before the name";

    char *rest = line + strcspn(line, blanks);
    struct ut_edf_event event = { .name = name[strspn(name, blanks)] ? name : "(unnamed)",
                                  .group = rest + strspn(rest, blanks) };

    *rest = '\0';
    if (!read_number(line, &number) || number < 0)
        return "it does not start with an event's number";
    if (!classify(&event, kind, tag))
        return "its kind is none of EntryExit, TriggerValue, par and none";
    parser->definitions++;
    parser->has_last |= event.kind == UT_EDF_RECEIVE;
    return add(parser->edf, number, event);
}

static bool read_heading(struct parser *parser, const char *line)
{
    char *end;
    long long count = strtoll(line, &end, 10);
    const char *word = end + strspn(end, blanks);

    if (!isdigit((unsigned char)*line) || word == end || word[strcspn(word, " \t\"")] != '\0' ||
        !isalpha((unsigned char)*word))
        return false;
    parser->promised = count;
    parser->is_static = !is(word, "dynamic_trace_events");
    return true;
}

static void read_line(struct parser *parser, char *line, size_t length)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    bool has_zeros = strlen(line) < length;

    line = trimmed(line + (strncmp(line, byte_order_mark, 3) == 0 ? 3 : 0));
    if (!has_zeros &&
        (!*line || *line == '#' || (parser->promised < 0 && read_heading(parser, line))))
        return;

    const char *cause = has_zeros ? "it is not text" : read_definition(parser, line);

    if (cause && parser->bad_lines++ == 0) {
        parser->first_bad_line = parser->line;
        parser->first_cause = cause;
    }
}

static void read_lines(struct parser *parser, char *text, size_t size)
{
    for (size_t at = 0, end = 0; at < size; at = end, parser->line++) {
        while (end < size && text[end] != '\n' && text[end] != '\r' && text[end] != '\x1a')
            end++;

        size_t length = end - at;

        end += text[end] == '\r' && text[end + 1] == '\n' ? 2 : 1;
        text[at + length] = '\0';
        read_line(parser, text + at, length);
    }
}

static const char *load(struct ut_edf *edf, size_t *size)
{
    int fd = open(edf->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const char *problem = NULL;
    struct stat status;

    if (fd < 0)
        return strerror(errno);
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        problem = "it is not a regular file";
    else if ((*size = (size_t)status.st_size) > LARGEST_FILE)
        problem = "it is larger than 1 GiB";
    else if (!(edf->text = calloc(*size + 4, 1)) || !ut_read_at(fd, edf->text, *size, 0))
        problem = strerror(errno);
    else if (*size > 4 && ((!edf->text[3] && edf->text[2]) || (!edf->text[2] && edf->text[3])))
        problem = "it is not plain text; save it as UTF-8, not UTF-16";
    close(fd);
    return problem;
}

/* TAU writes these last, so a cut file lacks them. Before merging, their numbers are fixed. */
static void add_tau_s_own(struct ut_edf *edf)
{
    static const enum ut_edf_kind from_60000[] = { UT_EDF_BOOKKEEPING,  UT_EDF_BOOKKEEPING,
                                                   UT_EDF_BOOKKEEPING,  UT_EDF_CLOSE,
                                                   UT_EDF_BOOKKEEPING,  UT_EDF_WALL_CLOCK,
                                                   UT_EDF_CONTINUATION, UT_EDF_SEND,
                                                   UT_EDF_RECEIVE };

    for (int i = 0; i < (int)UT_COUNT_OF(from_60000); i++)
        add(edf, 60000 + i, (struct ut_edf_event){ from_60000[i], "", "", 0 });
}

bool ut_edf_read(struct ut_edf *edf, const char *path, bool is_merged, struct ut_bytes *problems)
{
    struct parser parser = { .edf = edf, .promised = -1, .line = 1 };
    size_t size = 0;

    *edf = (struct ut_edf){ .path = path };

    const char *cause = load(edf, &size);

    if (cause) {
        UT_BYTES_ADD_TEXT(problems, "%s cannot be read: %s", path, cause);
        return false;
    }
    read_lines(&parser, edf->text, size);

    /* In a node's file, TAU counts one more than it writes. */
    bool is_cut = (long long)parser.definitions + (!is_merged && parser.has_last) < parser.promised;

    if (parser.bad_lines > 0)
        UT_BYTES_ADD_TEXT(problems, "%s:%zu is skipped, since %s (bad lines in all: %zu)", path,
                          parser.first_bad_line, parser.first_cause, parser.bad_lines);
    else if (is_cut)
        UT_BYTES_ADD_TEXT(problems, "%s is cut: it has %zu of its %lld events", path,
                          parser.definitions, parser.promised);
    else if (parser.definitions == 0)
        UT_BYTES_ADD_TEXT(problems, "%s defines no events", path);
    if (is_cut && !is_merged)
        add_tau_s_own(edf);
    return parser.definitions > 0;
}

void ut_edf_free(struct ut_edf *edf)
{
    free(edf->text);
    UT_VECTOR_FREE(&edf->events);
    ut_map_free(&edf->by_number);
}

const struct ut_edf_event *ut_edf_find(const struct ut_edf *edf, int64_t number, int64_t parameter)
{
    const struct ut_edf_event *found = NULL;

    for (const struct ut_edf_event *event = newest_with(edf, number); event;
         event = event_at(edf, event->namesake)) {
        if (event->kind == UT_EDF_TIMER && (parameter == 1 || parameter == -1))
            return event;
        if (event->kind != UT_EDF_TIMER && event->kind != UT_EDF_UNKNOWN)
            found = event;
    }
    return found;
}
