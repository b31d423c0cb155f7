#include "tool/index/store/stamp.h"

#include "base/files.h"
#include "base/must.h"
#include "tool/cores/cores.h"
#include "tool/trace/files.h"

#include <fcntl.h>
#include <unistd.h>

/* Those are the names of some hundred files. */
enum { NAME_BYTES_PER_THREAD = 4096 };

uint64_t ut_stamp_of_file(const struct stat *status)
{
    return ut_key_of(ut_key_of(status->st_ino, (uint64_t)status->st_size),
                     (uint64_t)status->st_mtim.tv_sec * 1000000000 +
                         (uint64_t)status->st_mtim.tv_nsec);
}

/* One thread's part of a list of files. */
struct stamping {
    const char *directory;
    const struct ut_bytes *names;
    size_t part, parts;
    struct ut_trace_stamp sums;
};

static void add_file(struct ut_trace_stamp *sums, int directory, const char *name)
{
    struct stat status;

    if (fstatat(directory, name, &status, 0) == 0) {
        sums->stamp += ut_key_of(ut_stamp_of_file(&status), (uint64_t)status.st_ctim.tv_nsec);
        sums->bytes += (uint64_t)status.st_size;
    }
}

static bool add_name(const char *name, void *names)
{
    ut_bytes_put_text(names, name);
    return true;
}

static void *stamp_part(void *item)
{
    struct stamping *own = item;
    struct ut_trace_stamp sums = { 0 };
    int directory = open(own->directory, O_PATH | O_CLOEXEC);
    struct ut_cursor cursor = ut_cursor_over(own->names);

    for (size_t i = 0; cursor.left > 0; i++) {
        const char *name = ut_cursor_text(&cursor);

        if (i % own->parts == own->part)
            add_file(&sums, directory, name);
    }
    if (directory >= 0)
        close(directory);
    own->sums = sums;
    return NULL;
}

struct ut_trace_stamp ut_stamp_of_trace(const char *anchor)
{
    int stem = ut_stem_length(anchor);
    char definitions[PATH_MAX], directory[PATH_MAX];
    struct ut_trace_stamp all = { 0 };
    struct ut_bytes names = { 0 };

    add_file(&all, AT_FDCWD, anchor);
    if (ut_path_format(definitions, "%.*s.def", stem, anchor))
        add_file(&all, AT_FDCWD, definitions);
    if (ut_path_format(directory, "%.*s", stem, anchor))
        ut_list_directory(directory, add_name, &names);

    size_t count = UT_MIN(1 + names.size / NAME_BYTES_PER_THREAD, ut_core_count());
    struct stamping *parts = UT_NEW(struct stamping, count);

    for (size_t i = 0; i < count; i++)
        parts[i] = (struct stamping){ directory, &names, i, .parts = count };
    ut_run_side_by_side(stamp_part, parts, count, sizeof *parts);
    for (size_t i = 0; i < count; i++) {
        all.stamp += parts[i].sums.stamp;
        all.bytes += parts[i].sums.bytes;
    }
    ut_bytes_free(&names);
    free(parts);
    return all;
}
