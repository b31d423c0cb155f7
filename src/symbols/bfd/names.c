#include "symbols/bfd/names.h"

#include "base/text.h"
#include "symbols/bfd/demangle.h"

#define PACKAGE "unitrace" /* bfd.h insists on being told */
#include <bfd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* GCC calls a type without a name ._anon_0 or ._0, and Clang its OpenMP bodies .omp_outlined..1. */
static bool starts_suffix(const char *name, const char *at)
{
    bool is_type = *at == '.' && at[1] == '_' &&
                   (ut_starts_with(at + 2, "anon_") || (at[2] >= '0' && at[2] <= '9'));

    return *at == '@' || (*at == '.' && *name != '.' && !is_type);
}

/* A copy that an optimiser has made, such as f.part.0 or f.cold, is still that function. */
static char *without_suffix(const char *name)
{
    const char *end = name + (*name != '\0');

    while (*end && !starts_suffix(name, end))
        end++;
    return strndup(name, (size_t)(end - name));
}

static bool is_mangled(const char *symbol)
{
    return ut_starts_with(symbol, "_Z");
}

/* Rust's older symbols look like those of C++, but may hold dots, and end in a hash. */
static bool is_rust(const char *symbol)
{
    enum { HASH_DIGITS = 16 };

    for (const char *at = symbol; (at = strstr(at, "17h"));) {
        at += strlen("17h");
        if (strspn(at, "0123456789abcdef") == HASH_DIGITS && at[HASH_DIGITS] == 'E')
            return true;
    }
    return false;
}

static char *demangle_cxx(const char *symbol)
{
    if (!is_mangled(symbol))
        return NULL;
    if (is_rust(symbol))
        return bfd_demangle(NULL, symbol, 0);

    char *plain = without_suffix(symbol), *name = plain ? ut_demangle(plain) : NULL;

    free(plain);
    return name;
}

/* gfortran writes __module_MOD_procedure. */
static char *demangle_fortran(const char *symbol)
{
    static const char mark[] = "_MOD_";
    const char *found = ut_starts_with(symbol, "__") ? strstr(symbol + 2, mark) : NULL;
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
    name = plain != debug_name && !is_mangled(symbol) ? without_suffix(symbol) : strdup(plain);
    if (name && is_fortran(file) && ut_name_needs_debug(name) && strcmp(name, "MAIN__") != 0)
        name[strlen(name) - 1] = '\0';
    return name;
}

bool ut_name_needs_debug(const char *symbol)
{
    return *symbol && !is_mangled(symbol) && symbol[strlen(symbol) - 1] == '_';
}
