/* Two ranks, on which requests and a communicator cross between C and mixed_routines.f90. */
#include "tally.h"

void start_in_fortran(const MPI_Fint *comm, const int *peer, int *buffer, MPI_Fint *request);
void finish_in_fortran(MPI_Fint *comm, MPI_Fint *request, int *error_class);

int main(int argc, char **argv)
{
    MPI_Request send, receive;
    MPI_Comm comm;
    int rank, got = -1, error_class;

    COUNTED(0, 0, MPI_Init, &argc, &argv);
    COUNTED(0, 0, MPI_Comm_rank, MPI_COMM_WORLD, &rank);
    COUNTED(0, 0, MPI_Comm_dup, MPI_COMM_WORLD, &comm);

    MPI_Fint fortran_comm = MPI_Comm_c2f(comm), fortran_request;

    start_in_fortran(&fortran_comm, &(int){ 1 - rank }, &got, &fortran_request);
    tally("MPI_Irecv", 1, 0, 0);
    COUNTED(4, 0, MPI_Issend, &rank, 1, MPI_INT, 1 - rank, 0, comm, &send);
    receive = MPI_Request_f2c(fortran_request);
    COUNTED(0, 4, MPI_Waitall, 1, &receive, &(MPI_Status){ 0 });
    fortran_request = MPI_Request_c2f(send);
    finish_in_fortran(&fortran_comm, &fortran_request, &error_class);
    CHECK(got == 1 - rank && error_class == MPI_ERR_TAG);
    tally("MPI_Allreduce", 1, 4, 4);
    tally("MPI_Wait", 1, 0, 0);
    tally("MPI_Comm_set_errhandler", 1, 0, 0);
    tally("MPI_Send", 1, 0, 0);
    tally("MPI_Error_class", 1, 0, 0);
    tally("MPI_Comm_free", 1, 0, 0);
    COUNTED(0, 0, MPI_Finalize, );
    save_tallies(rank, 0);
    return 0;
}
