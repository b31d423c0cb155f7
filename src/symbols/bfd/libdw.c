#include "symbols/bfd/libdw.h"

#include "symbols/bfd/debug_info.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

struct ut_libdw ut_libdw;

static bool is_loaded;
static __typeof__(uselocale) *its_uselocale; /* NULL without a namespace */

#define LOOK_UP(name)                                                                              \
    ut_libdw.name = __extension__(__typeof__(ut_libdw.name)) dlsym(library, #name);                \
    is_whole &= ut_libdw.name != NULL;

/* libdw needs libpthread, which is a library of its own before glibc 2.34. A second copy of that
 * takes the calling thread from the first one's list, after which setuid() never returns. */
static Lmid_t choose_namespace(void)
{
    return strverscmp(gnu_get_libc_version(), "2.34") < 0 ? LM_ID_BASE : LM_ID_NEWLM;
}

/* Its own libelf goes first, or the program's run path could supply another. */
static void *load_with_libelf(void)
{
    const char *path = UT_DW_LIBRARY;
    char libelf[sizeof UT_DW_LIBRARY + sizeof "libelf.so.1"];
    Lmid_t space = choose_namespace();

    snprintf(libelf, sizeof libelf, "%.*slibelf.so.1", (int)(basename(path) - path), path);

    void *first = dlmopen(space, libelf, RTLD_NOW);

    if (first)
        dlinfo(first, RTLD_DI_LMID, &space);

    void *library = dlmopen(space, path, RTLD_NOW);

    return library ? library : dlmopen(space, basename(path), RTLD_NOW);
}

void ut_debug_info_load(void)
{
    void *library = load_with_libelf();
    bool is_whole = true;

    if (library) {
        UT_LIBDW_FUNCTIONS(LOOK_UP)
        is_loaded = is_whole;
        if (choose_namespace() != LM_ID_BASE)
            its_uselocale = __extension__(__typeof__(its_uselocale)) dlsym(library, "uselocale");
    }
    dlerror(); /* the program must not find our message */
}

/* The namespace's C library has not seen this thread start, so its character tables are unset. */
bool ut_libdw_enter(void)
{
    if (its_uselocale)
        its_uselocale(LC_GLOBAL_LOCALE);
    return is_loaded;
}
