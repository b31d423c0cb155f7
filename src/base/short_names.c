#include "base/short_names.h"

#include "base/name_syntax.h"

#include <string.h>

struct signature {
    const char *name, *end; /* `end` is NULL if the text is no signature */
    enum {
        SURE,
        MAY_START_EARLIER, /* the words before the name may not be a return type */
        MAY_BE_FREE_TEXT,  /* such as "phase 2 (setup)" or "step(3)" */
    } doubt;
};

/* Whether the text starts with a word that only a type or a declaration has. */
static bool is_keyword(const char *text)
{
    static const char *const keywords[] = {
        "void",     "bool",   "char",     "short",   "int",      "long",      "float",
        "double",   "signed", "unsigned", "auto",    "const",    "volatile",  "wchar_t",
        "__int128", "static", "virtual",  "inline",  "decltype", "constexpr", "typename",
        "struct",   "size_t", "ssize_t",  "int32_t", "int64_t",  "uint32_t",  "uint64_t",
    };

    for (size_t i = 0; i < UT_COUNT_OF(keywords); i++) {
        if (ut_starts_with_word(text, keywords[i]))
            return true;
    }
    return false;
}

/* Up to the parameters: a conversion's type and the template arguments belong to the name. */
static const char *skip_operator(const char *at)
{
    for (at = ut_skip_operator_sign(ut_skip_word(at)); at && *at && *at != '(';)
        at = *at == '<' ? ut_skip_template_arguments(at) : at + 1;
    return at;
}

/* What the compilers and TAU put after a name that has no parameters; or the end of the text. */
static const char *suffix_of(const char *text)
{
    const char *end = text + strlen(text), *position = strstr(text, " [{");
    const char *arguments = strstr(text, " [with ");

    return end == text || end[-1] != ']' ? end : arguments ? arguments : position ? position : end;
}

/* The words that have been passed, to tell a return type from a name. */
struct words {
    const char *last, *previous; /* their starts; stars and ampersands are not words */
    const char *type;            /* the start of a row of keywords that ends at `last`; or NULL */
    bool follows_type;           /* a keyword, star or ampersand comes before `last` */
};

static void begin_word(struct words *words, const char *at)
{
    words->follows_type |= is_keyword(words->last);
    words->previous = words->last;
    words->last = at;
    words->type = !is_keyword(at) ? NULL : words->type ? words->type : at;
}

/* TAU writes the type after the name: "main int (int, char **)" or "receive Message *(int)". */
static struct signature name_before_type(const char *text, const struct words *words)
{
    const char *end = words->type ? words->type : words->last;

    if (words->previous && words->previous != text && !words->type && is_keyword(words->previous))
        end = words->previous;
    while (end > text && end[-1] == ' ')
        end--;
    return (struct signature){ text, end, SURE };
}

static struct signature name_before_parameters(const char *text, const struct words *words,
                                               const char *opening, const char *closed)
{
    size_t length = (size_t)(opening - words->last);
    bool is_operator = memmem(words->last, length, "operator", strlen("operator"));
    bool is_apart = !is_operator && opening[-1] == ' ';
    bool follows_star = length > is_apart && strchr("*&", opening[-1 - is_apart]);

    if (!is_operator && (words->type || follows_star))
        return name_before_type(text, words);
    if (is_apart || ut_is_digit(opening[1]))
        return (struct signature){ text, opening, MAY_BE_FREE_TEXT };

    bool is_sure = words->follows_type || is_operator || strcspn(words->last, ":<") < length;
    bool is_numbered =
        ut_starts_with(closed, " [") && ut_is_digit(closed[2]); /* TAU's "step() [3]" */

    return (struct signature){ words->last, is_numbered ? ut_skip_brackets(closed + 1) : opening,
                               is_sure ? SURE : MAY_START_EARLIER };
}

static struct signature parse(const char *text)
{
    const char *at = text, *suffix = suffix_of(text);
    struct words words = { .last = text, .type = is_keyword(text) ? text : NULL };

    while (at && at < suffix) {
        /* To look for the end of each of "(*(*(*" would take quadratic time. */
        bool is_declarator = *at == '(' && at > text && (at[1] == '*' || at[1] == '&');
        const char *closed = *at == '(' && !is_declarator ? ut_skip_brackets(at) : NULL;

        if (ut_starts_with_word(at, "operator")) {
            at = skip_operator(at);
        } else if (ut_starts_with(at, "decltype (") || ut_starts_with(at, "decltype(") ||
                   strchr("[{", *at)) {
            at = ut_skip_brackets(at);
        } else if (ut_is_in_word(*at)) {
            at = ut_skip_word(at);
        } else if (strchr(" *&", *at)) {
            size_t length = strspn(at, " *&");

            words.follows_type |= strspn(at, " ") < length;
            at += length;
            if (*at != '(' || ut_starts_with(at, "(anonymous namespace)"))
                begin_word(&words, at);
        } else if (closed && ut_starts_with(ut_skip_qualifiers(closed), "::")) {
            at = ut_skip_qualifiers(closed); /* the function around a lambda or a local class */
        } else if (is_declarator) {
            at++; /* the function returns a pointer to a function or to an array */
        } else if (closed) {
            return at > text ? name_before_parameters(text, &words, at, closed)
                             : (struct signature){ 0 };
        } else {
            at = *at == '<' ? ut_skip_template_arguments(at) : *at == '(' ? NULL : at + 1;
        }
    }
    return (struct signature){ text, suffix, SURE };
}

/* Gives the whole text in place of an empty part. */
static struct ut_span part_of(const char *text, const char *start, const char *end)
{
    while (end && end > start && end[-1] == ' ')
        end--;
    return end && end > start ? (struct ut_span){ start, (size_t)(end - start) }
                              : (struct ut_span){ text, strlen(text) };
}

struct ut_span ut_bare_name(const char *name)
{
    struct signature signature = parse(name);

    return part_of(name, signature.name, signature.end);
}

struct ut_span ut_short_name(const char *name)
{
    struct signature signature = parse(name);
    /* A label, as in TAU's "Loop: void f() [{f.c} {3,1}-{9,1}]", names a part of the function. */
    bool has_label = *name == '[' || ut_starts_with(ut_skip_word(name), ": ");

    if (signature.doubt == MAY_BE_FREE_TEXT || has_label)
        return (struct ut_span){ name, strlen(name) };
    return part_of(name, signature.doubt == SURE ? signature.name : name, signature.end);
}
