#include "claims.h"

#include "core/process.h"
#include "core/warn.h"
#include "layers.h"
#include "spool/format.h"

#include <limits.h>
#include <string.h>

static struct {
    char caller[NAME_MAX + 1]; /* empty while there is none */
    int place;
    bool has_second_mpi;
} bypass;

void *ut_mpi_library_of(struct ut_mpi_claiming *claiming, const void *definition, bool is_global)
{
    const struct ut_elf *definer = ut_scopes_around(claiming->scopes, definition);

    if (!definer)
        return NULL;
    if (definer != claiming->definer) {
        claiming->definer = definer;
        claiming->needed_init = ut_scopes_find_in_needed(claiming->scopes, definer, "PMPI_Init");
        claiming->is_tool = !claiming->needed_init && ut_mpi_is_tool(definer);
    }
    if (!claiming->is_tool || !is_global)
        return claiming->needed_init;

    /* A preloaded tool need not be linked to MPI, which may then come with a plug-in. */
    void *init = ut_scopes_find(claiming->scopes, NULL, "PMPI_Init", claiming->global_init);

    return init ? init : ut_scopes_find_first(claiming->scopes, "PMPI_Init");
}

/* A library may be unloaded until its stub has a target. */
static bool is_still_claimed(const struct ut_scopes *scopes, int place)
{
    void *original = ut_mpi_claims[place].original;
    const struct ut_elf *definer = ut_scopes_around(scopes, original);
    char symbol[UT_MPI_SYMBOL_SIZE];

    return ut_mpi_targets[place] ||
           (definer && ut_elf_find(definer, ut_mpi_stub_symbol(place, symbol)) == original);
}

void *ut_mpi_claim(struct ut_mpi_claiming *claiming, const struct ut_elf *caller, int place,
                   void *definition, bool is_global)
{
    struct ut_mpi_claim *claim = &ut_mpi_claims[place];
    void *library = ut_mpi_library_of(claiming, definition, is_global);

    if (!library)
        return definition;
    if (claim->original != definition && is_still_claimed(claiming->scopes, place)) {
        if (caller && claim->library != library)
            ut_mpi_note_second_mpi();
        /* A tool that asks for the function below its own wrapper is inside ours. */
        else if (caller && !ut_elf_has(caller, claim->original))
            ut_mpi_note_bypass(caller, place);
        return definition;
    }
    claim->library = library;
    claim->original = definition;
    return ut_mpi_stub(place);
}

void ut_mpi_note_bypass(const struct ut_elf *caller, int place)
{
    if (bypass.caller[0] || ut_mpi_is_part_of_mpi(caller->path))
        return;
    bypass.place = place;
    strncpy(bypass.caller, ut_elf_is_executable(caller) ? "the program" : basename(caller->path),
            sizeof bypass.caller - 1);
}

void ut_mpi_note_second_mpi(void)
{
    bypass.has_second_mpi = true;
}

bool ut_mpi_warn_of_noted_bypass(void)
{
    if (!bypass.has_second_mpi && !bypass.caller[0])
        return false;
    ut_note_gap(UT_GAP_MESSAGES | UT_GAP_EXPLAINED);
    if (bypass.has_second_mpi)
        ut_warn("the process has a second MPI library, or one that came with dlmopen; its calls "
                "are not recorded");
    else
        ut_warn(
            "%s reaches %s by a way that could not be redirected, so its MPI calls may be missing",
            bypass.caller, ut_mpi_name_in_c(ut_mpi_entry_of(bypass.place)));
    return true;
}
