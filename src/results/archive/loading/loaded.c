#include "results/archive/loading/loaded.h"

#include "base/say.h"
#include "results/archive/loading/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* OTF2 calls its own functions by their exported names. If the program has an OTF2 too, ours needs
 * a namespace, or the two would be mixed. */
static void *open_library(const char *file)
{
    return dlsym(RTLD_DEFAULT, "OTF2_Archive_Open") ? dlmopen(LM_ID_NEWLM, file, RTLD_NOW)
                                                    : dlopen(file, RTLD_NOW);
}

const char *ut_otf2_load(void)
{
    static char problem[UT_MESSAGE_SIZE];
    static void *library;

    /* By its name too, for a node that has it in another place. */
    if (!library && !(library = open_library(UT_OTF2_LIBRARY)))
        library = open_library(basename(UT_OTF2_LIBRARY));
    for (size_t i = 0; ut_otf2_functions[i]; i++) {
        if (!library || !(ut_otf2_targets[i] = dlsym(library, ut_otf2_functions[i]))) {
            snprintf(problem, sizeof problem, "OTF2 cannot be loaded: %s", dlerror());
            return problem;
        }
    }
    dlerror();
    return NULL;
}
