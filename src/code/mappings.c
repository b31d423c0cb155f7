#include "code/mappings.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/syscalls.h"

#include <stdlib.h>
#include <string.h>

/* A line of /proc/self/maps: "start-end permissions offset device inode name". */
struct line {
    struct ut_mapping range;
    bool is_readable;
    uint64_t offset;
    const char *name; /* a path, a word in brackets, or empty */
};

typedef bool line_visitor(const struct line *line, void *context);

static struct line parse(char *text)
{
    enum { PERMISSIONS = sizeof " r-xp" - 1 };
    struct line line = { .name = text + strcspn(text, "/[") };

    line.range.start = strtoull(text, &text, 16);
    line.range.end = strtoull(text + 1, &text, 16);
    line.is_readable = text[1] == 'r';
    line.offset = strtoull(text + PERMISSIONS, NULL, 16);
    return line;
}

/* Visits the lines in order, and returns whether one has ended the search by giving true. */
static bool search_lines(line_visitor *visit, void *context)
{
    enum { ROOM = 2 * PATH_MAX };
    int fd = ut_sys_open("/proc/self/maps", O_RDONLY | O_CLOEXEC, 0);
    char *buffer = fd >= 0 ? ut_pages_alloc(ROOM) : NULL;
    bool is_over = false;
    size_t kept = 0;

    for (ssize_t got;
         buffer && !is_over && (got = ut_sys_read(fd, buffer + kept, ROOM - kept)) > 0;) {
        char *text = buffer, *end = buffer + kept + got;

        for (char *next; !is_over && (next = memchr(text, '\n', (size_t)(end - text)));
             text = next + 1) {
            *next = '\0';

            struct line line = parse(text);

            is_over = visit(&line, context);
        }
        memmove(buffer, text, kept = (size_t)(end - text));
    }
    ut_pages_free(buffer, ROOM);
    if (fd >= 0)
        ut_sys_close(fd);
    return is_over;
}

struct file_search {
    uintptr_t address;
    char *path;
    uintptr_t file_start; /* of the newest readable mapping of a file's beginning */
};

static bool reaches_address(const struct line *line, void *context)
{
    struct file_search *search = context;
    bool is_file = line->name[0] == '/';

    if (is_file && line->is_readable && line->offset == 0)
        search->file_start = line->range.start;
    if (line->range.end <= search->address)
        return false;
    if (line->range.start > search->address || !is_file ||
        (search->path && !ut_path_format(search->path, "%s", line->name)))
        search->file_start = 0;
    return true;
}

uintptr_t ut_mappings_find_file(uintptr_t address, char *path)
{
    struct file_search search = { address, path, 0 };

    return search_lines(reaches_address, &search) ? search.file_start : 0;
}

static bool has_name(const struct line *line, void *context)
{
    struct line *wanted = context;

    wanted->range = line->range;
    return strcmp(line->name, wanted->name) == 0;
}

struct ut_mapping ut_mappings_find_named(const char *name)
{
    struct line wanted = { .name = name };

    return search_lines(has_name, &wanted) ? wanted.range : (struct ut_mapping){ 0 };
}
