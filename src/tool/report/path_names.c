#include "tool/report/path_names.h"

#include "base/checksum.h"
#include "base/text.h"
#include "tool/report/printable.h"

/* Past these, a hash stands for the callers. The output would otherwise grow with the square of the
 * tree's depth. A spreadsheet's cell holds 32,767 characters. */
enum { MOST_LEVELS = 2000, MOST_BYTES = 32000 };

struct escaped_name {
    size_t start, size;
};

struct ut_path_name {
    struct escaped_name own;
    uint64_t size, hash; /* of the whole path */
};

/* A path can then be split at each slash, and needs no apostrophe in front in the CSV. */
static struct escaped_name add_escaped(struct ut_bytes *escaped, const char *name)
{
    struct ut_bytes bare = { 0 };
    size_t start = escaped->size;

    for (const char *at = name; *at; at++) {
        if (*at == '/' || *at == '\\' || (at == name && ut_looks_like_formula(name)))
            ut_bytes_printf(&bare, "\\x%02x", (unsigned char)*at);
        else
            ut_bytes_put(&bare, at, 1);
    }
    ut_put_printable(escaped, ut_must(ut_bytes_extend(&bare, 1) ? bare.data : NULL));
    ut_must(escaped->failed ? NULL : escaped->data);
    ut_bytes_free(&bare);
    return (struct escaped_name){ start, escaped->size - start };
}

void ut_path_names_open(struct ut_path_names *names, const struct ut_report *report)
{
    const struct ut_profile *profile = report->profile;
    struct escaped_name *of_regions = UT_NEW(struct escaped_name, profile->regions.count);

    *names = (struct ut_path_names){ report, .names = UT_NEW(struct ut_path_name, report->count) };
    for (uint32_t i = 0; i < profile->regions.count; i++)
        of_regions[i] = add_escaped(&names->escaped, profile->regions.items[i].name);
    for (uint32_t i = 0; i < report->count; i++) {
        const struct ut_row *row = &report->rows[i];
        struct escaped_name own = of_regions[row->region - profile->regions.items];
        const struct ut_path_name *caller =
            row->parent == UT_NO_PARENT ? NULL : &names->names[row->parent];

        names->names[i] = (struct ut_path_name){ own, own.size + (caller ? caller->size + 1 : 0),
                                                 XXH64(names->escaped.data + own.start, own.size,
                                                       caller ? caller->hash : 0) };
    }
    free(of_regions);
}

void ut_path_names_close(struct ut_path_names *names)
{
    ut_bytes_free(&names->escaped);
    ut_bytes_free(&names->text);
    free(names->names);
}

const char *ut_path_name(struct ut_path_names *names, uint32_t row)
{
    const struct ut_row *rows = names->report->rows;
    const struct ut_path_name *name = &names->names[row];

    names->text.size = 0;
    if (rows[row].depth >= MOST_LEVELS || (rows[row].depth > 0 && name->size > MOST_BYTES)) {
        /* In a name, only an x follows a backslash. */
        ut_bytes_printf(&names->text, "\\" UT_CUT_MARK "/%.*s", names->names[rows[row].parent].hash,
                        (int)name->own.size, names->escaped.data + name->own.start);
        return ut_must(names->text.failed ? NULL : names->text.data);
    }

    /* A row knows only its parent, so the text is filled from its end. */
    char *text = ut_must(ut_bytes_extend(&names->text, name->size + 1));

    for (; row != UT_NO_PARENT; row = rows[row].parent) {
        name = &names->names[row];

        char *start = text + name->size - name->own.size;

        memcpy(start, names->escaped.data + name->own.start, name->own.size);
        if (rows[row].depth > 0)
            start[-1] = '/';
    }
    return text;
}
