#include "handles.h"

#include "base/files.h"
#include "base/guest.h"
#include "base/memory.h"
#include "base/syscalls.h"
#include "base/trie.h"
#include "code/next.h"
#include "core/process.h"
#include "core/texts.h"
#include "core/warn.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define NO_FILE UINT32_MAX

enum { MOST_HANDLES = 50000 };

struct descriptor {
    struct ut_trie_entry entry;
    _Atomic uint32_t handle; /* 0 until it is looked at */
};

static struct ut_trie descriptors;
static atomic_uint descriptor_limit; /* above all that are in there */

atomic_uint ut_io_generation;
UT_THREAD_LOCAL bool ut_io_has_seen_vfork;

bool ut_io_is_in_vfork_child(void)
{
    return ut_io_has_seen_vfork = ut_process_may_share_memory();
}

uint32_t ut_io_open_flags(int flags)
{
    int access = flags & O_ACCMODE;

    return (access != O_WRONLY ? UT_OPEN_READ : 0) | (access != O_RDONLY ? UT_OPEN_WRITE : 0) |
           (flags & O_CREAT ? UT_OPEN_CREATE : 0) | (flags & O_EXCL ? UT_OPEN_EXCLUSIVE : 0) |
           (flags & O_APPEND ? UT_OPEN_APPEND : 0) | (flags & O_TRUNC ? UT_OPEN_TRUNCATE : 0);
}

/* Not on the stack, which may be a small one. Most paths are short. */
static uint32_t define_linked(const char *link, const char *suffix)
{
    char little[256], *path = little;
    ssize_t length = ut_sys_readlink(link, path, sizeof little);
    size_t more = strlen(suffix) + 2;

    if (length > 0 && (size_t)length + more > sizeof little &&
        (path = ut_pages_alloc(PATH_MAX + more)))
        length = ut_sys_readlink(link, path, PATH_MAX);
    if (!path)
        return 0;
    if (length > 0 && *suffix) {
        path[length] = '/';
        memcpy(path + length + 1, suffix, more - 1);
        ut_path_tidy(path);
    } else if (length > 0) {
        path[length] = '\0';
    }

    uint32_t file = length > 0 ? ut_define_file(path) : 0;

    if (path != little)
        ut_pages_free(path, PATH_MAX + more);
    return file;
}

/* The kernel's name for it is the same however the program has spelt it. snprintf would need too
 * much of a signal handler's stack. */
static uint32_t define_file_of(int fd, const char *otherwise)
{
    static const char directory[] = "/proc/thread-self/fd/";
    char room[sizeof directory + sizeof "2147483647"], *link = room + sizeof room;

    *--link = '\0';
    do
        *--link = (char)('0' + fd % 10);
    while ((fd /= 10) > 0);
    link -= sizeof directory - 1;
    memcpy(link, directory, sizeof directory - 1);

    uint32_t file = define_linked(link, "");

    return file ? file : ut_define_file(otherwise);
}

uint32_t ut_io_file_at(const char *path)
{
    struct ut_guest guest;

    ut_guest_begin(&guest);

    uint32_t file = *path == '/' ? 0 : define_linked("/proc/thread-self/cwd", path);

    file = file ? file : ut_define_file(path);
    ut_guest_end(&guest);
    return file;
}

/* A handle serves again when its file gets the same descriptor, so their number stays small. */
static uint32_t define_handle(uint32_t file, uint32_t kind, int fd)
{
    struct ut_definition_key key = {
        UT_KIND_FILE_HANDLE, .file_handle = { file, .interface = kind, .number = (uint32_t)fd }
    };
    static atomic_bool was_noted;
    uint32_t handle = file ? ut_id_of(ut_define_within(MOST_HANDLES, key, "", 0)) : 0;

    if (handle || !file)
        return handle;
    if (!atomic_exchange(&was_noted, true))
        ut_note("a process has used more than %d pairs of a file and a descriptor; the rest count "
                "as (other files)",
                MOST_HANDLES);
    key.file_handle.file = ut_define_other_files();
    return key.file_handle.file ? ut_id_of(ut_define(key, "", 0)) : 0;
}

UT_UNWATCHED static uint32_t replace(struct descriptor *known, uint32_t handle)
{
    uint32_t old = atomic_exchange(&known->handle, handle);

    if (old != 0 && old != NO_FILE)
        ut_io_generation++;
    return old;
}

static void remember(int fd, uint32_t handle)
{
    struct descriptor *known = ut_trie_obtain(&descriptors, (unsigned)fd, sizeof *known);
    unsigned limit = descriptor_limit;

    while (limit <= (unsigned)fd &&
           !atomic_compare_exchange_weak(&descriptor_limit, &limit, (unsigned)fd + 1))
        continue;
    if (known)
        replace(known, handle);
}

/* It comes before any bracket, since a program may print for hours to a closed descriptor. */
static bool find_mode(int fd, mode_t *mode)
{
    struct stat status;
    int saved_errno = errno;
    bool is_open = fd >= 0 && ut_sys_fstat(fd, &status) == 0;

    *mode = is_open ? status.st_mode : 0;
    errno = saved_errno;
    return is_open;
}

static UT_NOINLINE uint32_t discover(int fd, enum ut_interface interface)
{
    static const char *const streams[] = { "(standard input)", "(standard output)",
                                           "(standard error)" };
    struct ut_guest guest;
    mode_t mode;

    if (!find_mode(fd, &mode) || ut_io_is_in_vfork_child())
        return 0;
    ut_guest_begin(&guest);

    uint32_t file = S_ISREG(mode)         ? define_file_of(fd, "(unknown file)")
                    : fd <= STDERR_FILENO ? ut_define_file(streams[fd])
                                          : 0;
    uint32_t flags = file ? ut_io_open_flags((int)UT_SYSCALL(SYS_fcntl, fd, F_GETFL)) : 0;
    uint32_t handle = define_handle(file, interface | flags << UT_INHERITED_SHIFT, fd);

    remember(fd, handle ? handle : NO_FILE);
    ut_guest_end(&guest);
    return handle;
}

uint32_t ut_io_handle(int fd, enum ut_interface interface)
{
    const struct descriptor *known = ut_trie_find(&descriptors, (unsigned)fd);
    uint32_t handle = known ? known->handle : 0;

    return UT_UNLIKELY(handle == 0) ? discover(fd, interface) : handle == NO_FILE ? 0 : handle;
}

uint32_t ut_io_handle_opened(int fd, enum ut_interface interface, const char *path)
{
    struct ut_guest guest;
    mode_t mode;
    bool is_file = find_mode(fd, &mode) && !S_ISDIR(mode);

    ut_guest_begin(&guest);

    uint32_t handle = is_file ? define_handle(define_file_of(fd, path), interface, fd) : 0;

    remember(fd, handle);
    ut_guest_end(&guest);
    return handle;
}

UT_UNWATCHED uint32_t ut_io_forget(int fd)
{
    struct descriptor *known = descriptor_limit ? ut_trie_find(&descriptors, (unsigned)fd) : NULL;
    uint32_t handle = known && known->handle && !ut_io_is_in_vfork_child() ? replace(known, 0) : 0;

    return handle == NO_FILE ? 0 : handle;
}

void ut_io_forget_range(unsigned first, unsigned last)
{
    for (unsigned fd = first; fd <= last && fd < descriptor_limit; fd++)
        ut_io_forget((int)fd);
}
