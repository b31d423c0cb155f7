#include "core/mappings.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/syscalls.h"

#include <stdlib.h>
#include <string.h>

struct search {
    uintptr_t address;
    char *path;
    uintptr_t file_start; /* of the newest readable mapping of a file's beginning */
};

/* A line is "start-end permissions offset device inode path". Returns whether the search is over.
 */
static bool take_line(struct search *search, char *line)
{
    enum { PERMISSIONS = sizeof " r-xp" - 1 };
    const char *path = strchr(line, '/');
    uintptr_t start = strtoull(line, &line, 16), end = strtoull(line + 1, &line, 16);

    if (path && line[1] == 'r' && strtoull(line + PERMISSIONS, NULL, 16) == 0)
        search->file_start = start;
    if (end <= search->address)
        return false;
    if (start > search->address || !path ||
        (search->path && !ut_path_format(search->path, "%s", path)))
        search->file_start = 0;
    return true;
}

uintptr_t ut_mappings_find_file(uintptr_t address, char *path)
{
    enum { ROOM = 2 * PATH_MAX };
    struct search search = { address, path, 0 };
    int fd = ut_sys_open("/proc/self/maps", O_RDONLY | O_CLOEXEC, 0);
    char *lines = fd >= 0 ? ut_pages_alloc(ROOM) : NULL;
    bool is_over = false;
    size_t kept = 0;

    for (ssize_t got;
         lines && !is_over && (got = ut_sys_read(fd, lines + kept, ROOM - kept)) > 0;) {
        char *line = lines, *end = lines + kept + got;

        for (char *next; !is_over && (next = memchr(line, '\n', (size_t)(end - line)));
             line = next + 1) {
            *next = '\0';
            is_over = take_line(&search, line);
        }
        memmove(lines, line, kept = (size_t)(end - line));
    }
    ut_pages_free(lines, ROOM);
    if (fd >= 0)
        ut_sys_close(fd);
    return is_over ? search.file_start : 0;
}
