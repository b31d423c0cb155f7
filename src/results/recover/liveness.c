#include "results/recover/liveness.h"

#include "base/arch/arch.h"

#include "base/entries.h"
#include "base/files.h"
#include "base/say.h"

#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_S UINT64_C(1000000000)

enum { LATE_PERIODS = 2, LONGEST_WAIT_S = 60 };

static uint64_t read_ns(clockid_t clock)
{
    struct timespec now = { 0 };

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

uint64_t ut_time_of_day_ns(void)
{
    return read_ns(CLOCK_REALTIME);
}

struct ut_instant ut_instant_now(void)
{
    return (struct ut_instant){ UT_ARCH_HAS_COUNTER ? ut_counter_read() : 0,
                                read_ns(CLOCK_MONOTONIC_RAW) };
}

uint64_t ut_ticks_at(const struct ut_spool_header *header, struct ut_instant instant)
{
    if (header->ticks_are_counter && UT_ARCH_HAS_COUNTER)
        return instant.counter;
    return instant.monotonic_ns - (uint64_t)ut_this_process()->monotonic_shift_ns +
           (uint64_t)header->identity.monotonic_shift_ns;
}

static uint64_t patience_ns(const struct ut_spool_checkpoint *checkpoint)
{
    return UT_MIN(checkpoint->period_ns, LONGEST_WAIT_S * NS_PER_S) * LATE_PERIODS + NS_PER_S;
}

bool ut_checkpoint_is_fresh(const struct ut_spool_checkpoint *checkpoint)
{
    uint64_t now = ut_time_of_day_ns(), then = checkpoint->reading.real_ns;

    return UT_MAX(now, then) - UT_MIN(now, then) < patience_ns(checkpoint);
}

struct archives {
    char drafts[PATH_MAX], directory[PATH_MAX];
    uint64_t stamps; /* the sum over their files; 0 without any */
};

static bool add_stamp(const char *name, void *context)
{
    struct archives *archives = context;
    char path[PATH_MAX];

    if (ut_path_format(path, "%s/%s", archives->directory, name))
        archives->stamps += ut_file_stamp(path);
    return true;
}

static bool add_draft(const char *writer, void *context)
{
    struct archives *archives = context;

    if (ut_path_format(archives->directory, "%s/%s/%s", archives->drafts, writer, UT_ARCHIVE_NAME))
        ut_list_directory(archives->directory, add_stamp, archives);
    return true;
}

/* A job of an earlier release has no draft, and writes its archive in place. */
static uint64_t stamp_of_archive(const char *run)
{
    struct archives archives = { .stamps = 0 };

    if (ut_path_format(archives.drafts, "%s/%s/%s", run, UT_SPOOL_NAME, UT_DRAFT_NAME))
        ut_list_directory(archives.drafts, add_draft, &archives);
    if (!ut_has_entry(run, UT_ANCHOR_NAME) &&
        ut_path_format(archives.directory, "%s/%s", run, UT_ARCHIVE_NAME))
        ut_list_directory(archives.directory, add_stamp, &archives);
    return archives.stamps;
}

/* A job writes no more checkpoints once it has begun to write its results. */
static bool archive_grows(const char *run, const struct ut_spool_reader *spool)
{
    uint64_t stamp = stamp_of_archive(run);
    uint64_t deadline = read_ns(CLOCK_MONOTONIC) + patience_ns(spool->checkpoint);

    if (stamp == 0)
        return false;
    ut_say("waiting to see whether the job still writes its archive on %s",
           spool->header->identity.host);
    while (stamp_of_archive(run) == stamp) {
        if (read_ns(CLOCK_MONOTONIC) > deadline)
            return false;
        sleep(1);
    }
    return true;
}

static bool writes_on_other_host(const char *run, const char *path, bool waits)
{
    struct ut_spool_reader spool;
    uint64_t stamp = ut_file_stamp(path);
    bool is_checkpoint = !ut_spool_read_files(&spool, path, "") && spool.checkpoint;
    bool is_fresh = is_checkpoint && ut_checkpoint_is_fresh(spool.checkpoint);

    if (is_fresh && waits) {
        ut_say("waiting to see whether the job still runs on %s", spool.header->identity.host);
        while ((is_fresh = ut_checkpoint_is_fresh(spool.checkpoint)) &&
               ut_file_stamp(path) == stamp)
            nanosleep(&(struct timespec){ .tv_nsec = NS_PER_S / 10 }, NULL);
    }
    if (is_checkpoint && !is_fresh && waits && *run)
        is_fresh = archive_grows(run, &spool);
    ut_spool_reader_close(&spool);
    return is_fresh;
}

static time_t written_at(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 ? status.st_mtime : 0;
}

/* The marker's lock is its leader's alone, and some file systems have no locks. */
bool ut_job_lives(const struct ut_spool_files *spool_files, bool waits)
{
    bool lives = !spool_files->is_unclaimed && ut_directory_is_live(spool_files->directory);
    char far[PATH_MAX] = "";
    struct ut_rank_files files;

    for (uint32_t rank = 0; !lives && rank < spool_files->marker.ranks; rank++) {
        struct ut_spool_reader start;

        ut_spool_files_locate(spool_files, rank, &files);
        if (!ut_spool_read_start(&start, files.state[0] ? files.state : files.checkpoint)) {
            const struct ut_process_identity *identity = &start.header->identity;
            const char *state = files.state[0] ? files.state : NULL;
            bool records = start.header->end_ticks == 0;

            lives = records ? ut_process_lives(identity, state) : ut_state_is_locked(state);
            if (records && !ut_is_this_machine(identity) &&
                written_at(files.checkpoint) > written_at(far))
                memcpy(far, files.checkpoint, sizeof far);
        }
        ut_spool_reader_close(&start);
    }
    return lives || (far[0] && writes_on_other_host(spool_files->directory, far, waits));
}
