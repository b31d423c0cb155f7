#include "events.h"

#include "allocation.h"
#include "base/syscalls.h"

#include <HPCxx_Profile.h>
#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <unitrace_tools.h>

#define TABLE_FILE "profile.ctab"
#define BUILT_IN(name) [HPCXX_PROFILE_##name] = #name

static const char *const built_in[HPCXX_MAX_PROFILE_EVENTS] = {
    BUILT_IN(Wait_HPCxx_Cond),       BUILT_IN(Signal_HPCxx_Cond),
    BUILT_IN(Broadcast_HPCxx_Cond),  BUILT_IN(Read_HPCxx_GlobalPtr),
    BUILT_IN(Write_HPCxx_GlobalPtr), BUILT_IN(Write_HPCxx_SyncQ),
    BUILT_IN(Read_HPCxx_SyncQ),      BUILT_IN(WaitAndCopy_HPCxx_SyncQ),
    BUILT_IN(Create_HPCxx_Thread),   BUILT_IN(Suspend_HPCxx_Thread),
    BUILT_IN(Resume_HPCxx_Thread),   BUILT_IN(Join_HPCxx_Thread),
    BUILT_IN(Increment_HPCxx_CSem),  BUILT_IN(Wait_HPCxx_CSem),
    BUILT_IN(Write_HPCxx_Sync),      BUILT_IN(Read_HPCxx_Sync),
    BUILT_IN(Lock_HPCxx_Mutex),      BUILT_IN(Unlock_HPCxx_Mutex),
};

/* A name that is replaced is not freed, so readers need no lock. */
static _Atomic(const char *) registered[HPCXX_MAX_PROFILE_EVENTS];

bool ut_hpcxx_accepts_event(long event, const char *macro)
{
    char text[128];

    if (event >= 0 && event < HPCXX_MAX_PROFILE_EVENTS)
        return true;
    snprintf(text, sizeof text, "%s got an event id that is not from 0 to %d; it is ignored", macro,
             HPCXX_MAX_PROFILE_EVENTS - 1);
    unitrace_warn(text);
    return false;
}

bool ut_hpcxx_name_event(int event, const char *name)
{
    const char *old = registered[event];

    if (old && strcmp(old, name) == 0)
        return false;

    const char *copy = ut_hpcxx_checked(strdup(name));

    if (copy)
        registered[event] = copy;
    return copy != NULL;
}

const char *ut_hpcxx_event_name(int event)
{
    const char *name = registered[event];

    return name ? name : built_in[event];
}

void unitrace_hpcxx_register_built_in_events(void)
{
    for (int event = 0; built_in[event]; event++) {
        const char *none = NULL;

        atomic_compare_exchange_strong(&registered[event], &none, built_in[event]);
    }
}

/* One above the highest id. The number of names could be an id in use, if the ids have gaps. */
int unitrace_hpcxx_next_event(void)
{
    int next = HPCXX_MAX_PROFILE_EVENTS;

    while (next > 0 && !registered[next - 1])
        next--;
    return next;
}

static void print_table(FILE *stream)
{
    const char *names[HPCXX_MAX_PROFILE_EVENTS];
    int count = 0;

    for (int event = 0; event < HPCXX_MAX_PROFILE_EVENTS; event++)
        count += (names[event] = registered[event]) != NULL;
    fprintf(stream, "%d\n", count);
    for (int event = 0; event < HPCXX_MAX_PROFILE_EVENTS; event++) {
        if (!names[event])
            continue;
        fprintf(stream, "%d \"", event);
        /* The format has no escapes. */
        for (const char *at = names[event]; *at; at++)
            fputc(*at == '"' ? '\'' : *at == '\n' ? ' ' : *at, stream);
        fputs("\"\n", stream);
    }
}

void unitrace_hpcxx_show_events(void)
{
    KEEP_ERRNO;

    print_table(stdout);
}

/* All processes may write the file at once, so each renames a temporary file of its own. */
static bool write_table(void)
{
    char temporary[80];

    snprintf(temporary, sizeof temporary, "." TABLE_FILE ".%d.%" PRIu64, (int)ut_sys_gettid(),
             unitrace_now_ns());

    FILE *stream = fopen(temporary, "wxe");

    if (!stream)
        return false;
    print_table(stream);

    bool is_written = !ferror(stream);

    if (fclose(stream) == 0 && is_written && rename(temporary, TABLE_FILE) == 0)
        return true;

    int cause = errno;

    unlink(temporary);
    errno = cause;
    return false;
}

void unitrace_hpcxx_dump_events(void)
{
    KEEP_ERRNO;

    if (!write_table()) {
        char text[200];

        snprintf(text, sizeof text, TABLE_FILE " cannot be written: %s", strerror(errno));
        unitrace_warn(text);
    }
}
