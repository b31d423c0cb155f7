#include "base/name_syntax.h"

#include "base/text.h"

bool ut_is_digit(char character)
{
    return character >= '0' && character <= '9';
}

bool ut_is_in_word(char character)
{
    return ((character | 0x20) >= 'a' && (character | 0x20) <= 'z') || ut_is_digit(character) ||
           character == '_' || character == '$' || character & 0x80;
}

bool ut_starts_with_word(const char *text, const char *word)
{
    return ut_starts_with(text, word) && !ut_is_in_word(text[strlen(word)]);
}

const char *ut_skip_word(const char *at)
{
    while (ut_is_in_word(*at))
        at++;
    return at;
}

const char *ut_skip_brackets(const char *at)
{
    for (size_t depth = 0; (at = strpbrk(at, "([{)]}")); at++) {
        if (strchr("([{", *at))
            depth++;
        else if (--depth == 0)
            return at + 1;
    }
    return NULL;
}

const char *ut_skip_operator_sign(const char *at)
{
    static const char *const signs[] = { "()", "[]", "<=>", "<<=", ">>=", "->*", "<<",
                                         ">>", "<=", ">=",  "->",  "<",   ">" };
    const char *sign = at + (*at == ' ');

    for (size_t i = 0; i < UT_COUNT_OF(signs); i++) {
        if (ut_starts_with(sign, signs[i]))
            return sign + strlen(signs[i]);
    }
    return at + strspn(at, "+-*/%^&|~!=,");
}

/* Arguments may be expressions, in which the demangler writes "(a)<(b)", "(a)>=(b)", "(a)>>(b)" and
 * "((a)>(b))". */
const char *ut_skip_token(const char *at, size_t *depth)
{
    if (ut_starts_with_word(at, "operator")) {
        at = ut_skip_operator_sign(ut_skip_word(at));
        at += ut_starts_with(at, " <");
        *depth += *at == '<';
        return at + (*at == '<');
    }
    if (ut_is_in_word(*at))
        return ut_skip_word(at);
    if (strchr("([{", *at))
        return ut_skip_brackets(at);
    if (*depth == 0) {
        *depth = *at == '<';
        return at + 1;
    }
    if (ut_starts_with(at, "<<") || ut_starts_with(at, "<=") || ut_starts_with(at, ">=") ||
        ut_starts_with(at, "->") || ut_starts_with(at - 1, ")>>("))
        return at + 2;
    *depth += *at == '<' && !strchr(")}", at[-1]);
    *depth -= *at == '>';
    return at + 1;
}

const char *ut_skip_template_arguments(const char *at)
{
    size_t depth = 1;

    for (at++; at && *at && depth > 0;)
        at = ut_skip_token(at, &depth);
    return depth == 0 ? at : NULL;
}

const char *ut_skip_qualifiers(const char *at)
{
    while (ut_starts_with_word(at, " const") || ut_starts_with_word(at, " volatile") ||
           ut_starts_with(at, " &"))
        at = at[1] == '&' ? at + 1 + strspn(at + 1, "&") : ut_skip_word(at + 1);
    return at;
}
