#include "files.h"

#include "base/bytes.h"
#include "base/files.h"
#include "base/guest.h"
#include "base/trie.h"
#include "communicators.h"
#include "endings.h"
#include "identities.h"

#include <stdlib.h>
#include <unistd.h>

struct open_file {
    struct ut_trie_entry entry;
    uint32_t id;             /* 0 if we do not know the handle */
    struct ut_request split; /* MPI allows one split transfer at a time */
};

static struct ut_trie files_by_handle;

static struct open_file *file_of(MPI_File handle)
{
    return ut_trie_find(&files_by_handle, UT_HANDLE_KEY(handle));
}

static uint32_t id_of(MPI_File handle)
{
    const struct open_file *file = file_of(handle);

    return file ? file->id : 0;
}

/* MPI drops the blanks around a Fortran string. */
static void put_text(struct ut_bytes *target, struct ut_ref text, size_t length)
{
    const char *first = text.address;
    const char *end = first + (text.language == UT_C ? strlen(first) : length);

    while (text.language != UT_C && first < end && *first == ' ')
        first++;
    while (text.language != UT_C && first < end && end[-1] == ' ')
        end--;
    ut_bytes_printf(target, "%.*s", (int)(end - first), first);
}

/* By its absolute path, unless that starts with the name of a file system, as in "ufs:data". */
static uint32_t define_path(struct ut_ref text, size_t length)
{
    struct ut_bytes given = { 0 }, path = { 0 };
    struct ut_guest guest;

    ut_guest_begin_long(&guest);
    put_text(&given, text, length);

    const char *name = ut_bytes_text(&given);
    char *directory = *name == '/' || name[strcspn(name, ":/")] == ':' ? NULL : getcwd(NULL, 0);

    ut_bytes_printf(&path, "%s%s%s", directory ? directory : "", directory ? "/" : "", name);
    if (*ut_bytes_text(&path) == '/')
        ut_path_tidy(path.data);

    uint32_t id = ut_define_file(ut_bytes_text(&path));

    free(directory);
    ut_bytes_free(&given);
    ut_bytes_free(&path);
    ut_guest_end(&guest);
    return id;
}

static uint64_t open_flags(int mode)
{
    static const int modes[][2] = {
        { MPI_MODE_RDONLY, UT_OPEN_READ },
        { MPI_MODE_WRONLY, UT_OPEN_WRITE },
        { MPI_MODE_RDWR, UT_OPEN_READ | UT_OPEN_WRITE },
        { MPI_MODE_CREATE, UT_OPEN_CREATE },
        { MPI_MODE_EXCL, UT_OPEN_EXCLUSIVE },
        { MPI_MODE_APPEND, UT_OPEN_APPEND },
        { MPI_MODE_DELETE_ON_CLOSE, UT_OPEN_TEMPORARY },
        { MPI_MODE_UNIQUE_OPEN, UT_OPEN_UNIQUE },
        { MPI_MODE_SEQUENTIAL, UT_OPEN_SEQUENTIAL },
    };
    uint64_t flags = 0;

    for (size_t i = 0; i < UT_COUNT_OF(modes); i++)
        flags |= mode & modes[i][0] ? (uint64_t)modes[i][1] : 0;
    return flags;
}

static void remember(MPI_File handle, uint32_t id)
{
    struct open_file *file = ut_trie_obtain(&files_by_handle, UT_HANDLE_KEY(handle), sizeof *file);

    if (file)
        file->id = id;
}

void ut_mpi_file_opened(struct ut_call *call, int result, MPI_Comm comm, struct ut_ref path,
                        size_t length, int mode, struct ut_ref made)
{
    if (result != MPI_SUCCESS)
        return;

    struct ut_definition_key key = { .kind = UT_KIND_FILE_HANDLE,
                                     .file_handle = { .file = define_path(path, length),
                                                      .comm = ut_mpi_comm(comm)->id } };
    uint32_t id = key.file_handle.file ? ut_mpi_identity_take(key, key.file_handle.comm, 0) : 0;

    remember(ut_ref_file(made, 0), id);
    if (id != 0)
        UT_RECORD(call, IO_OPEN, id, open_flags(mode));
}

