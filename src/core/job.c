#include "core/job.h"

#include "base/files.h"
#include "base/guest.h"
#include "base/hash.h"
#include "base/text.h"
#include "core/clock.h"
#include "core/identity.h"
#include "core/process.h"
#include "core/warn.h"
#include "finalize/finalize.h"
#include "profile/file.h"
#include "run/directory.h"
#include "run/launcher.h"
#include "spool/writer.h"
#include "unify/offsets.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The rank that is fittest leads; among equals, the lowest. */
enum fitness { SWITCHED_OFF, CANNOT_WRITE, CAN_WRITE };

/* What the leader tells the others. */
struct decision {
    char run_id[UT_RUN_ID_SIZE];
    bool leader_could_write;
    char directory[PATH_MAX]; /* empty if nothing can be saved */
};

static struct {
    char first_directory[PATH_MAX];
    uint64_t start_seconds;
    char unique_name[UT_RUN_ID_SIZE];
    int output_error, spool_error; /* why the wanted places cannot be written; or 0 */
    bool joined, has_claim;
    long lone_rank; /* under a launcher but without MPI_Init, a process is a run of its own; else 0
                     */
    struct ut_transport transport;
    struct decision decision;
    struct ut_claim claim;
} job;

void ut_job_prepare(void)
{
    struct ut_clock_reading now = ut_clock_read_all();
    char host[HOST_NAME_MAX + 1] = "";

    if (!getcwd(job.first_directory, sizeof job.first_directory))
        job.first_directory[0] = '.';
    gethostname(host, sizeof host - 1);
    job.start_seconds = now.real_ns / 1000000000;
    snprintf(job.unique_name, sizeof job.unique_name, "%016" PRIx64 "-%016" PRIx64, now.real_ns,
             ut_hash_bytes((uint64_t)getpid(), host, strlen(host)));
}

static const char *wanted_place(void)
{
    return ut_settings.output[0] ? ut_settings.output : job.first_directory;
}

static bool create_spool(const char *directory, bool stay)
{
    char name[sizeof UT_EARLY_SPOOL_PREFIX + UT_RUN_ID_SIZE];

    snprintf(name, sizeof name, "%s%016" PRIx64, UT_EARLY_SPOOL_PREFIX, ut_identity_hash());
    return ut_spool_create_files(directory, name, stay);
}

bool ut_job_place_spool(void)
{
    static char nearest[PATH_MAX];
    const char *temporary = getenv("TMPDIR");
    struct stat status;

    if (ut_settings.spool[0]) {
        if (ut_make_directories(ut_settings.spool) && create_spool(ut_settings.spool, true))
            return true;
        job.spool_error = errno;
    }
    ut_path_format(nearest, "%s", wanted_place());
    while (stat(nearest, &status) != 0 && errno == ENOENT && strlen(nearest) > 1)
        ut_path_cut(nearest);
    if (create_spool(nearest, false))
        return true;
    job.output_error = errno;
    return create_spool(job.first_directory, false) ||
           create_spool(temporary && *temporary == '/' ? temporary : "/tmp", false);
}

static void name_run(char *name, size_t size)
{
    const char *job_id = ut_launcher_job_id();
    char time[UT_NUMBER_SIZE];

    snprintf(name, size, "unitrace-%.100s-%s%s%s", program_invocation_short_name,
             ut_text_utc(time, job.start_seconds), job_id ? "-" : "", job_id ? job_id : "");
}

static bool claim(const char *wanted)
{
    static char place[PATH_MAX];
    char name[NAME_MAX], suffix[32] = "";

    if (job.lone_rank > 0)
        snprintf(suffix, sizeof suffix, "-rank%ld", job.lone_rank);
    name_run(name, sizeof name - sizeof suffix);
    memcpy(name + strlen(name), suffix, sizeof suffix);

    /* Not beside the wanted directory if that is the working one, which holds other files. */
    bool is_inside = strcmp(wanted, job.first_directory) == 0;

    return ut_path_format(place, "%s%s", is_inside && *suffix ? "" : wanted,
                          *wanted && !is_inside ? suffix : "") &&
           ut_directory_claim(&job.claim, place, job.first_directory, name, job.unique_name);
}

/* The path as the user would type it in the directory where the job was started. */
static const char *shown(const char *path)
{
    size_t length = strlen(job.first_directory);
    bool is_inside = strncmp(path, job.first_directory, length) == 0 && path[length] == '/';

    return is_inside && path[length + 1] != '-' ? path + length + 1 : path;
}

static void announce(void)
{
    const char *path = shown(job.claim.path);

    if (job.lone_rank > 0)
        return;
    if (job.claim.met_live_run)
        ut_warn("another job is writing to %s, so the results go to %s", shown(ut_settings.output),
                path);
    else if (job.claim.earlier[0] && !ut_settings.quiet)
        ut_say("results go to %s (the earlier run there is now %s)", path,
               shown(job.claim.earlier));
    else if (!ut_settings.quiet)
        ut_say("results go to %s", path);
}

static void decide(void)
{
    memcpy(job.decision.run_id, job.unique_name, sizeof job.decision.run_id);
    job.decision.leader_could_write = job.output_error == 0;
    if (!job.has_claim && (job.has_claim = claim(ut_settings.output))) {
        announce();
    } else if (!job.has_claim) {
        const char *cause = ut_error_text(errno);

        job.decision.leader_could_write = false;
        job.has_claim = ut_settings.output[0] && claim("");
        if (job.has_claim)
            ut_warn("cannot write to %s (%s), so the results go to %s", wanted_place(), cause,
                    shown(job.claim.path));
        else
            ut_warn("cannot write to %s (%s), so no results are saved. Set UNITRACE_OUTPUT to a "
                    "directory that can be written",
                    wanted_place(), cause);
    }
    if (job.has_claim)
        ut_profile_file_reserve(job.claim.path, job.transport.size);
    ut_path_format(job.decision.directory, "%s", job.has_claim ? job.claim.path : "");
}

