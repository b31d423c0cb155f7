/* Reads a filter file, ours or Score-P's, into rules. Nothing here calls malloc. */
#ifndef UT_RULES_H
#define UT_RULES_H

#include "base/say.h"

#include <stdbool.h>
#include <stddef.h>

/* A rule is one byte of these flags, then a pattern and a NUL. Spools store them so. */
enum ut_rule_flag {
    UT_RULE_EXCLUDES = 1 << 0,
    UT_RULE_ON_FILE = 1 << 1,
    UT_RULE_ON_SYMBOL = 1 << 2,
    UT_RULE_APART = 1 << 3, /* Score-P's file rules: no rule on a name overrides their verdict */
    UT_RULE_MARK = 1 << 6,  /* always set */
};

#define UT_WILDCARDS "*?[\\"

/* Each name is tried against all of these; the other rules are hashed. */
enum { UT_MOST_WILDCARD_RULES = 10000 };

struct ut_rules {
    char *bytes;
    size_t size, capacity;
};

/* On failure `problem` has the file, the line and the cause, and there is nothing to free. */
bool ut_rules_read(struct ut_rules *rules, const char *path, char problem[UT_MESSAGE_SIZE]);
void ut_rules_free(struct ut_rules *rules);

#endif
