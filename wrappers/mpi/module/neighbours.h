/* What neighbourhood collectives mean. OTF2 has no operation for them, so each is recorded as the
 * messages by which MPI defines it: one for each edge of the topology that carries any bytes. */
#ifndef UT_MPI_NEIGHBOURS_H
#define UT_MPI_NEIGHBOURS_H

#include "collective_bytes.h"
#include "requests.h"

/* A rank's part in one collective. A request owns it, and may outlive the communicator. */
struct ut_neighbour_messages {
    struct ut_neighbour_messages *next_spare;
    unsigned size_class; /* it has room for two to this power of items */
    int own_rank;
    uint32_t round; /* tells this collective, or this start of it, from the communicator's others */
    size_t count;   /* of the messages that have bytes; only those are recorded */
    size_t edges;   /* of all items; MPI may wait for an empty message too */
    struct ut_request *items; /* the receives, then the sends, and then the empty ones of both */
};

enum ut_neighbour_form { UT_BLOCKING, UT_NON_BLOCKING, UT_PERSISTENT };

struct ut_neighbour_call {
    enum ut_neighbour_form form;
    struct ut_topology *topology;           /* NULL if we do not know the communicator */
    struct ut_neighbour_messages *messages; /* NULL if there are no edges, or they are not known */
    bool is_known;
};

/* These surround the real call. A blocking one has no `variable`. */
struct ut_neighbour_call ut_mpi_neighbours_begin(struct ut_call *call, enum ut_neighbour_form form,
                                                 MPI_Comm comm, const struct ut_blocks *sent,
                                                 const struct ut_blocks *received);
void ut_mpi_neighbours_end(struct ut_call *call, int result,
                           const struct ut_neighbour_call *exchange, struct ut_ref variable);

/* Records and counts a start of a persistent collective. */
void ut_neighbours_start_again(struct ut_call *call, struct ut_neighbour_messages *messages);

/* Before a call that blocks until the collective ends. */
void ut_neighbours_wait_for(struct ut_call *call, const struct ut_neighbour_messages *messages);

void ut_neighbours_free(struct ut_neighbour_messages *messages);

/* The requests that the trace shows for one of the program's: its messages, or else itself. */
static inline const struct ut_request *ut_request_parts(const struct ut_request *request,
                                                        size_t *count)
{
    bool has_parts = request->kind == UT_REQUEST_NEIGHBOURS;

    *count = has_parts ? request->neighbours->count : 1;
    return has_parts ? request->neighbours->items : request;
}

#endif
