/* A shared library with our calls and the compiler's hooks, which do nothing. */
#include <unitrace.h>

unitrace_region unitrace_region_define(const char *name, const char *file, int line)
{
    (void)name, (void)file;
    return (unitrace_region)line;
}

void unitrace_enter(unitrace_region region)
{
    (void)region;
}

void unitrace_leave(unitrace_region region)
{
    (void)region;
}

void unitrace_begin(const char *name)
{
    (void)name;
}

void unitrace_end(const char *name)
{
    (void)name;
}

void __cyg_profile_func_enter(void *function, void *site)
{
    (void)function, (void)site;
}

void __cyg_profile_func_exit(void *function, void *site)
{
    (void)function, (void)site;
}
