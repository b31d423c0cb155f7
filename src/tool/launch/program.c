#include "tool/launch/program.h"

#include "base/files.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_executable(const char *candidate, char path[PATH_MAX])
{
    struct stat status;

    return stat(candidate, &status) == 0 && S_ISREG(status.st_mode) &&
           access(candidate, X_OK) == 0 && realpath(candidate, path);
}

bool ut_program_find(const char *name, char path[PATH_MAX])
{
    const char *directories = getenv("PATH");
    char candidate[PATH_MAX];

    if (strchr(name, '/'))
        return is_executable(name, path);
    while (directories) {
        int length = (int)strcspn(directories, ":");

        if (ut_path_format(candidate, "%.*s%s%s", length, directories, length ? "/" : "", name) &&
            is_executable(candidate, path))
            return true;
        directories = directories[length] ? directories + length + 1 : NULL;
    }
    return false;
}

bool ut_program_is_static(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    Elf64_Ehdr header;
    Elf64_Phdr segment;

    if (fd < 0)
        return false;

    bool is_static = ut_read_at(fd, &header, sizeof header, 0) &&
                     memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                     header.e_ident[EI_CLASS] == ELFCLASS64;

    for (size_t i = 0; is_static && i < header.e_phnum; i++)
        is_static = ut_read_at(fd, &segment, sizeof segment, header.e_phoff + i * sizeof segment) &&
                    segment.p_type != PT_INTERP;
    close(fd);
    return is_static;
}

/* Up to release 4 mpirun is a link to orterun. Later ones are told by the tool beside them. */
bool ut_program_is_open_mpi_launcher(const char *path)
{
    const char *name = basename(path);
    char neighbour[PATH_MAX];

    return strcmp(name, "orterun") == 0 ||
           (strcmp(name, "mpirun") == 0 &&
            ut_path_format(neighbour, "%.*sompi_info", (int)(name - path), path) &&
            access(neighbour, X_OK) == 0);
}

bool ut_program_beside(char path[PATH_MAX], const char *relative)
{
    char command[PATH_MAX];

    path[0] = '\0';
    if (!realpath("/proc/self/exe", command))
        return false;
    ut_path_cut(command);
    return ut_path_format(path, "%s/%s", command, relative);
}
