/* Finds a function's own name in what a demangler, a compiler or TAU calls it. The results are
 * parts of the given text, and a text that is no function's signature stays whole. No malloc is
 * called. */
#ifndef UT_SHORT_NAMES_H
#define UT_SHORT_NAMES_H

#include "base/text.h"

/* Without return type, parameters, qualifiers, and TAU's type and source position. */
struct ut_span ut_bare_name(const char *name);

/* The same for a reader. It keeps words that may be part of the name: "solve Vec(int)" is both a
 * function Vec and TAU's timer solve. */
struct ut_span ut_short_name(const char *name);

#endif
