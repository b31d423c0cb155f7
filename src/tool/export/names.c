#include "tool/export/names.h"

uint32_t ut_export_add_distinct(struct ut_catalog *set, const char *name)
{
    struct ut_bytes other = { 0 };
    uint32_t taken = ut_catalog_size(set), number = ut_text_number(set, name);

    for (unsigned copy = 2; number < taken; copy++) {
        other.size = 0;
        ut_bytes_printf(&other, "%s_%u", name, copy);
        number = other.failed ? UT_NO_TEXT : ut_text_number(set, other.data);
    }
    ut_bytes_free(&other);
    return number;
}
