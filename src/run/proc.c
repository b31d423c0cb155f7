#include "run/proc.h"

#include "base/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t read_file(long pid, const char *name, char *text, size_t size)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%ld/%s", pid, name);
    return ut_read_start(path, text, size);
}

/* The line starts with: pid (name) state parent group session terminal. */
bool ut_proc_read(struct ut_proc *proc, long pid)
{
    char text[256];

    read_file(pid, "stat", text, sizeof text);

    char *name = strchr(text, '('), *at = strrchr(text, ')');

    if (!name || !at || at < name || strlen(at) <= strlen(") S"))
        return false;
    snprintf(proc->name, sizeof proc->name, "%.*s", (int)(at - name - 1), name + 1);
    proc->parent = strtol(at + strlen(") S"), &at, 10);
    strtol(at, &at, 10); /* the group */
    strtol(at, &at, 10); /* the session */
    proc->has_terminal = strtol(at, NULL, 10) != 0;
    return true;
}

const char *ut_proc_argument_after(long pid, const char *word)
{
    static char line[32 * 1024];
    const char *end = line + read_file(pid, "cmdline", line, sizeof line);

    for (const char *at = line; at + strlen(at) < end; at += strlen(at) + 1) {
        if (strcmp(at, word) == 0)
            return at + strlen(at) + 1;
    }
    return NULL;
}

bool ut_proc_title_has(long pid, const char *text)
{
    char title[128];

    read_file(pid, "cmdline", title, sizeof title);
    return strstr(title, text);
}
