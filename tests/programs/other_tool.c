/* Another PMPI tool, for ring.c. With BY_DLSYM, it calls whatever comes next instead of PMPI. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#ifdef BY_DLSYM
#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))
#else
#define NEXT(name) P##name
#endif

static int reductions;

int MPI_Init(int *argc, char ***argv)
{
#ifdef BY_ANOTHER_CALL
    return MPI_Init_thread(argc, argv, MPI_THREAD_SINGLE, &(int){ 0 });
#else
    return NEXT(MPI_Init)(argc, argv);
#endif
}

int MPI_Reduce(const void *own, void *result, int count, MPI_Datatype type, MPI_Op operation,
               int root, MPI_Comm comm)
{
    reductions++;
    return NEXT(MPI_Reduce)(own, result, count, type, operation, root, comm);
}

int MPI_Finalize(void)
{
    fprintf(stderr, "the tool saw %d\n", reductions);
    return NEXT(MPI_Finalize)();
}
