/* The start and end of profiling, and the process's node and context. */
#include "threads.h"

#include <stdio.h>
#include <unitrace_hpcxx.h>
#include <unitrace_tools.h>

static atomic_int node, context;

/* The TAU exporter names its files after these keys. */
static void set_id(atomic_int *place, const char *key, long id)
{
    char text[128];

    if (id < 0 || id > INT_MAX) {
        snprintf(text, sizeof text, "%ld cannot be an HPCxx node or context id; it is ignored", id);
        unitrace_warn(text);
        return;
    }
    *place = (int)id;
    snprintf(text, sizeof text, "%ld", id);
    unitrace_metadata(key, text);
}

void unitrace_hpcxx_set_node(long id)
{
    set_id(&node, "TAU node", id);
}

void unitrace_hpcxx_set_context(long id)
{
    set_id(&context, "TAU context", id);
}

int unitrace_hpcxx_node(void)
{
    return node;
}

int unitrace_hpcxx_context(void)
{
    return context;
}

void unitrace_hpcxx_init(void)
{
    struct ut_hpcxx_thread *self = ut_hpcxx_self();

    if (self)
        self->has_called_init = true;
    unitrace_thread_current(); /* starts the recording */
}

/* The results are written when the program ends. The snapshot is for one that never gets there,
 * because it goes on to _exit or is killed by its launcher. */
void unitrace_hpcxx_exit(void)
{
    unitrace_hpcxx_exit_thread();
    unitrace_snapshot("hpcxx-exit");
}
