#include "symbols/bfd/names.h"

#define PACKAGE "unitrace" /* bfd.h insists on being told */
#include <bfd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* From libiberty's demangle.h, which not every system has beside bfd.h. */
enum { WITH_PARAMETERS = 1 << 0, WITH_QUALIFIERS = 1 << 1 };

/* A copy that an optimiser has made, such as f.part.0 or f.cold, is still that function. */
static char *without_suffix(const char *name)
{
    return strndup(name, *name ? 1 + strcspn(name + 1, ".@") : 0);
}

static char *demangle_cxx(const char *symbol)
{
    char *plain = strncmp(symbol, "_Z", 2) == 0 ? without_suffix(symbol) : NULL;
    char *name = plain ? bfd_demangle(NULL, plain, WITH_PARAMETERS | WITH_QUALIFIERS) : NULL;

    free(plain);
    return name;
}

/* gfortran writes __module_MOD_procedure. */
static char *demangle_fortran(const char *symbol)
{
    static const char mark[] = "_MOD_";
    const char *found = strncmp(symbol, "__", 2) == 0 ? strstr(symbol + 2, mark) : NULL;
    const char *procedure = found ? found + strlen(mark) : NULL;
    char *name;

    if (!found || asprintf(&name, "%.*s::%.*s", (int)(found - symbol - 2), symbol + 2,
                           (int)strcspn(procedure, "."), procedure) < 0)
        return NULL;
    return name;
}

static char *demangle(const char *symbol)
{
    char *name = symbol ? demangle_cxx(symbol) : NULL;

    return name || !symbol ? name : demangle_fortran(symbol);
}

/* Such as .f, .for and .F90. */
static bool is_fortran(const char *file)
{
    const char *ending = file ? strrchr(file, '.') : NULL;

    return ending && (ending[1] == 'f' || ending[1] == 'F');
}

/* Debug information gives the linker's name where it has one, and else the source's. */
char *ut_readable_name(const char *symbol, const char *debug_name, const char *file)
{
    const char *plain = debug_name && *debug_name ? debug_name : symbol;
    char *name = demangle(symbol);

    if (name || (name = demangle(debug_name)) || !plain)
        return name;
    name = plain == symbol ? without_suffix(symbol) : strdup(debug_name);
    if (name && is_fortran(file) && ut_name_needs_debug(name))
        name[strlen(name) - 1] = '\0';
    return name;
}

bool ut_name_needs_debug(const char *symbol)
{
    return *symbol && strncmp(symbol, "_Z", 2) != 0 && symbol[strlen(symbol) - 1] == '_';
}
