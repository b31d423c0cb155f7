/* Deciding, for a caller that would reach some definition of an MPI function, whether it gets our
 * stub instead. A stub has one target, so the first definition that leads to an MPI claims it. All
 * other callers keep their own: a plug-in may have a serial stand-in for MPI, or a second MPI. */
#ifndef UT_MPI_CLAIMS_H
#define UT_MPI_CLAIMS_H

#include "code/scopes.h"

/* For one call of ut_scopes_visit. The caller sets the first two members. */
struct ut_mpi_claiming {
    struct ut_scopes *scopes;
    void *global_init; /* what dlsym has found for PMPI_Init */

    const struct ut_elf *definer; /* the last that was asked about */
    void *needed_init;
    bool is_tool;
};

/* The PMPI_Init of the MPI to which a definition leads, or NULL. `is_global` says whether it is the
 * one that dlsym finds. */
void *ut_mpi_library_of(struct ut_mpi_claiming *claiming, const void *definition, bool is_global);

/* Gives the stub if the definition has its claim or gets it now, and else the definition. `caller`
 * may be NULL. */
void *ut_mpi_claim(struct ut_mpi_claiming *claiming, const struct ut_elf *caller, int place,
                   void *definition, bool is_global);

/* Remembers the first object whose calls go past a stub. */
void ut_mpi_note_bypass(const struct ut_elf *caller, int place);
void ut_mpi_note_second_mpi(void);
bool ut_mpi_warn_of_noted_bypass(void);

#endif
