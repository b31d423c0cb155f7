#include "runtime/family.h"

#include "base/descriptors.h"
#include "base/entries.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/lock.h"
#include "core/clock.h"
#include "core/meter.h"
#include "core/process.h"
#include "run/ancestors.h"
#include "run/earlier.h"
#include "run/liveness.h"
#include "run/processes.h"
#include "run/spawn_offer.h"
#include "runtime/startup.h"
#include "spool/writer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

/* The number changes with struct ut_family, since a descendant may have another release. */
#define MEMORY_NAME "unitrace-family-1"

struct offer {
    struct ut_process_identity spawner;
    struct ut_family family;
};

struct ut_family *ut_family;
struct ut_spool_ancestors ut_ancestors;

static struct {
    int fd; /* for new programs to find; the program may close it */
    ino_t inode;
    bool is_by_spawn;
    struct ut_lock spawning;
    unsigned spawns; /* that are under way */
} own = { .fd = -1 };

static struct ut_family *map(int fd)
{
    struct stat status = { 0 };

    if (fd >= 0 && (fstat(fd, &status) != 0 || (size_t)status.st_size != sizeof *ut_family ||
                    status.st_uid != geteuid()))
        return NULL;

    void *pages = ut_sys_mmap(NULL, sizeof *ut_family, PROT_READ | PROT_WRITE,
                              MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);

    return pages == MAP_FAILED ? NULL : pages;
}

static void unmap(struct ut_family *family)
{
    UT_SYSCALL(SYS_munmap, family, sizeof *family);
}

static bool attach(int fd)
{
    struct stat status = { 0 };

    ut_family = fd >= 0 && fstat(fd, &status) == 0 ? map(fd) : NULL;
    own.fd = ut_family ? fd : -1;
    own.inode = status.st_ino;
    if (fd >= 0 && !ut_family)
        ut_sys_close(fd);
    return ut_family;
}

static void detach(void)
{
    struct stat status;

    if (own.fd >= 0 && fstat(own.fd, &status) == 0 && status.st_ino == own.inode)
        ut_sys_close(own.fd);
    unmap(ut_family);
    ut_family = NULL;
    own.fd = -1;
}

/* Without a descriptor, forked children still share it. */
static bool allocate(void)
{
    int fd = ut_move_high((int)UT_SYSCALL(SYS_memfd_create, MEMORY_NAME, MFD_CLOEXEC));

    if (fd >= 0)
        UT_SYSCALL(SYS_ftruncate, fd, sizeof *ut_family);
    return attach(fd) || (ut_family = map(-1));
}

static uint64_t hash_output(void)
{
    const char *output = getenv("UNITRACE_OUTPUT");

    return output && *output ? ut_hash_bytes(0, output, strlen(output)) | 1 : 0;
}

/* The memory is shared with a spawner on this host, and else a copy. */
static bool accept_offer(void)
{
    static struct offer offer;

    if (!ut_spawn_offer_read(ut_startup.first_directory, &offer, sizeof offer))
        return false;
    ut_ancestors = (struct ut_spool_ancestors){ { (uint32_t)offer.spawner.pid } };
    if (ut_is_this_machine(&offer.spawner) &&
        ut_identity_start_time(offer.spawner.pid) == offer.spawner.start_time &&
        attach(ut_process_open_memory((long)offer.spawner.pid, MEMORY_NAME)))
        return true;
    if (allocate())
        memcpy(ut_family, &offer.family, sizeof *ut_family);
    return ut_family;
}

/* A program that was given a UNITRACE_OUTPUT of its own is meant to be a run of its own. */
void ut_family_find(void)
{
    struct ut_ancestor_search search = { MEMORY_NAME, false, ut_ancestors.pids, UT_MOST_ANCESTORS };

    if (!attach(ut_ancestors_open_memory(&search)))
        own.is_by_spawn = accept_offer();
    if (ut_family &&
        (ut_family->place == UT_PLACE_NONE ||
         (!own.is_by_spawn && hash_output() && hash_output() != ut_family->output_hash)))
        detach();
    ut_process_is_descendant = ut_family;
}

