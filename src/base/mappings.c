#include "base/mappings.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/syscalls.h"

#include <stdlib.h>
#include <string.h>

#define OWN_MAPS "/proc/self/maps"

/* A line is "start-end permissions offset device inode name". */
static struct ut_mapping parse(char *text)
{
    enum { PERMISSIONS = sizeof " r-xp" - 1 };
    struct ut_mapping line = { .name = text + strcspn(text, "/[") };

    line.start = strtoull(text, &text, 16);
    line.end = strtoull(text + 1, &text, 16);
    line.is_readable = text[1] == 'r';
    line.offset = strtoull(text + PERMISSIONS, &text, 16);
    line.inode = strtoull(strchrnul(text + 1, ' '), NULL, 10);
    return line;
}

enum ut_mappings_result
ut_mappings_search(const char *path, bool (*visit)(const struct ut_mapping *line, void *context),
                   void *context)
{
    enum { ROOM = 2 * PATH_MAX };
    int fd = ut_sys_open(path, O_RDONLY | O_CLOEXEC, 0);
    char *buffer = fd >= 0 ? ut_pages_alloc(ROOM) : NULL;
    bool is_over = false, has_lines = false;
    size_t kept = 0;

    for (ssize_t got;
         buffer && !is_over && (got = ut_sys_read(fd, buffer + kept, ROOM - kept)) > 0;) {
        char *text = buffer, *end = buffer + kept + got;

        for (char *next; !is_over && (next = memchr(text, '\n', (size_t)(end - text)));
             text = next + 1) {
            *next = '\0';

            struct ut_mapping line = parse(text);

            has_lines = true;
            is_over = visit(&line, context);
        }
        memmove(buffer, text, kept = (size_t)(end - text));
    }
    ut_pages_free(buffer, ROOM);
    if (fd >= 0)
        ut_sys_close(fd);
    return !buffer     ? UT_MAPPINGS_UNREADABLE
           : is_over   ? UT_MAPPING_FOUND
           : has_lines ? UT_MAPPING_NOT_FOUND
                       : UT_MAPPINGS_EMPTY;
}

struct file_search {
    uintptr_t address;
    char *path;
    uintptr_t file_start; /* of the newest readable mapping of a file's beginning */
};

static bool reaches_address(const struct ut_mapping *line, void *context)
{
    struct file_search *search = context;
    bool is_file = line->name[0] == '/';

    if (is_file && line->is_readable && line->offset == 0)
        search->file_start = line->start;
    if (line->end <= search->address)
        return false;
    if (line->start > search->address || !is_file ||
        (search->path && !ut_path_format(search->path, "%s", line->name)))
        search->file_start = 0;
    return true;
}

uintptr_t ut_mappings_find_file(uintptr_t address, char *path)
{
    struct file_search search = { address, path, 0 };

    return ut_mappings_search(OWN_MAPS, reaches_address, &search) == UT_MAPPING_FOUND
               ? search.file_start
               : 0;
}

static bool has_name(const struct ut_mapping *line, void *context)
{
    struct ut_mapping *wanted = context;

    bool matches = strcmp(line->name, wanted->name) == 0;

    if (matches)
        *wanted = (struct ut_mapping){ line->start, line->end, .name = wanted->name };
    return matches;
}

struct ut_mapping ut_mappings_find_named(const char *name)
{
    struct ut_mapping wanted = { .name = name };

    ut_mappings_search(OWN_MAPS, has_name, &wanted);
    return wanted;
}
