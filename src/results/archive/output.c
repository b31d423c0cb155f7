#include "results/archive/output.h"

#include "base/files.h"
#include "base/memory.h"
#include "model/run_files.h"
#include "results/archive/chunk_file.h"
#include "results/archive/collectives.h"
#include "results/archive/loading/library.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BYTES_PER_MEMBER = 10,
    WORKING_MEMORY = 8 * 1024 * 1024, /* OTF2 aborts when some of its allocations fail */
    /* OTF2 collects this much for a file before it writes. If that write fails, it frees the
     * buffer, and uses it again in any later call for that file. */
    LARGE_WRITE = 4 * 1024 * 1024,
};

void ut_output_fail(struct ut_output *output, const char *problem)
{
    if (!output->problem[0])
        snprintf(output->problem, sizeof output->problem, "%s", problem);
}

bool ut_output_check(struct ut_output *output, OTF2_ErrorCode code)
{
    if (UT_UNLIKELY(code != OTF2_SUCCESS))
        ut_output_fail(output, OTF2_Error_GetDescription(code));
    return !output->problem[0];
}

/* A small write that fails is reported here and nowhere else. */
static OTF2_ErrorCode on_error(void *context, const char *file, uint64_t line, const char *function,
                               OTF2_ErrorCode code, const char *format, va_list arguments)
{
    struct ut_output *output = context;

    (void)file, (void)line, (void)function, (void)format, (void)arguments;
    if (code == OTF2_WARNING || code == OTF2_DEPRECATED)
        return code;
    output->is_abandoned |= !output->problem[0] && output->is_writing_large;
    ut_output_check(output, code);
    return code;
}

void ut_output_listen(struct ut_output *output)
{
    OTF2_ErrorCallback earlier =
        output->has_otf2 ? OTF2_Error_RegisterCallback(on_error, output) : on_error;

    if (earlier != on_error)
        output->earlier_callback = earlier;
}

static bool all(struct ut_output *output, bool condition)
{
    bool holds = ut_tree_all(output->transport, condition);

    ut_output_listen(output);
    return holds;
}

bool ut_output_path(const struct ut_output *output, OTF2_FileType type, OTF2_LocationRef location,
                    char path[PATH_MAX])
{
    if (type == OTF2_FILETYPE_GLOBAL_DEFS)
        return ut_path_format(path, "%s/%s.def", output->directory, UT_ARCHIVE_NAME);
    return ut_path_format(path, "%s/%s/%" PRIu64 ".%s", output->directory, UT_ARCHIVE_NAME,
                          location, type == OTF2_FILETYPE_EVENTS ? "evt" : "def");
}

/* Only a write tells of a quota, and NFS tells of it only when the file is closed. */
static bool has_room_now(const char *beside, uint64_t size)
{
    char path[PATH_MAX];
    int fd = ut_path_format(path, "%s.room", beside)
                 ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
                 : -1;

    if (fd < 0)
        return !ut_is_lack_of_room(errno);

    bool is_written = ut_reserve_blocks(fd, 0, size);
    bool has_room = close(fd) == 0 && is_written;
    int cause = errno;

    unlink(path);
    errno = cause;
    return has_room;
}

/* File systems have many ways to say that they lack fallocate. There, a large write may fail, and
 * its writer is then abandoned. That is too late if the write is part of closing the writer. */
static bool reserve(const struct ut_output *output, uint64_t offset, uint64_t size,
                    bool must_succeed)
{
    char path[PATH_MAX];
    struct rlimit limit;

    errno = EFBIG;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + size > limit.rlim_cur)
        return false;

    int fd = ut_output_path(output, OTF2_FILETYPE_GLOBAL_DEFS, 0, path)
                 ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666)
                 : -1;

    if (fd < 0)
        return false;

    bool is_reserved =
        TEMP_FAILURE_RETRY(fallocate(fd, FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)size)) == 0;
    int cause = errno;

    close(fd);
    errno = cause;
    return is_reserved || (!ut_is_lack_of_room(cause) &&
                           (!must_succeed || has_room_now(path, LARGE_WRITE + size)));
}

