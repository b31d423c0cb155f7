/* Turns a TAU trace into the spools of a run. */
#ifndef UT_IMPORT_TAU_H
#define UT_IMPORT_TAU_H

#include "results/recover/finish.h"
#include "tool/import/tau/files.h"

/* Fills in the job's ranks. The problems become the run's warnings; or if nothing can be
 * imported, they are printed and it gives false. */
bool ut_import_tau(struct ut_imported_run *job, const char *run_id,
                   const struct ut_tau_files *files, struct ut_bytes *problems);

#endif
