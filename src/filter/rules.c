#include "filter/rules.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_FILE = 16 << 20, SHOWN = 100 };

#define IS(span, word) ut_text_is_word(span, word, sizeof(word) - 1)
#define SHOW(span) (int)UT_MIN((span).length, SHOWN), (span).text

enum section { OUTSIDE, REGIONS, FILES };

struct parser {
    struct ut_rules *rules;
    const char *path;
    char *problem;
    unsigned line, wildcard_rules;
    enum section section; /* of Score-P's format */
    unsigned flags;       /* for the patterns that follow in the section; or 0 */
    bool follows_keyword; /* the last word of this line was a keyword in upper case */
};

static bool UT_PRINTF(2) refuse(struct parser *parser, const char *format, ...)
{
    int used = snprintf(parser->problem, UT_MESSAGE_SIZE, "filter %.500s:%u: ", parser->path,
                        parser->line);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(parser->problem + used, UT_MESSAGE_SIZE - (size_t)used, format, arguments);
    va_end(arguments);
    return false;
}

/* Text that was copied from a web page may have no-break spaces. */
static size_t blank_length(const char *text)
{
    return *text == ' ' || *text == '\t' ? 1 : strncmp(text, "\xc2\xa0", 2) == 0 ? 2 : 0;
}

static const char *skip_blanks(const char *text)
{
    while (blank_length(text) > 0)
        text += blank_length(text);
    return text;
}

/* The next word, in which a backslash keeps a blank or a '#'. Empty at the end or a comment. */
static struct ut_span take_word(const char **text)
{
    const char *start = skip_blanks(*text), *end = start;

    while (*end && *end != '#' && blank_length(end) == 0)
        end += end[0] == '\\' && end[1] ? 2 : 1;
    *text = end;
    return (struct ut_span){ start, (size_t)(end - start) };
}

static bool add_rule(struct parser *parser, unsigned flags, struct ut_span pattern)
{
    struct ut_rules *rules = parser->rules;
    char *rule = rules->bytes + rules->size, *end = rule + 1;

    rule[0] = (char)(flags | UT_RULE_MARK);
    for (size_t i = 0; i < pattern.length; i++) {
        if (pattern.text[i] == '\\' && i + 1 == pattern.length)
            return refuse(parser, "a backslash cannot continue a line");
        if (pattern.text[i] == '\\' && strchr(" \t#", pattern.text[++i]) == NULL)
            *end++ = '\\';
        *end++ = pattern.text[i];
    }
    *end = '\0';
    if (strpbrk(rule + 1, UT_WILDCARDS) && ++parser->wildcard_rules > UT_MOST_WILDCARD_RULES)
        return refuse(parser, "more than %d patterns have wildcards", UT_MOST_WILDCARD_RULES);
    rules->size = (size_t)(end + 1 - rules->bytes);
    return true;
}

/* What follows the last blank outside brackets and before the parameters; or NULL. */
static const char *after_return_type(struct ut_span word)
{
    const char *name = NULL, *end = word.text + word.length;
    int depth = 0;

    for (const char *at = word.text;
         at < end && (depth > 0 || *at != '(') && !ut_starts_with(at, "operator"); at++) {
        depth += (*at == '<') - (*at == '>');
        if (*at == ' ' && depth == 0)
            name = at + 1;
    }
    if (!name || name == end || *name == '*' || *name == '(')
        return NULL;
    return memchr(name, '(', (size_t)(end - name)) || end[-1] == '*' ? name : NULL;
}

/* The same where a wildcard stands for that blank, as in void?solve(*) or int*solve(*); or NULL. */
static const char *after_joined_return_type(struct ut_span word)
{
    static const char *const types[] = { "void", "bool", "int", "long", "float", "double", "*" };
    const char *parameters = memchr(word.text, '(', word.length);

    for (size_t i = 0; parameters && i < UT_COUNT_OF(types); i++) {
        size_t length = strlen(types[i]);

        if (strncmp(word.text, types[i], length) == 0 && strchr("?*", word.text[length]) &&
            word.text + length + strspn(word.text + length, "?*") < parameters)
            return word.text + length + (word.text[length] == '?');
    }
    return NULL;
}

/* Score-P's names for C++ start with a return type, which a symbol mostly does not hold. */
static bool add_scorep_pattern(struct parser *parser, struct ut_span word)
{
    const char *name = parser->section == REGIONS ? after_return_type(word) : NULL;

    if (!name && parser->section == REGIONS)
        name = after_joined_return_type(word);
    return add_rule(parser, parser->flags, word) &&
           (!name || add_rule(parser, parser->flags,
                              (struct ut_span){ name, (size_t)(word.text + word.length - name) }));
}

static const char *name_of(enum section section)
{
    return section == FILES ? "SCOREP_FILE_NAMES" : "SCOREP_REGION_NAMES";
}

static enum section section_begun_by(struct ut_span word)
{
    return IS(word, "scorep_region_names_begin") ? REGIONS
           : IS(word, "scorep_file_names_begin") ? FILES
                                                 : OUTSIDE;
}

static enum section section_ended_by(struct ut_span word)
{
    return IS(word, "scorep_region_names_end") ? REGIONS
           : IS(word, "scorep_file_names_end") ? FILES
                                               : OUTSIDE;
}

static bool is_misspelt_begin(struct ut_span word)
{
    const size_t prefix = strlen("scorep_"), suffix = strlen("_begin");

    return word.length > prefix + suffix &&
           IS(((struct ut_span){ word.text, prefix }), "scorep_") &&
           IS(((struct ut_span){ word.text + word.length - suffix, suffix }), "_begin") &&
           memmem(word.text, word.length, "_NAME", strlen("_NAME"));
}

