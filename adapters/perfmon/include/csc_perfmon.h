/* The calls of CSC's perfmon, on libunitrace. The original has no header, so programs that declare
 * them on their own need none here either. */
#ifndef UNITRACE_CSC_PERFMON_H
#define UNITRACE_CSC_PERFMON_H

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* Starts measuring. Call it after MPI_Init; it is not collective. */
void csc_perfmon_begin(void);

/* Ends the samples and prints the table of all since the first start. It is collective over
 * MPI_COMM_WORLD, and may be called again. */
void csc_perfmon_end(void);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
