/* Definitions that hold the program's text. A text that is too long is cut, with a warning. */
#ifndef UT_TEXTS_H
#define UT_TEXTS_H

#include "core/definitions.h"

#define UT_USER_REGION UT_REGION_CLASS(UT_PARADIGM_USER, UT_ROLE_FUNCTION)
#define UT_ROOT_REGION UT_REGION_CLASS(UT_PARADIGM_ROOT, UT_ROLE_ARTIFICIAL)

/* The bytes are `first`, and after a NUL `second` unless that is NULL or empty. */
struct ut_definition *ut_define_text(struct ut_definition_key key, const char *first,
                                     const char *second);

uint32_t ut_define_region(const char *name, const char *file, uint32_t line, uint32_t region_class);

/* Gives a file's id, or 0. Past a limit, all further files share one. */
uint32_t ut_define_file(const char *path);

/* The id that files share once some limit is reached; or 0. */
uint32_t ut_define_other_files(void);

/* The definition may be NULL. */
void ut_definition_set_value(struct ut_definition *definition, const char *text);

#endif
