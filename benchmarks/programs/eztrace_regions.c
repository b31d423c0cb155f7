/* Our calls by handle, passed to the cheapest way in that EZTrace has: its modules' own. */
#include <eztrace-lib/eztrace.h>
#include <unitrace.h>

/* Handles start at 1. */
unitrace_region unitrace_region_define(const char *name, const char *file, int line)
{
    (void)file, (void)line;
    return (unitrace_region)ezt_otf2_register_function(name) + 1;
}

void unitrace_enter(unitrace_region region)
{
    if (!EZTRACE_SAFE)
        abort();
    OTF2_EvtWriter_Enter(evt_writer, NULL, ezt_get_timestamp(), region - 1);
}

void unitrace_leave(unitrace_region region)
{
    OTF2_EvtWriter_Leave(evt_writer, NULL, ezt_get_timestamp(), region - 1);
}
