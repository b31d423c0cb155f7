#include "layers.h"

#include "base/text.h"

atomic_bool ut_mpi_fortran_is_foreign;

static bool defines(const struct ut_elf *object, const char *symbol)
{
    return ut_elf_find(object, symbol) != NULL;
}

static bool has_fortran(const struct ut_elf *object)
{
    return defines(object, "mpi_init_") || defines(object, "mpi_init_f08_");
}

bool ut_mpi_is_foreign_start(const struct ut_scopes *scopes, const struct ut_import *import)
{
    static const char *const names[] = { "mpi_init", "mpi_init_thread", "MPI_INIT",
                                         "MPI_INIT_THREAD" };

    for (size_t i = 0; import->symbol->st_shndx == SHN_UNDEF && i < UT_COUNT_OF(names); i++) {
        if (import->name[0] != names[i][0] || strcmp(import->name, names[i]) != 0)
            continue;

        /* Libraries for multiple-precision integers have an mpi_init too. */
        const struct ut_elf *definer =
            ut_scopes_around(scopes, ut_scopes_find_first(scopes, names[i]));

        return definer && has_fortran(definer);
    }
    return false;
}

/* MPI's bindings have profiling names too, and a tool has C wrappers too. */
static bool takes_mpi_s_integers(const struct ut_elf *object)
{
    return !ut_mpi_fortran_is_foreign &&
           (defines(object, "pmpi_init_") || defines(object, "pmpi_init_f08_") ||
            defines(object, "MPI_Init"));
}

/* It does if it has wrappers or bindings of its own, or starts MPI by the profiling interface. */
static bool executable_is_a_layer(const struct ut_elf *executable)
{
    UT_EACH_IMPORT(import, executable) {
        int place = ut_mpi_stub_for(import.name);

        if (place == UT_MPI_NO_STUB || !ut_mpi_stub_is_profiling(place))
            continue;

        const char *name = ut_mpi_name_in_c(ut_mpi_entry_of(place));

        if (defines(executable, import.name + 1) || defines(executable, name) ||
            strcmp(name, "MPI_Init") == 0 || strcmp(name, "MPI_Init_thread") == 0)
            return true;
    }
    return false;
}

struct ut_mpi_layer ut_mpi_layer_of(const struct ut_elf *object)
{
    struct ut_mpi_layer layer = { .object = object };

    if (ut_elf_is_executable(object)) {
        layer.is_above_wrappers = executable_is_a_layer(object);
    } else if (has_fortran(object)) {
        layer.is_below_wrappers = takes_mpi_s_integers(object);
        layer.is_above_wrappers = !layer.is_below_wrappers;
    }
    return layer;
}

bool ut_mpi_layer_calls_stub(const struct ut_mpi_layer *layer, int place)
{
    const struct ut_mpi_entry *entry = ut_mpi_entry_of(place);

    if (!ut_mpi_stub_is_profiling(place))
        return !layer->is_below_wrappers;
    if (ut_elf_is_executable(layer->object))
        return layer->is_above_wrappers;
    if (entry->language == UT_C)
        return layer->is_above_wrappers && !defines(layer->object, entry->symbol);
    return layer->is_above_wrappers ||
           (defines(layer->object, entry->symbol) && !takes_mpi_s_integers(layer->object));
}

static bool calls_by_name(const struct ut_elf *object, const char *symbol)
{
    UT_EACH_IMPORT(import, object) {
        if (strcmp(import.name, symbol) == 0)
            return true;
    }
    return false;
}

bool ut_mpi_may_wrap(const struct ut_scopes *scopes, const struct ut_elf *definer, int place)
{
    const struct ut_mpi_entry *entry = ut_mpi_entry_of(place);
    const struct ut_elf *first = scopes->objects;
    const char *name_in_c = ut_mpi_name_in_c(entry);

    if (ut_elf_is_executable(definer))
        return false;
    /* MPICH's bindings call the executable's own C wrapper, which has ours below it. */
    return entry->language == UT_C || (takes_mpi_s_integers(definer) &&
                                       !(ut_elf_is_executable(first) && defines(first, name_in_c) &&
                                         calls_by_name(definer, name_in_c)));
}

bool ut_mpi_is_tool(const struct ut_elf *definer)
{
    UT_EACH_IMPORT(import, definer) {
        int place = ut_mpi_stub_for(import.name);
        bool hands_on = place == UT_MPI_NO_STUB ? strcmp(import.name, "dlsym") == 0
                                                : ut_mpi_stub_is_profiling(place);

        if (hands_on && import.symbol->st_shndx == SHN_UNDEF)
            return true;
    }
    return false;
}

bool ut_mpi_is_part_of_mpi(const char *path)
{
    static const char *const starts[] = { "libmpi.", "libmpich.", "libmpi_abi.", "libopen-pal.",
                                          "mca_",    "libucm.",   "libucs",      "libibverbs.",
                                          "libnl-",  "libuct",    "libucp.",     "libfabric.",
                                          "libpsm",  "libpmix." };

    for (size_t i = 0; i < UT_COUNT_OF(starts); i++) {
        if (ut_starts_with(basename(path), starts[i]))
            return true;
    }
    return false;
}
