/* How the library came into this process, and whether the program's MPI calls reach it. */
#ifndef UT_LINKAGE_H
#define UT_LINKAGE_H

#include <stdbool.h>

/* A preloaded library is inherited by every process of a job. */
enum ut_standing {
    UT_WANTED,    /* relinked, or an MPI program: recorded from the start */
    UT_NAMED,     /* the program given to `unitrace run`: recorded from its first event */
    UT_BYSTANDER, /* recorded once it uses MPI, a second thread or our API */
    UT_TOOL,      /* a system tool in a script under `unitrace run`: once it uses MPI or our API */
    UT_UNWANTED,  /* a launcher, or a program that has a static copy of us: never recorded */
};

struct ut_linkage {
    enum ut_standing standing;
    bool uses_mpi;
};

struct ut_linkage ut_linkage_inspect(void);

bool ut_linkage_has(const char *symbol);

/* Whether the program gets the C library's own definition of `symbol`. */
bool ut_linkage_comes_from_libc(const char *symbol);

/* The file whose definition of `symbol` the program gets instead of ours; or NULL. */
const char *ut_linkage_rival(const char *symbol);

/* MPI_Init may make MPI's symbols global. If we came in with a plug-in, ours must be so first. */
void ut_linkage_go_global(void);

/* At the start: warns, with the fix, if MPI_Init will not reach us. */
bool ut_linkage_warn_if_bypassed(const struct ut_linkage *linkage);

/* Likewise for libgomp and the C library's I/O, if they are among the families (enum ut_wrap). */
void ut_linkage_warn_if_others_bypassed(unsigned families);

/* At the end of a process whose MPI_Init we never saw: warns if there was one. */
bool ut_linkage_warn_if_mpi_ran(void);

/* Defined by the MPI wrappers, which a build or a static link may leave out. */
extern const bool ut_has_mpi_wrappers;

#endif
