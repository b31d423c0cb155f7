/* Users' text in forms that other tools can print. */
#ifndef UT_EXPORT_NAMES_H
#define UT_EXPORT_NAMES_H

#include "results/unify/catalog.h"
#include "tool/report/printable.h"

#define UT_NO_TEXT UINT32_MAX

/* A catalog that holds only strings numbers them from 0, in the order in which they come. Gives the
 * text's number, or UT_NO_TEXT if memory has run out. */
static inline uint32_t ut_text_number(struct ut_catalog *set, const char *text)
{
    return ut_catalog_ordinal(set, ut_catalog_add_string(set, text));
}

/* The text is valid until the next one is added. */
static inline const char *ut_numbered_text(const struct ut_catalog *set, uint32_t number)
{
    return ut_catalog_bytes(set, number + 1);
}

/* Adds a name that the set lacks: this one, or this one with "_2", "_3" and so on. Gives its
 * number, or UT_NO_TEXT if memory has run out. */
uint32_t ut_export_add_distinct(struct ut_catalog *set, const char *name);

static inline const char *ut_export_name(const char *name)
{
    return name[strspn(name, " ")] != '\0' ? name : "(unnamed)";
}

#endif
