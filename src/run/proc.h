/* What /proc tells of another process on this host. Not for two threads at once. */
#ifndef UT_PROC_H
#define UT_PROC_H

#include <stdbool.h>

struct ut_proc {
    char name[16]; /* of its executable, cut to 15 bytes */
    long parent;
    bool has_terminal; /* a controlling one */
};

/* False if the process is gone or hidden. */
bool ut_proc_read(struct ut_proc *proc, long pid);

/* The word that follows `word` on its command line, or NULL. It lasts until the next call. */
const char *ut_proc_argument_after(long pid, const char *word);

/* Whether the first word of its command line, which a daemon may use as a title, holds the text. */
bool ut_proc_title_has(long pid, const char *text);

#endif
