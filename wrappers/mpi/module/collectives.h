/* What collective calls mean, those that make and free communicators included. */
#ifndef UT_MPI_COLLECTIVES_H
#define UT_MPI_COLLECTIVES_H

#include "collective_bytes.h"
#include "requests.h"

struct ut_collective {
    struct ut_mpi_comm comm;
    bool traced;
    uint32_t place;      /* in the communicator's tally; 0 if it is not counted */
    uint64_t request_id; /* of a traced non-blocking one */
};

/* Before the real call. */
UT_INLINE_FOR_SPEED struct ut_collective
ut_mpi_collective_begin(struct ut_call *call, struct ut_mpi_comm comm, bool blocking)
{
    struct ut_collective collective = { .comm = comm, .traced = ut_mpi_traces(call, comm.id) };

    collective.place = comm.id && comm.tally ? ++comm.tally->count : 0;
    if (blocking)
        ut_call_wait_for(call, (struct ut_spool_wait){ UT_WAIT_COLLECTIVE, comm.id, 0,
                                                       (int32_t)collective.place });
    if (collective.traced && blocking) {
        ut_call_record(call, UT_EVENT_COLLECTIVE_BEGIN, comm.id, NULL, 0);
    } else if (collective.traced) {
        collective.request_id = ut_request_new_id();
        UT_RECORD(call, ICOLLECTIVE_POSTED, 0, collective.request_id);
    }
    return collective;
}

/* Likewise for making or freeing a communicator. MPI may do that inside another call, where it is
 * not recorded, but no message is lost with it. */
static inline struct ut_collective ut_mpi_handle_call_begin(struct ut_call *call,
                                                            struct ut_mpi_comm comm, bool blocking)
{
    if (call->state == UT_CALL_UNSEEN)
        return (struct ut_collective){ .comm = comm };
    return ut_mpi_collective_begin(call, comm, blocking);
}

/* Only some of the members make this call, so it has no place among their collectives. */
static inline struct ut_mpi_comm ut_mpi_untallied(struct ut_mpi_comm comm)
{
    comm.tally = NULL;
    return comm;
}

/* Whether the arguments may be read to find the bytes. */
static inline bool ut_mpi_has_bytes(const struct ut_collective *collective, int result)
{
    return result == MPI_SUCCESS && collective->traced;
}

void ut_mpi_collective_posted(const struct ut_collective *collective, enum ut_operation operation,
                              struct ut_collective_bytes bytes, struct ut_ref variable);

/* After the real call. A blocking one has no `variable`. */
UT_INLINE_FOR_SPEED void ut_mpi_collective_end(struct ut_call *call, int result,
                                               const struct ut_collective *collective,
                                               enum ut_operation operation,
                                               struct ut_collective_bytes bytes,
                                               struct ut_ref variable)
{
    if (!ut_mpi_succeeded(call, result))
        return;
    ut_call_add_bytes(call, bytes.sent, bytes.received);
    if (variable.address)
        ut_mpi_collective_posted(collective, operation, bytes, variable);
    else if (collective->traced)
        UT_RECORD(call, COLLECTIVE_END, collective->comm.id, UT_PAIR(operation, bytes.root),
                  bytes.sent, bytes.received);
}

/* After making a persistent collective. */
void ut_mpi_collective_prepared(int result, const struct ut_collective *collective,
                                enum ut_operation operation, struct ut_collective_bytes bytes,
                                struct ut_ref variable);

/* Ends a blocking call that has made or freed the communicator with the definition `comm`. */
void ut_mpi_handle_call_end(struct ut_call *call, const struct ut_collective *collective,
                            enum ut_operation operation, uint32_t comm);

/* The ends of calls that make a communicator from that of the collective. */
void ut_mpi_comm_derived(struct ut_call *call, int result, const struct ut_collective *collective,
                         struct ut_ref made);
void ut_mpi_comm_copied(struct ut_call *call, int result, const struct ut_collective *collective,
                        struct ut_ref made, struct ut_ref variable);

/* Likewise where only the new communicator's members take part. */
void ut_mpi_comm_founded(struct ut_call *call, int result, const struct ut_collective *collective,
                         uint32_t parent, int tag, struct ut_ref made);

/* The first precedes MPI_Comm_disconnect, and the second follows that or MPI_Comm_free. */
void ut_mpi_comm_disconnecting(struct ut_call *call, MPI_Comm handle);
void ut_mpi_comm_freed(struct ut_call *call, int result, const struct ut_collective *collective,
                       MPI_Comm handle);

#endif
