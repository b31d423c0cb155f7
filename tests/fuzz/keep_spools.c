/* Preloaded, this keeps the spools of a finished run, which become seeds. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int unlink(const char *name)
{
    return strstr(name, "/spool/") ? 0 : unlinkat(AT_FDCWD, name, 0);
}
