#include "run/mpi_modules.h"

#include "base/files.h"
#include "base/modules.h"
#include "base/text.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#define MODULE_ENDING ".so"
#define LIST_ENDING ".libraries"

struct listing {
    const char *abi;
    void (*visit)(const char *path, void *context);
    void *context;
    char directory[PATH_MAX];
};

/* One path on each line: the C library, and then the Fortran bindings. */
struct library_list {
    char text[2 * PATH_MAX];
};

struct search {
    const char *near;
    char *module;
    size_t nearness; /* of the best so far; 0 if there is none */
};

static bool visit_entry(const char *name, void *context)
{
    struct listing *listing = context;
    const char *ending = strrchr(name, '.');
    char path[PATH_MAX];

    if (ending && strcmp(ending, MODULE_ENDING) == 0 &&
        (!listing->abi || ut_starts_with(name, listing->abi)) &&
        ut_path_format(path, "%s/%s", listing->directory, name))
        listing->visit(path, listing->context);
    return true;
}

void ut_mpi_modules_visit(const char *abi, void (*visit)(const char *path, void *context),
                          void *context)
{
    struct listing listing = { abi, visit, context, "" };

    if (ut_module_find(listing.directory, "unitrace/mpi"))
        ut_list_directory(listing.directory, visit_entry, &listing);
}

static bool read_list(struct library_list *list, const char *module)
{
    char path[PATH_MAX];

    return ut_path_format(path, "%.*s" LIST_ENDING, (int)(strrchr(module, '.') - module), module) &&
           ut_read_start(path, list->text, sizeof list->text) > 0;
}

static bool is_on_library_path(const char *directory)
{
    const char *all = getenv("LD_LIBRARY_PATH"), *found = all ? strstr(all, directory) : NULL;

    return found && strchr(":/", found[strlen(directory)]);
}

static void consider(const char *module, void *context)
{
    struct search *search = context;
    struct library_list list;
    size_t shared = 0;

    if (!read_list(&list, module))
        return;
    list.text[strcspn(list.text, "\n")] = '\0';
    if (access(list.text, R_OK) != 0)
        return;
    ut_path_cut(list.text);
    while (list.text[shared] && list.text[shared] == search->near[shared])
        shared++;

    /* A batch system's launcher is near to none, but the user has loaded an MPI's environment. */
    size_t nearness = 1 + 2 * shared + is_on_library_path(list.text);

    if (nearness > search->nearness ||
        (nearness == search->nearness && strcmp(module, search->module) < 0)) {
        search->nearness = nearness;
        ut_path_format(search->module, "%s", module);
    }
}

bool ut_mpi_modules_load_mpi(const char *abi, const char *near, unsigned libraries,
                             char module[PATH_MAX])
{
    char link[PATH_MAX], file[PATH_MAX] = "", *rest;
    struct search search = { file, module, 0 };
    struct library_list list;
    bool has_loaded = false;

    if (!near && ut_launch()->mpi_abi && ut_path_format(link, "/proc/%ld/exe", ut_launch()->daemon))
        near = link;
    if (near && !realpath(near, file))
        file[0] = '\0';
    ut_mpi_modules_visit(abi, consider, &search);
    if (search.nearness == 0 || !read_list(&list, module))
        return false;
    for (const char *library = strtok_r(list.text, "\n", &rest); library;
         library = strtok_r(NULL, "\n", &rest)) {
        if (libraries & (library == list.text ? UT_MPI_C_LIBRARY : UT_MPI_FORTRAN_LIBRARIES))
            has_loaded |= dlopen(library, RTLD_LAZY | RTLD_GLOBAL) != NULL;
    }
    dlerror();
    return has_loaded;
}
