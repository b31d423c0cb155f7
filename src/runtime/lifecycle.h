/* When recording starts and ends in a process. The core's way here is `ut_lifecycle`. */
#ifndef UT_RUNTIME_LIFECYCLE_H
#define UT_RUNTIME_LIFECYCLE_H

/* The last thing that a parent does before fork. */
void ut_process_prepare_fork(void);

/* The first thing that a forked child does. It is async-signal-safe, and keeps errno. */
void ut_process_follow_fork(void);

/* In the child, after each fork handler. */
void ut_process_end_fork(void);

/* Before _exit, after which only a descendant has a known end. */
void ut_process_end_without_handlers(int status);

#endif
