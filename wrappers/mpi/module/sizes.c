#include "sizes.h"

struct ut_mpi_usual_type ut_mpi_usual_types[1 << UT_USUAL_TYPE_BITS];
bool ut_mpi_status_is_readable;

static bool stores_bytes_as_expected(MPI_Count bytes)
{
    MPI_Status status = { 0 };

    return PMPI_Status_set_elements_x(&status, MPI_BYTE, bytes) == MPI_SUCCESS &&
           ut_mpi_stored_bytes(&status) == (uint64_t)bytes;
}

/* Of two types with one slot, the later one gets it. */
void ut_mpi_sizes_start(void)
{
    const MPI_Datatype types[] = { MPI_PACKED,
                                   MPI_UNSIGNED_CHAR,
                                   MPI_UNSIGNED,
                                   MPI_UNSIGNED_LONG,
                                   MPI_UNSIGNED_LONG_LONG,
                                   MPI_INT32_T,
                                   MPI_INT64_T,
                                   MPI_UINT64_T,
                                   MPI_C_DOUBLE_COMPLEX,
                                   MPI_LONG,
                                   MPI_LONG_LONG_INT,
                                   MPI_COMPLEX,
                                   MPI_DOUBLE_COMPLEX,
                                   MPI_REAL,
                                   MPI_INTEGER,
                                   MPI_DOUBLE_PRECISION,
                                   MPI_CHAR,
                                   MPI_FLOAT,
                                   MPI_INT,
                                   MPI_BYTE,
                                   MPI_DOUBLE };

    for (size_t i = 0; i < UT_COUNT_OF(types); i++)
        *ut_mpi_usual_slot(types[i]) = (struct ut_mpi_usual_type){ types[i], 0 };
    ut_mpi_status_is_readable =
        stores_bytes_as_expected(12345) && stores_bytes_as_expected((INT64_C(5) << 32) + 6);
}

/* Open MPI turns a bad Fortran handle into NULL. MPICH has the kind of object in four bits. */
static bool is_type(MPI_Datatype type)
{
#ifdef MPICH
    if ((type ^ MPI_INT) & 0x3c000000)
        return false;
#endif
    return type && type != MPI_DATATYPE_NULL;
}

uint64_t ut_mpi_ask_size(MPI_Datatype type)
{
    struct ut_mpi_usual_type *usual = ut_mpi_usual_slot(type);
    MPI_Count size = 0;

    if (is_type(type))
        PMPI_Type_size_x(type, &size);
    if (size > 0 && usual->type == type)
        usual->size = (uint32_t)size;
    return size > 0 ? (uint64_t)size : 0;
}

uint64_t ut_mpi_ask_bytes_in(const MPI_Status *status)
{
    MPI_Count bytes = 0;

    PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
    return bytes > 0 ? (uint64_t)bytes : 0;
}
