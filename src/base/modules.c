#include "base/modules.h"

#include "base/files.h"
#include "base/memory.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

const char *ut_module_directory;

static bool is_in(const char *directory, char path[PATH_MAX], const char *file)
{
    return ut_path_format(path, "%s/%s", directory, file) && access(path, F_OK) == 0;
}

static bool find_on_search_path(struct link_map *object, char path[PATH_MAX], const char *file)
{
    Dl_serinfo sizes;
    Dl_serinfo *places =
        dlinfo(object, RTLD_DI_SERINFOSIZE, &sizes) == 0 ? ut_pages_alloc(sizes.dls_size) : NULL;
    bool is_found = false;

    if (!places)
        return false;
    *places = sizes;
    if (dlinfo(object, RTLD_DI_SERINFO, places) == 0) {
        const Dl_serpath *first = places->dls_serpath;

        for (unsigned i = 0; !is_found && i < sizes.dls_cnt; i++)
            is_found = is_in(first[i].dls_name, path, file);
    }
    ut_pages_free(places, sizes.dls_size);
    return is_found;
}

bool ut_module_find(char path[PATH_MAX], const char *file)
{
    struct link_map *us = NULL;
    char origin[PATH_MAX];
    Dl_info info;

    if (ut_module_directory)
        return is_in(ut_module_directory, path, file);
    if (!dladdr1(&ut_module_directory, &info, (void **)&us, RTLD_DL_LINKMAP))
        return false;
    /* The origin is absolute, even if the library was loaded by a relative path. */
    if (strstr(basename(us->l_name), "libunitrace") && dlinfo(us, RTLD_DI_ORIGIN, origin) == 0 &&
        is_in(origin, path, file))
        return true;
    return find_on_search_path(us, path, file);
}

const char *ut_module_locate(char path[PATH_MAX], const char *file)
{
    return ut_module_find(path, file) ? path : file;
}
