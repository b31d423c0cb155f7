/* A TAU trace: a byte that chooses the files' names, the definitions, a NUL, and the records. */
#include "support.h"

#include "base/files.h"
#include "run/directory.h"
#include "spool/check.h"
#include "tool/import/tau/tau.h"

#include <string.h>
#include <unistd.h>

/* Each rank costs several files, and a few records may name a thousand. */
enum { MOST_FINISHED_RANKS = 4 };

static const struct {
    const char *definitions, *records;
} forms[] = {
    { "tau/events.0.edf", "tau/tautrace.0.0.0.trc" },
    { "tau/events.0.edf", "tau/tau.0000.trc" },
    { "tau/tau.edf", "tau/tau.trc" },
    { "tau/events.1.edf", "tau/tautrace.1.0.2.trc" },
};

/* Whatever the trace is like, the spools that we make of it must be sound. */
static void check_spools(const struct ut_imported_run *job)
{
    char path[PATH_MAX];

    for (uint32_t rank = 0; rank < job->ranks; rank++) {
        struct ut_spool_reader spool;

        ut_path_format(path, "%s/" UT_SPOOL_NAME "/%u" UT_STATE_SUFFIX, job->directory, rank);
        if (access(path, F_OK) != 0)
            continue;
        REQUIRE(!ut_spool_read_files(&spool, path, "") && !ut_spool_check(&spool));
        ut_spool_reader_close(&spool);
    }
}

static void import(const char *directory)
{
    static struct ut_claim claim;
    struct ut_imported_run job = { .directory = scratch_directory("run"), .draft = &claim.draft };
    struct ut_claim_request request = { .wanted = job.directory,
                                        .marker = &(struct ut_marker){ .id = "fuzz" },
                                        .kind = UT_WRITER_COMMAND };
    struct ut_bytes problems = { 0 };
    struct ut_tau_files files;

    REQUIRE(ut_directory_claim(&claim, &request));
    if (ut_tau_files_find(&files, directory, &problems) &&
        ut_import_tau(&job, "fuzz", &files, &problems)) {
        check_spools(&job);
        if (job.ranks <= MOST_FINISHED_RANKS)
            ut_finish_imported_run(&job);
    }
    ut_directory_release(&claim);
    ut_tau_files_free(&files);
    ut_bytes_free(&problems);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    return mutate_numbers(data, size, most, seed, 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *end = size > 1 ? memchr(data + 1, '\0', size - 1) : NULL;

    if (!end)
        return 0;
    scratch_clear();

    const char *directory = scratch_directory("tau");
    size_t form = data[0] % UT_COUNT_OF(forms);

    scratch_file(forms[form].definitions, data + 1, (size_t)(end - data - 1));
    scratch_file(forms[form].records, end + 1, (size_t)(data + size - end - 1));
    import(directory);
    return 0;
}