void ut_mpi_file_deleted(struct ut_call *call, int result, struct ut_ref path, size_t length)
{
    uint32_t id = result == MPI_SUCCESS ? define_path(path, length) : 0;

    if (id != 0)
        ut_call_record(call, UT_EVENT_IO_DELETE, id, NULL, 0);
}

uint32_t ut_mpi_file_forget(MPI_File handle)
{
    uint32_t id = id_of(handle);

    if (id != 0)
        remember(handle, 0);
    return id;
}

void ut_mpi_file_closed(struct ut_call *call, int result, MPI_File handle, uint32_t id)
{
    if (id != 0 && result == MPI_SUCCESS) {
        ut_call_record(call, UT_EVENT_IO_CLOSE, id, NULL, 0);
        ut_mpi_identity_release(id);
    } else if (id != 0) {
        remember(handle, id);
    }
}

/* Asking for the shared position would take a lock on the file. */
void ut_mpi_file_sought(struct ut_call *call, int result, MPI_File handle, MPI_Offset offset,
                        int whence, bool shared)
{
    MPI_Offset position = whence == MPI_SEEK_SET ? offset : -1;
    enum ut_whence origin = whence == MPI_SEEK_SET   ? UT_FROM_START
                            : whence == MPI_SEEK_CUR ? UT_FROM_CURRENT
                                                     : UT_FROM_END;

    if (result != MPI_SUCCESS || call->state != UT_CALL_SHOWN || id_of(handle) == 0)
        return;
    if (!shared && whence != MPI_SEEK_SET)
        PMPI_File_get_position(handle, &position);
    UT_RECORD(call, IO_SEEK, id_of(handle), (uint64_t)offset, origin, (uint64_t)position);
}

struct ut_request ut_mpi_transferring(struct ut_call *call, MPI_File handle, uint32_t flags,
                                      MPI_Offset offset, MPI_Count count, MPI_Datatype type)
{
    struct ut_request transfer = { .kind = flags & UT_IO_WRITE ? UT_REQUEST_WRITE : UT_REQUEST_READ,
                                   .active = true,
                                   .object = id_of(handle) };

    if (call->state == UT_CALL_SHOWN && transfer.object != 0) {
        transfer.id = ut_request_new_id();
        UT_RECORD(call, IO_BEGIN, transfer.object, flags, ut_mpi_bytes(count, type), transfer.id,
                  offset < 0 ? UINT64_MAX : (uint64_t)offset);
    }
    return transfer;
}

void ut_mpi_transferred(struct ut_call *call, int result, const struct ut_request *transfer,
                        struct ut_ref status)
{
    MPI_Status copy;

    if (ut_mpi_succeeded(call, result))
        ut_request_ended(call, transfer, ut_ref_status(status, 0, &copy));
}

static bool issue(struct ut_call *call, int result, const struct ut_request *transfer)
{
    if (ut_mpi_succeeded(call, result) && transfer->id != 0)
        UT_RECORD(call, IO_ISSUED, transfer->object, transfer->id);
    return result == MPI_SUCCESS;
}

void ut_mpi_transfer_issued(struct ut_call *call, int result, const struct ut_request *transfer,
                            struct ut_ref variable)
{
    if (issue(call, result, transfer))
        ut_request_add(variable, transfer);
}

void ut_mpi_transfer_split(struct ut_call *call, int result, const struct ut_request *transfer,
                           MPI_File handle)
{
    if (issue(call, result, transfer) && file_of(handle))
        file_of(handle)->split = *transfer;
}

void ut_mpi_transfer_joined(struct ut_call *call, int result, MPI_File handle, struct ut_ref status)
{
    struct open_file *file = file_of(handle);
    MPI_Status copy;

    if (file && file->split.active) {
        file->split.active = false;
        ut_request_ended(call, &file->split,
                         result == MPI_SUCCESS ? ut_ref_status(status, 0, &copy) : NULL);
    }
}
