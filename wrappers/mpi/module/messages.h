/* What point-to-point calls mean. Functions that take a `result` follow the real call. */
#ifndef UT_MPI_MESSAGES_H
#define UT_MPI_MESSAGES_H

#include "requests.h"

/* A send is recorded before the call, so that a job killed in it shows whom it was for. */
struct ut_request ut_mpi_sending(struct ut_call *call, bool blocking, MPI_Count count,
                                 MPI_Datatype type, int peer, int tag, MPI_Comm comm);

/* A blocking send has no `variable`. */
void ut_mpi_sent(struct ut_call *call, int result, const struct ut_request *send,
                 struct ut_ref variable);

/* The envelope that a receive asks for, with MPI's wildcards made ours. */
uint64_t ut_mpi_wanted(int peer, int tag);

/* `comm` is the communicator's definition. The first comes before a blocking receive or probe. */
void ut_mpi_receiving(struct ut_call *call, uint32_t comm, int peer, int tag);
void ut_mpi_received(struct ut_call *call, int result, uint32_t comm, int peer, int tag,
                     struct ut_ref filled);
void ut_mpi_receive_posted(struct ut_call *call, int result, uint32_t comm, bool has_peer,
                           uint64_t wanted, struct ut_ref variable);

/* MPI_Isendrecv, with its send and the arguments of its receive. */
void ut_mpi_exchange_posted(struct ut_call *call, int result, const struct ut_request *send,
                            MPI_Count count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
                            struct ut_ref variable);

/* Matched probes. */
void ut_mpi_matched(struct ut_call *call, bool found, MPI_Comm comm, struct ut_ref message);
uint32_t ut_mpi_comm_of_message(struct ut_ref message);

/* Persistent requests. */
struct ut_request ut_mpi_persistent(enum ut_request_kind kind, MPI_Count count, MPI_Datatype type,
                                    int peer, int tag, MPI_Comm comm);
void ut_mpi_prepared(int result, enum ut_request_kind kind, MPI_Count count, MPI_Datatype type,
                     int peer, int tag, MPI_Comm comm, struct ut_ref variable);

/* A request that the trace has no record for. */
void ut_mpi_other_request(int result, struct ut_ref variable);

#endif
