/* What FindBFD.cmake links as a module: it needs the same parts of libbfd as src/symbols/bfd. */
#define PACKAGE "unitrace" /* bfd.h insists on being told */
#include <bfd.h>
#include <stddef.h>

int cplus_demangle_v3_callback(const char *symbol, int options,
                               void (*take)(const char *text, size_t size, void *context),
                               void *context);

int probe(const char *path)
{
    bfd_init();

    bfd *file = bfd_openr(path, NULL);

    return bfd_check_format(file, bfd_object) && file->build_id &&
           bfd_follow_build_id_debuglink(file, path) && bfd_demangle(NULL, path, 0) &&
           cplus_demangle_v3_callback(path, 0, NULL, NULL);
}
