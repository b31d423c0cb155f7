#include "runtime/startup.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/syscalls.h"
#include "core/clock.h"
#include "core/process.h"
#include "core/texts.h"
#include "run/directory.h"
#include "run/launcher.h"
#include "run/processes.h"
#include "runtime/family.h"
#include "spool/queue.h"
#include "spool/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct ut_startup ut_startup;
bool ut_has_spool;

enum { COMMAND_LINE_BYTES = UT_MAX_TEXT, MAX_ARGUMENTS = 1000 };

static void record_command_line(char *text, size_t size)
{
    const char *end = text + ut_read_start("/proc/self/cmdline", text, size);
    uint32_t place = 0;

    for (const char *word = text; word < end && place < MAX_ARGUMENTS; word += strlen(word) + 1) {
        struct ut_definition_key string = { .kind = UT_KIND_STRING };
        struct ut_definition_key key = { .kind = UT_KIND_ARGUMENT, .argument.position = place++ };

        key.argument.string = ut_id_of(ut_define_text(string, word, NULL));
        ut_define(key, "", 0);
    }
}

void ut_startup_record_command_line(void)
{
    char *text = ut_pages_alloc(COMMAND_LINE_BYTES);

    if (text)
        record_command_line(text, COMMAND_LINE_BYTES);
    ut_pages_free(text, COMMAND_LINE_BYTES);
}

/* Containers on one host may repeat each other's process ids. */
uint64_t ut_startup_identity_hash(void)
{
    struct ut_process_identity identity = { 0 };
    struct stat pid_space = { 0 };

    ut_identity_read(&identity);
    ut_sys_stat("/proc/self/ns/pid", &pid_space);
    return ut_hash_bytes(pid_space.st_ino, &identity, sizeof identity);
}

void ut_startup_renew(uint64_t start_real_ns)
{
    struct ut_process_identity identity = { 0 };

    ut_identity_read(&identity);
    ut_startup.start_real_ns = start_real_ns;
    snprintf(ut_startup.unique_name, sizeof ut_startup.unique_name, "%016" PRIx64 "-%016" PRIx64,
             start_real_ns, ut_hash_bytes(identity.pid, identity.host, strlen(identity.host)));
}

void ut_startup_prepare(void)
{
    if (!getcwd(ut_startup.first_directory, sizeof ut_startup.first_directory))
        ut_startup.first_directory[0] = '.';
    ut_startup_renew(ut_clock_read_all().real_ns);
}

const char *ut_startup_wanted_place(void)
{
    return ut_settings.output[0] ? ut_settings.output : ut_startup.first_directory;
}

/* A state that is beside its journal needs no checkpoints, so it will do if memory is full. */
static bool create_spool(const char *directory, unsigned placement)
{
    char name[sizeof UT_EARLY_SPOOL_PREFIX + UT_RUN_ID_SIZE];
    bool forces_checkpoints = ut_settings.checkpoint_ns &&
                              ut_settings.checkpoint_ns != UT_AUTOMATIC &&
                              !(placement & UT_SPOOL_STAYS);

    snprintf(name, sizeof name, "%s%016" PRIx64, UT_EARLY_SPOOL_PREFIX, ut_startup_identity_hash());
    return (forces_checkpoints && ut_spool_create_files(directory, name, UT_SPOOL_IN_MEMORY)) ||
           ut_spool_create_files(directory, name, placement);
}

const char *ut_startup_nearest_place(void)
{
    static char nearest[PATH_MAX];

    ut_path_format(nearest, "%s", ut_startup_wanted_place());
    ut_path_cut_to_existing(nearest);
    return nearest;
}

static bool place_spool(void)
{
    const char *temporary = getenv("TMPDIR");

    if (ut_settings.spool[0]) {
        if (ut_make_directories(ut_settings.spool) &&
            create_spool(ut_settings.spool, UT_SPOOL_STAYS))
            return true;
        ut_startup.spool_error = errno;
    }
    if (create_spool(ut_startup_nearest_place(), 0))
        return true;
    ut_startup.output_error = errno;
    return create_spool(ut_startup.first_directory, 0) ||
           create_spool(temporary && *temporary == '/' ? temporary : "/tmp", 0);
}

/* The name has the time, so that the program that follows an exec gets another. The directory may
 * be removed as empty before the files are in it. */
static bool place_descendant(void)
{
    char name[sizeof UT_EARLY_SPOOL_PREFIX + UT_RUN_ID_SIZE];
    char *directory = ut_family_admit();
    bool is_forced = ut_settings.checkpoint_ns && ut_settings.checkpoint_ns != UT_AUTOMATIC;
    unsigned placement = UT_SPOOL_NO_SWEEP | (is_forced ? UT_SPOOL_IN_MEMORY : 0);

    if (!directory)
        return false;
    snprintf(name, sizeof name, "%s%s", UT_EARLY_SPOOL_PREFIX, ut_startup.unique_name);
    if (ut_spool_create_files(directory, name, placement) ||
        (errno == ENOENT && ut_processes_make(directory) &&
         ut_spool_create_files(directory, name, placement)))
        return true;
    ut_family->has_lost_one = true;
    return false;
}

/* A trace that starts after the archive has been written would never be read. */
static enum ut_mode choose_mode(bool has_files)
{
    if (ut_settings.mode == UT_MODE_OFF)
        return UT_MODE_OFF;
    if (!has_files || (ut_process_is_descendant &&
                       (ut_family->mode != UT_MODE_TRACE || ut_family->results.is_written)))
        return UT_MODE_PROFILE;
    return ut_settings.mode;
}

bool ut_startup_open_spool(uint64_t start_ticks)
{
    long rank = ut_launch()->rank, size = ut_launcher_least_size();
    bool is_launched = ut_launcher_may_have_others() && size <= UT_MAX_RANKS;
    bool has_files = ut_settings.mode != UT_MODE_OFF &&
                     (ut_process_is_descendant ? place_descendant() : place_spool());

    /* It may yet be a rank, for which the others would wait, so it needs a spool in memory. */
    if (ut_process_is_descendant && !has_files)
        ut_settings.mode = UT_MODE_OFF;
    ut_startup.launch_key = is_launched ? ut_launch()->key : 0;
    is_launched = ut_startup.launch_key != 0;
    if (!is_launched)
        ut_startup.launch_key =
            ut_hash_bytes(0, ut_startup.unique_name, sizeof ut_startup.unique_name);
    if (!ut_spool_open(&(struct ut_spool_launch){ ut_startup.launch_key, ut_startup.start_real_ns },
                       ut_settings.output, ut_settings.max_size))
        return false;
    ut_spool_header->mode = choose_mode(has_files);
    ut_spool_header->ranks = is_launched ? (uint32_t)size : 1;
    ut_spool_header->rank = is_launched ? (uint32_t)rank : 0;
    ut_spool_header->ticks_are_counter = ut_clock_is_counter;
    ut_spool_header->start_ticks = start_ticks;
    ut_identity_read(&ut_spool_header->identity);
    ut_clock_note(ut_clock_first_reading);
    ut_clock_note(ut_clock_read_all());
    if (ut_process_is_descendant) {
        ut_spool_add(UT_BLOCK_ANCESTORS, &ut_ancestors, sizeof ut_ancestors);
        ut_queue_set_descendant(&ut_family->results);
    }
    return true;
}
