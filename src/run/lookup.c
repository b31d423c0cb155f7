#include "run/lookup.h"

#include "base/files.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

void ut_lookup_refresh(const char *path)
{
    char above[PATH_MAX];

    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        int fd = ut_path_format(above, "%.*s", (int)UT_MAX(slash - path, 1), path)
                     ? open(above, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
                     : -1;

        if (fd >= 0)
            close(fd);
    }
}