bool ut_family_is_by_spawn(void)
{
    return own.is_by_spawn;
}

void ut_family_create(void)
{
    if (ut_family || !allocate())
        return;
    ut_family->output_hash = hash_output();
    ut_family->mode = ut_settings.mode;
    ut_family->ticks_are_counter = ut_clock_is_counter;
    ut_path_format(ut_family->early, "%s/%s%016" PRIx64 "%s", ut_startup_nearest_place(),
                   UT_EARLY_SPOOL_PREFIX, ut_startup_identity_hash(), UT_PROCESSES_SUFFIX);
}

/* A process that loads MPI late has had a run of its own. */
static void move_entry(const char *directory, uint32_t rank)
{
    static char old[PATH_MAX], new[PATH_MAX];

    if (!ut_processes_entry(old, ut_family->run, ut_family->rank) || access(old, F_OK) != 0 ||
        !ut_processes_entry(new, directory, rank))
        return;
    if (ut_processes_make(new))
        rmdir(new);
    rename(old, new);
    ut_processes_tidy(ut_family->run, ut_family->rank);
}

/* The early directory may also be left from the program that this process ran before an exec. */
void ut_family_set_run(const char *directory, const char *id, uint32_t rank)
{
    if (!ut_family)
        return;

    bool had_run = ut_family->has_run;
    unsigned open = UT_PLACE_OPEN;

    if (had_run && (strcmp(id, ut_family->run_id) != 0 || rank != ut_family->rank))
        move_entry(directory, rank);
    ut_family->rank = rank;
    snprintf(ut_family->run_id, sizeof ut_family->run_id, "%s", id);
    snprintf(ut_family->run, sizeof ut_family->run, "%s", directory);
    ut_family->has_run = true;
    if (had_run)
        return;
    atomic_compare_exchange_strong(&ut_family->place, &open,
                                   access(ut_family->early, F_OK) == 0 ? UT_PLACE_EARLY
                                                                       : UT_PLACE_IN_RUN);
    if (ut_family->place == UT_PLACE_EARLY &&
        !(ut_processes_make(ut_family->early) &&
          ut_processes_link(directory, rank, ut_family->early)))
        ut_family->has_lost_one = true;
}

void ut_family_dissolve(void)
{
    static char directory[PATH_MAX];

    if (!ut_family || ut_process_is_descendant)
        return;
    if (ut_family->started > 0 && ut_family_find_directory(directory)) {
        ut_remove_flat_directory(directory);
        ut_family_tidy();
    }
    ut_family->place = UT_PLACE_NONE;
}

void ut_family_note_results(uint64_t taken_ticks)
{
    if (!ut_family)
        return;
    ut_family->taken_ticks = taken_ticks;
    ut_family->written_ticks = ut_clock_now();
    ut_family->results.is_written = true;
}

void ut_family_tell_outer_job(void)
{
    int fd = ut_ancestors_open_memory(
        &(struct ut_ancestor_search){ MEMORY_NAME, .passes_launchers = true });
    struct ut_family *outer = fd >= 0 ? map(fd) : NULL;

    if (outer) {
        outer->has_other_job = true;
        unmap(outer);
    }
    if (fd >= 0)
        ut_sys_close(fd);
}

void ut_family_leave(void)
{
    ut_family->started--;
    ut_family->has_new_rank = !own.is_by_spawn;
    ut_family_tidy();
    ut_queue_set_descendant(NULL);
    ut_queue_write_all(); /* a write that is under way still uses the family's pages */
    detach();
    ut_process_is_descendant = own.is_by_spawn = false;
    ut_family_create();
}

/* Another job may have taken the run's name. */
static bool has_run_in_place(void)
{
    static char path[PATH_MAX], marker[256];

    return ut_path_format(path, "%s/%s", ut_family->run, UT_MARKER_NAME) &&
           ut_read_start(path, marker, sizeof marker) > 0 && strstr(marker, ut_family->run_id);
}

