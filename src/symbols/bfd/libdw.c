#include "symbols/bfd/libdw.h"

#include "symbols/bfd/debug_info.h"

#include <dlfcn.h>
#include <locale.h>
#include <string.h>

struct ut_libdw ut_libdw;

static __typeof__(uselocale) *its_uselocale; /* NULL unless all is loaded */

#define LOOK_UP(name)                                                                              \
    ut_libdw.name = __extension__(__typeof__(ut_libdw.name)) dlsym(library, #name);                \
    is_whole &= ut_libdw.name != NULL;

void ut_debug_info_load(void)
{
    void *library = dlmopen(LM_ID_NEWLM, UT_DW_LIBRARY, RTLD_NOW);
    bool is_whole = true;

    if (!library)
        library = dlmopen(LM_ID_NEWLM, basename(UT_DW_LIBRARY), RTLD_NOW);
    if (library) {
        UT_LIBDW_FUNCTIONS(LOOK_UP)
        if (is_whole)
            its_uselocale = __extension__(__typeof__(its_uselocale)) dlsym(library, "uselocale");
    }
    dlerror(); /* the program must not find our message */
}

/* The namespace's C library has not seen this thread start, so its character tables are unset. */
bool ut_libdw_enter(void)
{
    if (its_uselocale)
        its_uselocale(LC_GLOBAL_LOCALE);
    return its_uselocale != NULL;
}
