/* Reading what a call's arguments point to, in whichever language the call was made. With these,
 * one piece of code says what a call means for C and for Fortran. */
#ifndef UT_MPI_ARGUMENTS_H
#define UT_MPI_ARGUMENTS_H

#include "mpi/module.h"

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

/* Of the module's own variables. */
#define UT_MPI_HIDDEN __attribute__((visibility("hidden")))

/* Handles are pointers in Open MPI and integers in MPICH. */
#define UT_HANDLE_KEY(handle) ((uint64_t)(uintptr_t)(handle))

struct ut_ref {
    void *address;
    enum ut_language language;
};

/* Every wrapper declares its `language`. */
#define UT_REF(argument) ((struct ut_ref){ (void *)(argument), language })
#define UT_NO_REF ((struct ut_ref){ NULL, UT_C })

/* Fortran's integers are read as ints. If they are wider, no Fortran wrapper is used. The standard
 * ABI has no Fortran, and so nothing to convert. */
#if UT_MPI_HAS_FORTRAN
#define UT_FROM_FORTRAN(kind, handle, null) PMPI_##kind##_f2c(handle)
#define UT_FROM_FORTRAN_STATUS(status, copy) PMPI_Status_f2c((const MPI_Fint *)(status), copy)
#define UT_TO_FORTRAN(request) PMPI_Request_c2f(request)
#else
#define UT_FROM_FORTRAN(kind, handle, null) (null)
#define UT_FROM_FORTRAN_STATUS(status, copy) 0
#define UT_TO_FORTRAN(request) 0
#endif

/* Defines ut_ref_NAME(ref, index), which gives the null handle if the program passed no array. */
#define UT_HANDLE_READER(name, type, kind, null)                                                   \
    static inline type ut_ref_##name(struct ut_ref ref, int index)                                 \
    {                                                                                              \
        if (!ref.address)                                                                          \
            return null;                                                                           \
        return ref.language == UT_C                                                                \
                   ? ((type const *)ref.address)[index]                                            \
                   : UT_FROM_FORTRAN(kind, ((const int *)ref.address)[index], null);               \
    }

UT_HANDLE_READER(request, MPI_Request, Request, MPI_REQUEST_NULL)
UT_HANDLE_READER(comm, MPI_Comm, Comm, MPI_COMM_NULL)
UT_HANDLE_READER(type, MPI_Datatype, Type, MPI_DATATYPE_NULL)
UT_HANDLE_READER(message, MPI_Message, Message, MPI_MESSAGE_NULL)
UT_HANDLE_READER(window, MPI_Win, Win, MPI_WIN_NULL)
UT_HANDLE_READER(file, MPI_File, File, MPI_FILE_NULL)

/* Where the program keeps one of its requests. */
static inline struct ut_ref ut_ref_variable(struct ut_ref requests, int index)
{
    size_t size = requests.language == UT_C ? sizeof(MPI_Request) : sizeof(int);

    return (struct ut_ref){ (char *)requests.address + (size_t)index * size, requests.language };
}

/* A Fortran status, of either kind, takes as much room as a C one. */
static inline const MPI_Status *ut_ref_status(struct ut_ref statuses, int index, MPI_Status *copy)
{
    const MPI_Status *status = (const MPI_Status *)statuses.address + index;

    if (statuses.language == UT_C)
        return status;
    (void)UT_FROM_FORTRAN_STATUS(status, copy);
    return copy;
}

/* In fortran.c. */
bool ut_fortran_is_in_place(const void *buffer);
bool ut_fortran_ignores_status(const void *status);
int ut_fortran_2008_first_index(void);

/* The index that MPI gives to the first element of an array of requests. */
static inline int ut_first_index(enum ut_language language)
{
    return language == UT_C ? 0 : language == UT_FORTRAN ? 1 : ut_fortran_2008_first_index();
}

static inline bool ut_ref_is_in_place(struct ut_ref buffer)
{
    if (buffer.language == UT_C)
        return buffer.address == MPI_IN_PLACE; // NOLINT(performance-no-int-to-ptr): MPICH's
    return ut_fortran_is_in_place(
        buffer.language == UT_FORTRAN_DESCRIPTORS ? *(void **)buffer.address : buffer.address);
}

static inline bool ut_ref_ignores_status(struct ut_ref status)
{
    if (status.language == UT_C)
        return status.address == MPI_STATUS_IGNORE;
    return ut_fortran_ignores_status(status.address);
}

/* A status for us to read, even if the program wants none. */
static inline void *ut_ref_readable_status(struct ut_ref wanted, MPI_Status *spare)
{
    return ut_ref_ignores_status(wanted) ? spare : wanted.address;
}

#endif
