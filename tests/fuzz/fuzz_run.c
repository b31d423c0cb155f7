/* What a killed job has left: its marker, in 512 bytes, and the state of one rank after another. */
#include "support.h"

#include "results/recover/finish.h"
#include "tool/status/status.h"

#include <string.h>

enum { MARKER_BYTES = 512, MOST_RANKS = 4 };

static void write_files(struct ut_cursor files)
{
    const char *marker = ut_cursor_take(&files, MARKER_BYTES);
    char name[32];

    if (marker)
        scratch_file("run/" UT_MARKER_NAME, marker, strnlen(marker, MARKER_BYTES));
    for (int rank = 0; rank < MOST_RANKS && files.left >= sizeof(struct ut_spool_header); rank++) {
        uint64_t used;

        memcpy(&used, files.at + offsetof(struct ut_spool_header, used), sizeof used);
        used = UT_MIN(used, files.left);
        snprintf(name, sizeof name, "run/" UT_SPOOL_NAME "/%d" UT_STATE_SUFFIX, rank);
        scratch_file(name, ut_cursor_take(&files, used), used);
    }
}

static void show_status(const struct ut_spool_files *spool_files)
{
    struct ut_job_state job;
    struct ut_hangs hangs = { 0 };
    struct ut_status status = { spool_files->directory, &job, &hangs, true };

    if (!ut_job_state_read(&job, spool_files)) {
        ut_hangs_find(&hangs, &job);
        REQUIRE(ut_status_write_text(&status, stdout));
        REQUIRE(ut_status_write_json(&status, stdout));
    }
    ut_hangs_free(&hangs);
    ut_job_state_free(&job);
}

static void recover(const struct ut_spool_files *spool_files)
{
    static struct ut_claim claim;

    REQUIRE(ut_directory_claim_again(&claim, spool_files->directory, ut_writer_seems_at_work));
    ut_finish_run(spool_files, &claim.draft, NULL);
    ut_directory_release(&claim);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    return mutate_numbers(data, size, most, seed, 4);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct ut_spool_files spool_files;
    struct ut_bytes files = { 0 };

    scratch_clear();
    unpack((struct ut_cursor){ (const char *)data, size, false }, &files);

    const char *directory = scratch_directory("run");

    scratch_directory("run/" UT_SPOOL_NAME);
    write_files(ut_cursor_over(&files));
    if (!ut_spool_files_of_run(&spool_files, directory) && spool_files.marker.ranks <= MOST_RANKS) {
        show_status(&spool_files);
        recover(&spool_files);
    }
    ut_spool_files_free(&spool_files);
    ut_bytes_free(&files);
    return 0;
}
