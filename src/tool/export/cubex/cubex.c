/* The CUBE 4 format of Scalasca and Score-P. docs/reference/export.md describes the mapping. */
#include "base/say.h"
#include "tool/export/cubex/anchor.h"
#include "tool/export/cubex/data.h"
#include "tool/export/export.h"

#include <inttypes.h>

enum { NS_PER_S = 1000000000 };

/* Cube's reader misses the member after one whose size is a multiple of 512. Only the anchor can
 * have such a size, so it comes last. */
static bool write_members(struct ut_tar *tar, const struct ut_cubex_layout *layout)
{
    struct ut_bytes anchor = { 0 };

    for (uint32_t i = 0; i < layout->metrics.count; i++) {
        if (!ut_cubex_write_data(tar, layout, i))
            return false;
    }
    ut_cubex_put_anchor(&anchor, layout);

    bool written = ut_tar_add_bytes(tar, "anchor.xml", &anchor);

    ut_bytes_free(&anchor);
    return written;
}

static void tell_outcome(const char *path, uint32_t paths, uint32_t columns)
{
    const char *ending = strrchr(path, '.');

    if (!ending || strcmp(ending, ".cubex") != 0)
        ut_say("warning: Cube opens only files whose names end in .cubex");
    ut_say("wrote %" PRIu32 " call path%s on %" PRIu32 " thread%s to %s", paths,
           paths == 1 ? "" : "s", columns, columns == 1 ? "" : "s", path);
}

bool ut_export_cubex(const struct ut_profile *profile, const struct ut_export_options *options)
{
    struct ut_new_file file;

    if (!ut_new_file_open(&file, options->output))
        return false;

    struct ut_tar tar;
    struct ut_cubex_layout layout = { 0 };
    bool done = ut_tar_begin(&tar, &file, profile->job.start_real_ns / NS_PER_S) &&
                ut_cubex_layout_make(&layout, profile) && write_members(&tar, &layout);

    done = ut_new_file_finish(&file, ut_tar_end(&tar, done));
    if (done)
        tell_outcome(file.path, profile->paths.count, layout.columns.count);
    ut_cubex_layout_free(&layout);
    return done;
}
