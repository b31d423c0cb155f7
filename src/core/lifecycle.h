/* What the core and the sources ask of the runtime, which starts and ends a process and a job.
 * The runtime lies above them, and `ut_lifecycle` is their only way to it. */
#ifndef UT_LIFECYCLE_H
#define UT_LIFECYCLE_H

#include "base/compiler.h"

#include <stdbool.h>
#include <stdint.h>

struct ut_source;
struct ut_transport;

/* What an event shows about its process, which decides whether recording starts with it. */
enum ut_trigger {
    UT_TRIGGER_FILE,    /* I/O that nobody has asked for: it often comes just before an exec */
    UT_TRIGGER_LIBC,    /* a lock or a file: every tool in a job script uses some */
    UT_TRIGGER_THREAD,  /* a new thread: some tools, such as sort, make them */
    UT_TRIGGER_PROGRAM, /* MPI or our API */
};

struct ut_lifecycle {
    struct ut_source *const *sources; /* the list ends in NULL */

    /* Starts recording, if such an event is reason enough in this process. It also notices a child
     * that no fork handler has seen. */
    void (*start)(enum ut_trigger trigger);

    /* Every rank calls these two, before and after MPI_Init, inside a ut_guest bracket. All get the
     * same answer; if it is false, some may lack the library, and nothing more may be sent. The
     * second gets the program's own world, or NULL if MPI_Init has failed. */
    void (*announce)(void);
    bool (*finds_all_ranks)(const struct ut_transport *world);

    /* Every rank calls this next, whatever its settings. It returns false on all of them if none
     * records, or if they are processes in another job's run; otherwise each must call `finish`
     * while the transport still works. With a transport that has no functions, each rank decides
     * for itself. */
    bool (*join_job)(const struct ut_transport *transport);

    /* These stop recording. The first writes the results, and the second removes all files. */
    void (*finish)(void);
    void (*abandon)(void);

    /* After `finish`, once MPI_Finalize has returned: the profile goes on until the process ends.
     * If some ranks lack the library, the results are written only now. */
    void (*resume)(void);

    /* Around a call that spawns MPI processes. Those that start in between join this run. */
    void (*begin_spawn)(void);
    void (*end_spawn)(void);

    /* Writes this process's profile so far, or warns. Call it inside a ut_guest bracket. */
    bool (*snapshot)(const char *label);
};

extern UT_HIDDEN const struct ut_lifecycle ut_lifecycle;

#endif
