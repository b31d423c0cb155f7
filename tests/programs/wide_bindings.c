/* Fortran procedures for wide.f90, whose integers have eight bytes. They are a layer on MPI's own
 * bindings; or with OWN_BINDINGS, the bindings of an MPI that was built for such integers. */
#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

#ifdef OWN_BINDINGS

void pmpi_get_version_(int64_t *version, int64_t *subversion, int64_t *error)
{
    *version = MPI_VERSION;
    *subversion = MPI_SUBVERSION;
    *error = 0;
}

void pmpi_init_(int64_t *error)
{
    *error = PMPI_Init(NULL, NULL);
}

void pmpi_bcast_(void *data, const int64_t *count, const int64_t *type, const int64_t *root,
                 const int64_t *comm, int64_t *error)
{
    *error = PMPI_Bcast(data, (int)*count, MPI_Type_f2c((int)*type), (int)*root,
                        MPI_Comm_f2c((int)*comm));
}

void pmpi_finalize_(int64_t *error)
{
    *error = PMPI_Finalize();
}

#define ALIAS(name) __typeof__(p##name) name __attribute__((alias("p" #name)))

ALIAS(mpi_init_);
ALIAS(mpi_bcast_);
ALIAS(mpi_finalize_);

#else

void pmpi_init_(int *error), pmpi_finalize_(int *error);
void pmpi_bcast_(void *data, int *count, int *type, int *root, int *comm, int *error);

#define NARROW(value) (&(int){ (int)*(value) })

void mpi_init_(int64_t *error)
{
    int narrow;

    pmpi_init_(&narrow);
    *error = narrow;
}

void mpi_bcast_(void *data, const int64_t *count, const int64_t *type, const int64_t *root,
                const int64_t *comm, int64_t *error)
{
    int narrow;

    pmpi_bcast_(data, NARROW(count), NARROW(type), NARROW(root), NARROW(comm), &narrow);
    *error = narrow;
}

void mpi_finalize_(int64_t *error)
{
    int narrow;

    pmpi_finalize_(&narrow);
    *error = narrow;
}

#endif
