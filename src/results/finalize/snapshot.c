#include "results/finalize/snapshot.h"

#include "base/files.h"
#include "base/text.h"
#include "model/run_files.h"
#include "profile/file.h"
#include "results/profile/encode.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static bool make_directory(char path[PATH_MAX], const char *run, const char *label, uint32_t rank)
{
    enum { LONGEST_LABEL = 200 };
    char mark[UT_CUT_MARK_LENGTH + 1];
    size_t length = ut_text_cut_distinct(label, LONGEST_LABEL, mark);

    if (!ut_path_format(path, "%s/%s/%.*s%s.%" PRIu32, run, UT_SNAPSHOTS_NAME, (int)length, label,
                        mark, rank))
        return false;
    for (char *at = path + strlen(run) + sizeof UT_SNAPSHOTS_NAME + 1; (at = strchr(at, '/'));)
        *at = '_';
    return ut_make_directories(path);
}

const char *ut_write_profile_alone(struct ut_process_spools spools, const char *directory,
                                   const char *warning)
{
    struct ut_unified_rank unified;
    struct ut_bytes sections = { 0 };
    struct ut_profile_file file;

    if (ut_unify(&unified, &(struct ut_transport){ .size = 1 }, spools))
        ut_profile_encode_alone(&sections, &unified);
    else
        sections.failed = true;
    ut_unified_free(&unified);
    if (warning)
        ut_profile_encode_warning(&sections, warning);
    ut_profile_encode_end(&sections);
    ut_profile_file_open(&file, directory);
    ut_profile_file_write(&file, &sections);
    ut_bytes_free(&sections);
    return ut_profile_file_publish(&file) ? NULL : ut_error_text(file.error);
}

const char *ut_snapshot_write(const struct ut_spool_reader *spool, uint64_t ticks,
                              const char *run_directory, const char *label)
{
    char path[PATH_MAX];

    if (!make_directory(path, run_directory, label, spool->header->rank))
        return ut_error_text(errno);
    return ut_write_profile_alone(UT_ONE_PROCESS(spool, ticks), path,
                                  "this is a snapshot of one process while it ran");
}
