#include "base/fitted_names.h"

#include "base/name_syntax.h"
#include "base/short_names.h"

#include <string.h>

#define DOTS "..."

enum {
    DOTS_WIDTH = sizeof DOTS - 1,
    /* Each level of template arguments takes a pass, so all deeper ones go with this one. */
    DEEPEST_LEVEL = 8,
};

/* A byte that belongs to no character counts as one. */
static const char *skip_character(const char *at)
{
    unsigned lead = (unsigned char)*at++;
    int more = lead >= 0xf0 ? 3 : lead >= 0xe0 ? 2 : lead >= 0xc0;

    while (more-- > 0 && (*at & 0xc0) == 0x80)
        at++;
    return at;
}

static const char *skip_characters(const char *at, size_t count)
{
    while (count-- > 0)
        at = skip_character(at);
    return at;
}

static size_t width_between(const char *at, const char *end)
{
    size_t width = 0;

    for (; at < end; at = skip_character(at))
        width++;
    return width;
}

static size_t width_of(const char *text)
{
    return width_between(text, text + strlen(text));
}

static void put_without_middle(struct ut_bytes *text, const char *name, size_t columns)
{
    size_t width = width_of(name);

    if (width <= columns) {
        ut_bytes_printf(text, "%s", name);
        return;
    }
    if (columns <= DOTS_WIDTH) {
        ut_bytes_printf(text, "%.*s", (int)columns, DOTS);
        return;
    }

    size_t tail = (columns - DOTS_WIDTH) / 2, head = columns - DOTS_WIDTH - tail;

    ut_bytes_put(text, name, (size_t)(skip_characters(name, head) - name));
    ut_bytes_printf(text, DOTS "%s", skip_characters(name, width - tail));
}

/* A name that is edited in place, from left to right. No edit makes it longer. */
struct edit {
    char *kept;     /* the end of the result so far */
    const char *at; /* what has not been read; moving it on drops text */
};

static struct edit edit_of(char *name)
{
    return (struct edit){ name, name };
}

static void keep_until(struct edit *edit, const char *end)
{
    while (edit->at < end)
        *edit->kept++ = *edit->at++;
}

static void keep_word_or_sign(struct edit *edit)
{
    keep_until(edit, ut_is_in_word(*edit->at) ? ut_skip_word(edit->at) : edit->at + 1);
}

/* Edits can unbalance a text that only looked like C++. What is never closed then runs to the end.
 */
static const char *closed_or_end(const char *closed, const char *at)
{
    return closed ? closed : at + strlen(at);
}

static const char *skip_token(const char *at, size_t *depth)
{
    return closed_or_end(ut_skip_token(at, depth), at);
}

static bool is_lambda(const char *at)
{
    return (*at == '{' || *at == '<' || *at == '\'') && ut_starts_with(at + 1, "lambda");
}

/* "f(int) const::{lambda(int)#1}" becomes "f::{lambda#1}". */
static void drop_inner_parameters(char *name)
{
    struct edit edit = edit_of(name);

    while (*edit.at) {
        const char *at = edit.at;

        if (is_lambda(at) && at[strlen("{lambda")] == '(') {
            keep_until(&edit, at + strlen("{lambda"));
            edit.at = closed_or_end(ut_skip_brackets(edit.at), edit.at);
        } else if (ut_starts_with(at, "operator()")) {
            keep_until(&edit, at + strlen("operator()"));
        } else if (*at == '(') {
            const char *closed = closed_or_end(ut_skip_brackets(at), at);
            const char *next = ut_skip_qualifiers(closed);

            if (ut_starts_with(next, "::") && !ut_starts_with(at, "(anonymous namespace)"))
                edit.at = next;
            else
                keep_until(&edit, closed);
        } else {
            keep_word_or_sign(&edit);
        }
    }
    *edit.kept = '\0';
}

/* The length of a part that nobody writes in source code; 0 if none starts here. */
static size_t unwritten_length(const char *at)
{
    static const char *const namespaces[] = {
        "(anonymous namespace)::", "{anonymous}::", "__cxx11::", "__1::", "__ndk1::", "_V2::",
    };

    for (size_t i = 0; i < UT_COUNT_OF(namespaces); i++) {
        if (ut_starts_with(at, namespaces[i]))
            return strlen(namespaces[i]);
    }

    const char *end = ut_starts_with(at, "[abi:") ? ut_skip_word(at + strlen("[abi:")) : NULL;

    return end && *end == ']' ? (size_t)(end + 1 - at) : 0;
}

static void drop_unwritten_parts(char *name)
{
    struct edit edit = edit_of(name);

    while (*edit.at) {
        size_t length = unwritten_length(edit.at);

        if (length > 0)
            edit.at += length;
        else
            keep_word_or_sign(&edit);
    }
    *edit.kept = '\0';
}

/* Drops from template arguments what `skip` passes over. It also gets the last character kept. */
static void drop_in_arguments(char *name, const char *(*skip)(const char *at, char previous))
{
    struct edit edit = edit_of(name);

    while (*edit.at) {
        size_t depth = 0;
        const char *end = skip_token(edit.at, &depth), *arguments = end;

        while (*end && depth > 0)
            end = skip_token(end, &depth);
        keep_until(&edit, arguments);
        while (edit.at < end) {
            const char *next = skip(edit.at, edit.kept[-1]);

            if (next > edit.at)
                edit.at = next;
            else
                keep_word_or_sign(&edit);
        }
    }
    *edit.kept = '\0';
}

/* A lambda keeps its function, which is the only name it has. */
static const char *skip_scope(const char *at, char previous)
{
    const char *end = ut_skip_word(at);
    bool is_scope = end > at && previous != ':' && ut_starts_with(end, "::");

    return is_scope && !is_lambda(end + 2) ? end + 2 : at;
}

