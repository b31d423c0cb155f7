/* Turns the spools of a job into its results: first the profile, then the archive. */
#ifndef UT_FINALIZE_H
#define UT_FINALIZE_H

#include "results/unify/processes.h"
#include "results/unify/tree.h"
#include "run/draft.h"

struct ut_finalize_request {
    const struct ut_transport *transport;
    struct ut_process_spools spools;
    const char *directory; /* where to write; NULL on all ranks if nowhere */
    const char *shown_directory;
    struct ut_draft *draft; /* NULL, or the draft that `directory` is; the root then publishes */
    bool quiet;             /* only warnings are printed */
    bool is_silent;         /* not even warnings are printed */
    bool keeps_spools, keeps_profile;
    bool defers_archive;  /* if one rank does, all do */
    bool prints_warnings; /* those that the processes have only stored so far */
};

/* Collective. True on all ranks if the results are complete, so that the spools may go. */
bool ut_finalize(const struct ut_finalize_request *request);

#endif
