#include "sessions.h"

#include "base/lock.h"
#include "freed_receives.h"
#include "spool/writer.h"

#if UT_MPI_HAS_SESSIONS

UT_HANDLE_READER(session, MPI_Session, Session, MPI_SESSION_NULL)

/* Any one of them tells the world's members, so further ones need not be known. */
enum { MOST_SESSIONS = 64 };

static struct {
    struct ut_lock lock;
    MPI_Session handles[MOST_SESSIONS];
    size_t count;
} open_sessions;

void ut_mpi_session_started(int result, struct ut_ref made)
{
    if (result != MPI_SUCCESS || !ut_process_records(UT_TRIGGER_PROGRAM))
        return;
    ut_spool_header->uses_mpi = 1;
    ut_requests_take_turns = false; /* each session has its own thread level */
    ut_mpi_is_started = true;
    ut_lock_take(&open_sessions.lock);
    if (open_sessions.count < MOST_SESSIONS)
        open_sessions.handles[open_sessions.count++] = ut_ref_session(made, 0);
    ut_lock_drop(&open_sessions.lock);
}

void ut_mpi_session_ending(struct ut_call *call, struct ut_ref ended)
{
    MPI_Session handle = ut_ref_session(ended, 0);

    ut_freed_receives_give_up(call, 0);
    ut_lock_take(&open_sessions.lock);
    for (size_t i = 0; i < open_sessions.count; i++) {
        if (open_sessions.handles[i] == handle)
            open_sessions.handles[i] = open_sessions.handles[--open_sessions.count];
    }
    ut_lock_drop(&open_sessions.lock);
}

/* Fortran pads its texts with blanks. */
static int hash_tag(struct ut_ref tag, size_t length)
{
    const char *text = tag.address;
    uint32_t hash = 0;

    for (size_t i = 0; tag.language == UT_C ? text[i] != '\0' : i < length; i++)
        hash = text[i] == ' ' ? hash : 31 * hash + (unsigned char)text[i];
    return (int)(hash % INT32_MAX);
}

/* Only the new communicator can stand for the members, so its collective begins afterwards. */
void ut_mpi_comm_from_groups(struct ut_call *call, int result, struct ut_ref tag, size_t tag_length,
                             struct ut_ref made)
{
    MPI_Comm handle = result == MPI_SUCCESS ? ut_ref_comm(made, 0) : MPI_COMM_NULL;

    if (handle == MPI_COMM_NULL ||
        !ut_mpi_comm_add(handle, 0, (uint32_t)hash_tag(tag, tag_length) + 1))
        return;

    uint64_t end = call->end;

    call->end = 0;

    struct ut_collective collective =
        ut_mpi_handle_call_begin(call, ut_mpi_untallied(*ut_mpi_comm(handle)), true);

    call->end = end;
    ut_mpi_handle_call_end(call, &collective, UT_OP_CREATE_HANDLE, collective.comm.id);
}

static bool world_of_session(MPI_Group *group)
{
    ut_lock_take(&open_sessions.lock);

    bool has_group =
        open_sessions.count > 0 &&
        PMPI_Group_from_session_pset(open_sessions.handles[0], "mpi://WORLD", group) == MPI_SUCCESS;

    ut_lock_drop(&open_sessions.lock);
    return has_group;
}

#else

static bool world_of_session(UT_UNUSED MPI_Group *group)
{
    return false;
}

#endif

bool ut_mpi_world_group(MPI_Group *group)
{
    return ut_mpi_has_world ? PMPI_Comm_group(MPI_COMM_WORLD, group) == MPI_SUCCESS
                            : world_of_session(group);
}
