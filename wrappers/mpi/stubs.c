#include "stubs.h"

#include <stdlib.h>
#include <string.h>

static int compare(const void *symbol, const void *entry)
{
    return strcmp(symbol, ((const struct ut_mpi_entry *)entry)->symbol);
}

int ut_mpi_stub_for(const char *symbol)
{
    bool is_profiling = symbol[0] == 'P' || symbol[0] == 'p';
    const char *name = symbol + is_profiling;
    bool may_be = (name[0] == 'M' && name[1] == 'P') || (name[0] == 'm' && name[1] == 'p');
    const struct ut_mpi_entry *entry =
        may_be ? bsearch(name, ut_mpi_entries, ut_mpi_stub_count / 2, sizeof *entry, compare)
               : NULL;

    return entry ? 2 * (int)(entry - ut_mpi_entries) + is_profiling : UT_MPI_NO_STUB;
}

const char *ut_mpi_stub_symbol(int place, char symbol[UT_MPI_SYMBOL_SIZE])
{
    const struct ut_mpi_entry *entry = ut_mpi_entry_of(place);

    symbol[0] = entry->language == UT_C ? 'P' : 'p';
    memcpy(symbol + 1, entry->symbol, sizeof entry->symbol);
    return symbol + !ut_mpi_stub_is_profiling(place);
}