static bool read_section_word(struct parser *parser, struct ut_span word)
{
    /* Score-P's keywords are in upper case, so "MANGLED include" names a function. */
    bool is_name = parser->follows_keyword && *word.text >= 'a';
    bool is_verb = (IS(word, "exclude") || IS(word, "include")) && !is_name;
    bool is_mangling = parser->section == REGIONS && (IS(word, "mangled") || IS(word, "demangled"));

    parser->follows_keyword = (is_verb || is_mangling) && word.text[1] < 'a';
    if (section_ended_by(word) == parser->section)
        parser->section = OUTSIDE;
    else if (section_ended_by(word) != OUTSIDE || is_misspelt_begin(word))
        return refuse(parser, "'%.*s' stands where %s_END is expected", SHOW(word),
                      name_of(parser->section));
    else if (is_verb)
        parser->flags = UT_RULE_MARK | (IS(word, "exclude") ? UT_RULE_EXCLUDES : 0) |
                        (parser->section == FILES ? UT_RULE_ON_FILE | UT_RULE_APART : 0);
    else if (!parser->flags)
        return refuse(parser, "'%.*s' has no EXCLUDE or INCLUDE before it", SHOW(word));
    else if (is_mangling && IS(word, "mangled"))
        parser->flags |= UT_RULE_ON_SYMBOL;
    else if (is_mangling)
        parser->flags &= ~UT_RULE_ON_SYMBOL;
    else
        return add_scorep_pattern(parser, word);
    return true;
}

/* Our own rule takes the rest of the line as its pattern, since names may hold blanks. */
static bool read_own_rule(struct parser *parser, struct ut_span verb, const char *rest)
{
    unsigned flags = IS(verb, "exclude") ? UT_RULE_EXCLUDES : 0;
    struct ut_span pattern = take_word(&rest), next = take_word(&rest);

    if (!flags && !IS(verb, "include"))
        return refuse(parser, "'%.*s' is not exclude, include, %s_BEGIN or %s_BEGIN", SHOW(verb),
                      name_of(REGIONS), name_of(FILES));
    if (pattern.length == 0)
        return refuse(parser, "'%.*s' has no pattern after it", SHOW(verb));
    if (IS(pattern, "file") && next.length > 0) {
        flags |= UT_RULE_ON_FILE;
        pattern = next;
    }
    for (; next.length > 0; next = take_word(&rest))
        pattern.length = (size_t)(next.text + next.length - pattern.text);
    if (pattern.length > 2 && strchr("\"'", *pattern.text) &&
        pattern.text[pattern.length - 1] == *pattern.text)
        pattern = (struct ut_span){ pattern.text + 1, pattern.length - 2 };
    return add_rule(parser, flags, pattern);
}

/* A section also ends where the next one begins, and at the end of the file. */
static bool read_line(struct parser *parser, const char *line)
{
    parser->follows_keyword = false;
    for (struct ut_span word; (word = take_word(&line)).length > 0;) {
        if (section_begun_by(word) != OUTSIDE) {
            parser->section = section_begun_by(word);
            parser->flags = 0;
        } else if (parser->section == OUTSIDE) {
            return read_own_rule(parser, word, line);
        } else if (!read_section_word(parser, word)) {
            return false;
        }
    }
    return true;
}

static bool read_text(struct parser *parser, char *text, size_t size)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";

    if (strlen(text) < size)
        return refuse(parser, "it is not plain text; save it as UTF-8, not UTF-16");
    for (char *line = text; *line; parser->line++) {
        char *end = line + strcspn(line, "\r\n\x1a");
        char *next = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');

        *end = '\0';
        if (!read_line(parser, line + (strncmp(line, byte_order_mark, 3) == 0 ? 3 : 0)))
            return false;
        line = next;
    }
    return true;
}

/* Gives a terminated copy in pages of `size` + 1 bytes, or why there is none. */
static const char *load(const char *path, char **text, size_t *size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const char *problem = NULL;
    struct stat status;

    if (fd < 0)
        return ut_error_text(errno);
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        problem = "it is not a regular file";
    else if ((*size = (size_t)status.st_size) > LARGEST_FILE)
        problem = "it is larger than 16 MiB";
    else if (!(*text = ut_pages_alloc(*size + 1)))
        problem = ut_error_text(ENOMEM);
    else if (!ut_read_at(fd, *text, *size, 0))
        problem = ut_error_text(errno);
    close(fd);
    return problem;
}

bool ut_rules_read(struct ut_rules *rules, const char *path, char problem[UT_MESSAGE_SIZE])
{
    struct parser parser = { .rules = rules, .path = path, .problem = problem, .line = 1 };
    char *text = NULL;
    size_t size = 0;
    const char *cause = load(path, &text, &size);

    /* A pattern gets two bytes more, and may be stored twice. */
    *rules = (struct ut_rules){ .capacity = 3 * size + 3 };
    if (!cause && !(rules->bytes = ut_pages_alloc(rules->capacity)))
        cause = ut_error_text(ENOMEM);
    if (cause)
        snprintf(problem, UT_MESSAGE_SIZE, "filter %.500s cannot be read: %s", path, cause);

    bool is_sound = !cause && text && read_text(&parser, text, size);

    ut_pages_free(text, size + 1);
    if (!is_sound)
        ut_rules_free(rules);
    return is_sound;
}

void ut_rules_free(struct ut_rules *rules)
{
    ut_pages_free(rules->bytes, rules->capacity);
    *rules = (struct ut_rules){ 0 };
}
