/* Where the wrappers go among the objects between a program and its MPI: other PMPI tools, layers
 * that narrow Fortran's integers, and MPI's own Fortran bindings.
 *
 * A wrapper is above such an object if it can be, since it then sees the program's own call. It is
 * below one, on the object's calls of the profiling interface, in two cases: calls within the
 * executable cannot be redirected, and a Fortran procedure may take integers of another size. */
#ifndef UT_MPI_LAYERS_H
#define UT_MPI_LAYERS_H

#include "code/scopes.h"
#include "stubs.h"

/* Set once it is known that no Fortran wrapper fits. The bindings' calls of C are then wrapped. */
extern UT_HIDDEN atomic_bool ut_mpi_fortran_is_foreign;

/* Whether an import starts MPI from Fortran under a name that has no stub, as a compiler makes that
 * appends no underscore. */
bool ut_mpi_is_foreign_start(const struct ut_scopes *scopes, const struct ut_import *import);

/* What need be found out only once about an object that imports MPI's names. */
struct ut_mpi_layer {
    const struct ut_elf *object;
    bool is_below_wrappers, is_above_wrappers;
};

struct ut_mpi_layer ut_mpi_layer_of(const struct ut_elf *object);

/* Whether the layer's import of this stub's symbol should lead to the stub. */
bool ut_mpi_layer_calls_stub(const struct ut_mpi_layer *layer, int place);

/* Whether a wrapper may stand between the stub and a definition in this object. */
bool ut_mpi_may_wrap(const struct ut_scopes *scopes, const struct ut_elf *definer, int place);

/* Whether an object that defines MPI's names hands calls on, unlike the stubs of a serial build. */
bool ut_mpi_is_tool(const struct ut_elf *definer);

/* Whether the file is one of an MPI's own libraries, or of those that it communicates with. */
bool ut_mpi_is_part_of_mpi(const char *path);

#endif