static enum ut_family_place choose_place(void)
{
    unsigned open = UT_PLACE_OPEN;

    atomic_compare_exchange_strong(&ut_family->place, &open, UT_PLACE_EARLY);
    return ut_family->place;
}

static bool make_directory(char directory[PATH_MAX])
{
    if (choose_place() == UT_PLACE_EARLY)
        return ut_path_format(directory, "%s", ut_family->early) && ut_processes_make(directory);
    return has_run_in_place() && ut_processes_entry(directory, ut_family->run, ut_family->rank) &&
           ut_processes_make(directory);
}

char *ut_family_admit(void)
{
    static char directory[PATH_MAX], mark[PATH_MAX];
    unsigned earlier = ut_family->started++;

    if (earlier > UT_MAX_DESCENDANTS || ut_family->place == UT_PLACE_NONE)
        return NULL;
    if (!make_directory(directory)) {
        ut_family->has_lost_one = true;
        return NULL;
    }
    if (earlier < UT_MAX_DESCENDANTS)
        return directory;
    if (ut_path_format(mark, "%s/%s", directory, UT_LIMIT_NAME))
        ut_sys_close(ut_sys_open(mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
    return NULL;
}

bool ut_family_find_run(char directory[PATH_MAX])
{
    if (!ut_family || !ut_family->has_run)
        return false;
    return ut_marker_has_id(ut_family->run, ut_family->run_id)
               ? ut_path_format(directory, "%s", ut_family->run)
               : ut_earlier_find(ut_family->run, ut_family->run_id, directory);
}

bool ut_family_find_directory(char directory[PATH_MAX])
{
    static char run[PATH_MAX];

    if (ut_family && ut_family->place == UT_PLACE_EARLY)
        return ut_path_format(directory, "%s", ut_family->early);
    return ut_family_find_run(run) && ut_processes_find(directory, run, ut_family->rank);
}

void ut_family_tidy(void)
{
    static char run[PATH_MAX];
    bool is_early = ut_family->place == UT_PLACE_EARLY;

    if (is_early && rmdir(ut_family->early) != 0 && errno != ENOENT)
        return;
    if (!ut_family_find_run(run))
        return;
    ut_processes_tidy(run, ut_family->rank);
    if (is_early)
        ut_family->place = UT_PLACE_IN_RUN;
}

void ut_family_fork_child(pid_t parent)
{
    if (!ut_family)
        return;
    if (!ut_process_is_descendant)
        ut_ancestors = (struct ut_spool_ancestors){ 0 };
    memmove(ut_ancestors.pids + 1, ut_ancestors.pids,
            sizeof ut_ancestors.pids - sizeof *ut_ancestors.pids);
    ut_ancestors.pids[0] = (uint32_t)parent;
    ut_process_is_descendant = true;
    own.is_by_spawn = false;
    own.spawns = 0;
    ut_lock_drop(&own.spawning);
}

/* A copy on another host cannot follow a change of the place, so that is fixed now. */
void ut_family_begin_spawn(void)
{
    static struct offer offer;
    struct ut_own_work work;

    ut_own_work_begin(&work);
    ut_lock_take(&own.spawning);
    if (own.spawns++ == 0 && ut_family && choose_place() != UT_PLACE_NONE) {
        offer.spawner = *ut_this_process();
        memcpy(&offer.family, ut_family, sizeof offer.family);
        ut_spawn_offer_make(ut_startup.first_directory, &offer, sizeof offer);
    }
    ut_lock_drop(&own.spawning);
    ut_own_work_end(&work);
}

void ut_family_end_spawn(void)
{
    struct ut_own_work work;

    ut_own_work_begin(&work);
    ut_lock_take(&own.spawning);
    if (--own.spawns == 0 && ut_family)
        ut_spawn_offer_withdraw(ut_startup.first_directory);
    ut_lock_drop(&own.spawning);
    ut_own_work_end(&work);
}
