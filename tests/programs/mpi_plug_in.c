/* For mpi_host.c. With AT_ONCE, its constructor makes the barriers. */
#include "check.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdint.h>

void register_plug_in(void (*run)(void));

/* The library exports this name, but no MPI in the process has it. */
__attribute__((weak)) int mpi_send_c_f08_(void);

static int (*volatile barrier)(MPI_Comm) = MPI_Barrier;

uintptr_t world(void)
{
    return (uintptr_t)MPI_COMM_WORLD;
}

void begin(void)
{
    MPI_Init(NULL, NULL);
    CHECK(!mpi_send_c_f08_);
}

void barriers(void)
{
    for (int i = 0; i < 5; i++) {
        MPI_Barrier(MPI_COMM_WORLD);
        barrier(MPI_COMM_WORLD);
    }
}

void end(void)
{
    MPI_Finalize();
}

void everything(void)
{
    begin();
    barriers();
    end();
}

void everything_by_dlsym(void)
{
    begin();
    barrier = (int (*)(MPI_Comm))dlsym(RTLD_DEFAULT, "MPI_Barrier");
    barriers();
    end();
}

__attribute__((constructor)) static void start(void)
{
#ifdef AT_ONCE
    barriers();
#else
    register_plug_in(everything);
#endif
}
