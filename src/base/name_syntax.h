/* Steps over the parts of a C++ name as a demangler writes it. No malloc is called. Each skip
 * function gives what follows the thing at `at`, or NULL if that is never closed. */
#ifndef UT_NAME_SYNTAX_H
#define UT_NAME_SYNTAX_H

#include <stdbool.h>
#include <stddef.h>

bool ut_is_digit(char character);
bool ut_is_in_word(char character);
bool ut_starts_with_word(const char *text, const char *word);

const char *ut_skip_word(const char *at);

/* Round, square or curly ones. */
const char *ut_skip_brackets(const char *at);
const char *ut_skip_template_arguments(const char *at);

/* `at` follows the word "operator". A conversion, `new` or `delete` has no sign. */
const char *ut_skip_operator_sign(const char *at);

/* Such as " const &", after a function's parameters. */
const char *ut_skip_qualifiers(const char *at);

/* Skips a word, an operator's name, brackets with their contents, or a sign; `at` must not be the
 * end. `depth` counts the open lists of template arguments. A token that opens one ends in '<'. */
const char *ut_skip_token(const char *at, size_t *depth);

#endif