/* OTF2 creates a file in its first flush, and holds that back with the next few. So the second
 * flush is the first that can reserve space, and is still in time. */
static OTF2_FlushType before_flush(void *context, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool final)
{
    struct ut_output *output = context;
    uint64_t chunk = output->definition_chunk;
    bool is_large = output->flushed % LARGE_WRITE + chunk >= LARGE_WRITE;

    (void)location, (void)caller;
    if (type != OTF2_FILETYPE_GLOBAL_DEFS)
        return OTF2_FLUSH;
    if (output->flushed > 0 && !output->problem[0]) {
        uint64_t offset = output->flushed == chunk ? 0 : output->flushed;

        if (!reserve(output, offset, output->flushed + chunk - offset, is_large && final))
            ut_output_fail(output, ut_error_text(errno));
    }
    output->is_writing_large = is_large && !final;
    output->flushed += chunk;
    return output->problem[0] ? OTF2_NO_FLUSH : OTF2_FLUSH;
}

/* Cutting a file at its own length frees what was reserved beyond it. The file is whole either way.
 */
static void free_reserve(const struct ut_output *output)
{
    char path[PATH_MAX];
    struct stat status;

    if (output->flushed > output->definition_chunk &&
        ut_output_path(output, OTF2_FILETYPE_GLOBAL_DEFS, 0, path) && stat(path, &status) == 0)
        (void)!truncate(path, status.st_size);
}

/* A writer keeps its one chunk to the end: OTF2 crashes if it gets none after a flush. */
struct chunk {
    bool in_use;
    max_align_t bytes[];
};

static void *allocate(void *context, OTF2_FileType type, OTF2_LocationRef location, void **held,
                      uint64_t size)
{
    (void)context, (void)type, (void)location;
    if (!*held)
        *held = calloc(1, sizeof(struct chunk) + size);

    struct chunk *chunk = *held;

    if (!chunk || chunk->in_use)
        return NULL;
    chunk->in_use = true;
    return chunk->bytes;
}

static void free_all(void *context, OTF2_FileType type, OTF2_LocationRef location, void **held,
                     bool final)
{
    struct chunk *chunk = *held;

    (void)context, (void)type, (void)location;
    if (final) {
        free(chunk);
        *held = NULL;
    } else if (chunk) {
        chunk->in_use = false;
    }
}

