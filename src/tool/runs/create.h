/* Makes finished runs out of a killed job's spools, or TAU's traces. These say why if they fail. */
#ifndef UT_RUNS_CREATE_H
#define UT_RUNS_CREATE_H

#include <stdbool.h>

bool ut_recover_run(const char *given, const char *job);    /* the arguments of ut_locate_run */
bool ut_import_run(const char *traces, const char *output); /* the output may be NULL */

#endif