/* The demangler writes an enumerator as "(Type)1". */
static const char *skip_cast(const char *at, char previous)
{
    if (*at != '(' || (previous != '<' && previous != ' ') || ut_is_digit(at[1]))
        return at;

    const char *end = at + 1;

    while (ut_is_in_word(*end) || *end == ' ')
        end++;
    return *end == ')' && ut_is_digit(end[1 + (end[1] == '-')]) ? end + 1 : at;
}

static void drop_argument_scopes(char *name)
{
    drop_in_arguments(name, skip_scope);
}

static void drop_argument_casts(char *name)
{
    drop_in_arguments(name, skip_cast);
}

/* Puts dots for the lists of template arguments at one level, until the name fits. */
static void drop_arguments(char *name, size_t level, size_t columns)
{
    struct edit edit = edit_of(name);
    size_t width = width_of(name), depth = 0;

    while (*edit.at) {
        bool may_drop = width > columns && !is_lambda(edit.at);
        size_t before = depth;

        keep_until(&edit, skip_token(edit.at, &depth));
        if (!may_drop || depth != level || before >= level)
            continue;

        const char *end = edit.at;

        while (*end && depth >= level)
            end = skip_token(end, &depth);

        size_t inside = depth < level ? width_between(edit.at, end - 1) : 0;

        if (inside > DOTS_WIDTH) {
            edit.kept = mempcpy(edit.kept, DOTS, DOTS_WIDTH);
            edit.at = end - 1;
            width -= inside - DOTS_WIDTH;
        }
        keep_until(&edit, end);
    }
    *edit.kept = '\0';
}

/* Gives what follows the first scope, or NULL. An operator or a lambda says little alone, so it
 * stays with its class or function. */
static const char *after_scope(const char *at)
{
    for (size_t depth = 0; *at; at = skip_token(at, &depth)) {
        if (depth == 0 && ut_starts_with_word(at, "operator"))
            return NULL;
        if (depth == 0 && ut_starts_with(at, "::"))
            return is_lambda(at + 2) || ut_starts_with_word(at + 2, "operator") ? NULL : at + 2;
    }
    return NULL;
}

static void put_without_scopes(struct ut_bytes *text, const char *name, size_t columns)
{
    size_t width = width_of(name);

    for (const char *next; width > columns && (next = after_scope(name));) {
        size_t rest = width - width_between(name, next);

        /* A part of the class's name says more than "...::compute" and empty columns. */
        if (2 * rest < columns && !after_scope(next) && rest + strlen(DOTS "::") < columns)
            break;
        name = next;
        width = rest;
        if (width + strlen(DOTS "::") <= columns)
            ut_bytes_printf(text, DOTS "::");
    }
    put_without_middle(text, name, columns);
}

/* Whether the text is one qualified name, and not several words. */
static bool is_identifier(const char *at, const char *end)
{
    size_t depth = 0;
    bool has_operator = false;

    while (at && at < end) {
        has_operator |= ut_starts_with_word(at, "operator");
        if (depth == 0 && *at == ' ' && !has_operator)
            return false;

        bool is_list = *at == '(';

        at = ut_skip_token(at, &depth);
        if (at && is_list)
            at = ut_skip_qualifiers(at);
    }
    return at && depth == 0;
}

/* Whether the text after a short name ends a signature. In "read(mesh) on rank 0" it does not. */
static bool ends_signature(struct ut_span own)
{
    const char *rest = own.text + own.length;
    const char *closed = *rest == '(' ? ut_skip_brackets(rest) : NULL;
    const char *after = closed ? ut_skip_qualifiers(closed) : rest;

    if (!*after)
        return is_identifier(own.text, rest);
    if (!strchr(")]", after[strlen(after) - 1]) || strstr(after, " => "))
        return false;
    /* TAU puts a type after "name" or "name()", and a language before the source position. */
    return !closed || closed == rest + 2 || *after == ')' || ut_starts_with(after, " [") ||
           ut_starts_with(after, " C [");
}

static void put_identifier(struct ut_bytes *text, char *name, const char *clone, size_t columns)
{
    static void (*const steps[])(char *) = { drop_inner_parameters, drop_unwritten_parts,
                                             drop_argument_scopes, drop_argument_casts };
    size_t clone_width = width_of(clone);

    for (size_t i = 0; i < UT_COUNT_OF(steps) && width_of(name) + clone_width > columns; i++)
        steps[i](name);
    if (width_of(name) + clone_width <= columns) {
        ut_bytes_printf(text, "%s%s", name, clone);
        return;
    }
    for (size_t level = DEEPEST_LEVEL; level > 0 && width_of(name) > columns; level--)
        drop_arguments(name, level, columns);
    put_without_scopes(text, name, columns);
}

void ut_name_put_fitted(struct ut_bytes *text, const char *name, size_t columns)
{
    if (width_of(name) <= columns) {
        ut_bytes_printf(text, "%s", name);
        return;
    }

    const char *end = name + strlen(name), *clone = strstr(name, " [clone .");
    struct ut_bytes buffer = { 0 };

    if (!clone || end[-1] != ']')
        clone = end;

    char *copy = ut_bytes_extend(&buffer, (size_t)(clone - name) + 1);

    if (!copy) {
        text->failed = true;
        return;
    }
    memcpy(copy, name, (size_t)(clone - name));

    struct ut_span span = ut_short_name(copy);
    char *own = copy + (span.text - copy);
    bool is_signature = span.length > 0 && ends_signature(span);

    own[span.length] = '\0';
    if (is_signature && is_identifier(own, own + span.length))
        put_identifier(text, own, clone, columns);
    else
        put_without_middle(text, is_signature ? own : name, columns);
    ut_bytes_free(&buffer);
}