static void follow_decision(void)
{
    static char spool_directory[PATH_MAX];
    char rank[16];

    ut_spool_header->ranks = job.transport.size;
    ut_spool_header->rank = job.transport.rank;
    memcpy(ut_spool_header->run_id, job.decision.run_id, sizeof job.decision.run_id);
    if (!job.decision.directory[0]) {
        ut_spool_remove_files();
        return;
    }
    if (job.spool_error)
        ut_warn("cannot write to UNITRACE_SPOOL=%s (%s); it is ignored", ut_settings.spool,
                ut_error_text(job.spool_error));
    if (job.output_error && job.decision.leader_could_write)
        ut_warn("some ranks cannot write to %s (%s)", wanted_place(),
                ut_error_text(job.output_error));

    snprintf(rank, sizeof rank, "%" PRIu32, job.transport.rank);
    if (!ut_path_format(spool_directory, "%s/%s", job.decision.directory, UT_SPOOL_NAME) ||
        !ut_spool_join(spool_directory, rank))
        ut_note("some ranks could not put their spool in the run's directory (%s)",
                ut_error_text(errno));
}

/* At the start and at the end, so that drift shows. */
static void measure_clock_offset(void)
{
    if (job.transport.size == 1)
        return;

    struct ut_clock_offset offset =
        ut_offsets_measure(&job.transport, &ut_spool_header->identity, ut_clock_monotonic_ns);
    struct ut_guest guest;

    ut_guest_begin(&guest);
    ut_spool_add(UT_BLOCK_OFFSET, &offset, sizeof offset);
    ut_guest_end(&guest);
}

bool ut_job_join(const struct ut_transport *transport, bool has_spool)
{
    enum fitness fitness = ut_settings.mode == UT_MODE_OFF ? SWITCHED_OFF
                           : job.output_error              ? CANNOT_WRITE
                                                           : CAN_WRITE;

    job.lone_rank = transport || ut_launcher_size() <= 1 ? 0 : ut_launcher_rank();
    job.transport = transport ? *transport : (struct ut_transport){ .size = 1 };

    uint64_t votes[] = { UT_PAIR(fitness, ~job.transport.rank), !has_spool };

    ut_tree_maximum(&job.transport, votes, UT_COUNT_OF(votes));
    if (UT_HIGH(votes[0]) == SWITCHED_OFF)
        return false;
    if (votes[1]) {
        if (job.transport.rank == 0)
            ut_say("warning: nothing is recorded, since a rank is out of memory or called MPI_Init "
                   "in a forked child");
        return false;
    }
    job.transport.root = ~UT_LOW(votes[0]);
    ut_speaks_for_job = ut_tree_is_root(&job.transport) && (transport || ut_speaks_for_job);

    if (ut_tree_is_root(&job.transport))
        decide();
    ut_tree_share(&job.transport, &job.decision, sizeof job.decision);
    follow_decision();
    if (!transport && ut_launcher_size() > 1)
        ut_warn("without MPI_Init, each of the %ld processes is a run of its own; from the second "
                "on, their names end in -rank and a number",
                ut_launcher_size());
    measure_clock_offset();

    /* It had taken itself for a serial program before it loaded MPI. */
    if (job.has_claim && !ut_tree_is_root(&job.transport)) {
        ut_directory_abandon(&job.claim);
        job.has_claim = false;
    }
    job.joined = true;
    return true;
}

bool ut_job_has_joined(void)
{
    return job.joined;
}

void ut_job_finish(void)
{
    measure_clock_offset();

    struct ut_spool_reader spool;
    size_t extent_count;
    int journal_fd;
    struct ut_spool_extent *extents = ut_spool_extents(&extent_count, &journal_fd);
    const char *problem = ut_spool_read_extents(&spool, extents, extent_count, journal_fd);
    const char *directory = job.decision.directory[0] ? job.decision.directory : NULL;
    struct ut_finalize_request request = {
        .transport = &job.transport,
        .spool = problem ? NULL : &spool,
        .directory = directory,
        .shown_directory = directory ? shown(directory) : NULL,
        .quiet = ut_settings.quiet || job.lone_rank > 0,
        .prints_warnings = job.lone_rank == 0,
    };

    if (ut_finalize(&request))
        ut_spool_remove_files();
    ut_spool_reader_close(&spool);
    free(extents);
    ut_tree_barrier(&job.transport);
    if (job.has_claim)
        ut_directory_release(&job.claim);
}

void ut_job_discard(void)
{
    ut_spool_remove_files();
    if (job.has_claim)
        ut_directory_abandon(&job.claim);
    job.has_claim = false;
}

/* The other ranks may never know of it, so whichever comes first to make a file speaks. */
void ut_job_warn_of_early_end(const char *how)
{
    static char token[PATH_MAX];
    const char *directory = job.decision.directory;

    if (!directory[0] || !ut_path_format(token, "%s/%s/ended-early", directory, UT_SPOOL_NAME))
        return;
    ut_speaks_for_job = mknod(token, S_IFREG | 0600, 0) == 0 || errno != EEXIST;
    ut_warn("the program ended %s, so no results were written; its events stay in %s/%s", how,
            shown(directory), UT_SPOOL_NAME);
}
