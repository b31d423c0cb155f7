/* Preloaded, this keeps the spools of a finished run, which become seeds. */
#include <ctype.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A rank's files are named by its number. */
int unlinkat(int directory, const char *name, int flags)
{
    return isdigit((unsigned char)*name) ? 0 : (int)syscall(SYS_unlinkat, directory, name, flags);
}