static bool prepare(struct ut_output *output)
{
    static const OTF2_FlushCallbacks flushing = { .otf2_pre_flush = before_flush };
    static const OTF2_MemoryCallbacks memory = { allocate, free_all };

    if (!ut_pages_are_available(WORKING_MEMORY + output->definition_chunk)) {
        ut_output_fail(output, ut_error_text(ENOMEM));
        return false;
    }
    output->archive =
        OTF2_Archive_Open(output->directory, UT_ARCHIVE_NAME, OTF2_FILEMODE_WRITE, UT_EVENT_CHUNK,
                          output->definition_chunk, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    if (!output->archive) {
        ut_output_fail(output, "OTF2 could not open an archive");
        return false;
    }
    ut_output_check(output, OTF2_Archive_SetFlushCallbacks(output->archive, &flushing, output));
    ut_output_check(output, OTF2_Archive_SetMemoryCallbacks(output->archive, &memory, NULL));
    return ut_output_check(output,
                           OTF2_Archive_SetCreator(output->archive, "unitrace " UT_VERSION));
}

bool ut_output_open(struct ut_output *output, const struct ut_transport *transport,
                    const char *directory, uint64_t largest_group)
{
    uint64_t chunk = UT_ROUND_UP((largest_group + 1024) * BYTES_PER_MEMBER, OTF2_CHUNK_SIZE_MIN);

    *output = (struct ut_output){ .transport = transport,
                                  .directory = directory,
                                  .definition_chunk = UT_MIN(chunk, OTF2_CHUNK_SIZE_MAX) };

    const char *problem = ut_otf2_load();

    if (problem)
        ut_output_fail(output, problem);
    output->has_otf2 = !problem;
    ut_output_listen(output);
    if (!all(output, output->has_otf2 && prepare(output))) {
        output->archive = NULL; /* closing one without collective callbacks aborts */
        return false;
    }
    /* In this call the root creates the directory for the locations' files. */
    ut_output_check(output, OTF2_Archive_SetCollectiveCallbacks(
                                output->archive, &ut_otf2_collectives, output, NULL, NULL));
    if (!all(output, !output->problem[0]))
        return false;
    ut_output_check(output, OTF2_Archive_OpenDefFiles(output->archive));
    output->files_open = true;
    return true;
}

/* Collective. False on all ranks if the root has had to abandon its writer. */
static bool is_usable(struct ut_output *output)
{
    output->is_abandoned = !all(output, !output->is_abandoned);
    return !output->is_abandoned;
}

void ut_output_close(struct ut_output *output)
{
    ut_output_listen(output);
    if (output->files_open && !is_usable(output))
        output->archive = NULL; /* closing it would close the failed writer */
    else if (output->files_open)
        ut_output_check(output, OTF2_Archive_CloseDefFiles(output->archive));
    if (output->archive)
        ut_output_check(output, OTF2_Archive_Close(output->archive));
    if (output->has_otf2)
        OTF2_Error_RegisterCallback(output->earlier_callback, NULL);
}

static void *checked(struct ut_output *output, void *writer)
{
    if (!writer)
        ut_output_fail(output, ut_error_text(ENOMEM));
    return writer;
}

void ut_output_write_local_definitions(struct ut_output *output, OTF2_LocationRef location)
{
    if (output->problem[0])
        return;

    OTF2_DefWriter *definitions =
        checked(output, OTF2_Archive_GetDefWriter(output->archive, location));

    if (definitions)
        ut_output_check(output, OTF2_Archive_CloseDefWriter(output->archive, definitions));
}

OTF2_GlobalDefWriter *ut_output_begin_definitions(struct ut_output *output)
{
    if (output->problem[0])
        return NULL;
    return checked(output, OTF2_Archive_GetGlobalDefWriter(output->archive));
}

void ut_output_end_definitions(struct ut_output *output, OTF2_GlobalDefWriter *writer)
{
    if (output->is_abandoned)
        return;
    ut_output_check(output, OTF2_Archive_CloseGlobalDefWriter(output->archive, writer));
    output->is_writing_large = false;
    free_reserve(output);
}

static void remove_file(const struct ut_output *output, OTF2_FileType type,
                        OTF2_LocationRef location)
{
    char path[PATH_MAX];

    if (!ut_output_path(output, type, location, path))
        return;
    /* An abandoned writer keeps its file open, and so would keep its room on the disk. */
    if (output->is_abandoned && type == OTF2_FILETYPE_GLOBAL_DEFS)
        (void)!truncate(path, 0);
    unlink(path);
}

void ut_output_remove_location(const struct ut_output *output, OTF2_LocationRef location)
{
    remove_file(output, OTF2_FILETYPE_EVENTS, location);
    remove_file(output, OTF2_FILETYPE_LOCAL_DEFS, location);
}

void ut_output_remove_archive(const struct ut_output *output)
{
    char path[PATH_MAX];

    remove_file(output, OTF2_FILETYPE_GLOBAL_DEFS, 0);
    if (ut_path_format(path, "%s/%s", output->directory, UT_ANCHOR_NAME))
        unlink(path);
    if (ut_path_format(path, "%s/%s", output->directory, UT_ARCHIVE_NAME))
        rmdir(path);
}
