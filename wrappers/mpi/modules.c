#include "modules.h"

#include "base/arch/jumps.h"
#include "base/guest.h"
#include "base/text.h"
#include "code/linkage.h"
#include "code/scopes.h"
#include "core/process.h"
#include "core/stacks.h"
#include "core/thread.h"
#include "core/warn.h"
#include "core_symbols.h"
#include "loader/dlclose.h"
#include "run/mpi_modules.h"

#include <stdio.h>

/* Under other names in C, so that no header's declaration is needed or contradicted. */
#define DECLARE(name) extern char address_of_##name[] __asm__(#name);
#define WITH_ADDRESS(name) { #name, address_of_##name },
#define WITH_THREAD_S_ADDRESS(name) { #name, (void *)&(name) },

UT_CORE_SYMBOLS(DECLARE)

struct symbol {
    const char *name;
    void *address;
};

struct choice {
    const void *init;
    const char *abi;
    void *handle;
    const struct ut_mpi_module *module, *candidate;
    size_t coverage, candidate_coverage; /* how many of MPI's functions they wrap */
    bool is_bound;
    char problem[256];
};

/* By symbols that programs are linked to. A version's text would not do: Fujitsu's MPI has Open
 * MPI's ABI, and MPICH has two ABIs. */
static void find_abi(struct ut_scopes *scopes, void *context)
{
    struct choice *choice = context;
    const struct ut_elf *mpi = ut_scopes_around(scopes, choice->init);

    if (!mpi)
        return;
    if (ut_starts_with(mpi->soname, "libmpi_abi."))
        choice->abi = UT_ABI_STANDARD;
    else if (ut_scopes_find_in_needed(scopes, mpi, "ompi_mpi_comm_world"))
        choice->abi = UT_ABI_OPEN_MPI;
    else if (ut_elf_find(mpi, "MPIR_Dup_fn"))
        choice->abi = UT_ABI_MPICH;
}

const char *ut_mpi_abi_of(const void *init)
{
    struct choice choice = { .init = init };

    ut_scopes_visit(find_abi, &choice);
    return choice.abi;
}

static void measure_coverage(struct ut_scopes *scopes, void *context)
{
    struct choice *choice = context;
    const struct ut_elf *mpi = ut_scopes_around(scopes, choice->init);

    for (size_t i = 0; mpi && i < choice->candidate->function_count; i++)
        choice->candidate_coverage +=
            ut_elf_find(mpi, choice->candidate->functions[i].name) != NULL;
}

static void consider(const char *path, void *context)
{
    struct choice *choice = context;
    void *handle = dlopen(path, RTLD_NOW);

    if (!handle) {
        snprintf(choice->problem, sizeof choice->problem, "%s", dlerror());
        return;
    }
    choice->candidate = ut_linkage_find_in(handle, UT_MPI_MODULE_SYMBOL, NULL);
    choice->candidate_coverage = 0;
    if (choice->candidate && strcmp(choice->candidate->stamp, UT_MPI_STAMP) == 0)
        ut_scopes_visit(measure_coverage, choice);
    else
        snprintf(choice->problem, sizeof choice->problem, "%s was made for another unitrace",
                 basename(path));

    void *loser = handle;

    if (choice->candidate_coverage > choice->coverage) {
        loser = choice->handle;
        choice->handle = handle;
        choice->module = choice->candidate;
        choice->coverage = choice->candidate_coverage;
    }
    if (loser)
        ut_real_dlclose(loser);
}

static void *find_among(const struct symbol *symbols, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(symbols[i].name, name) == 0)
            return symbols[i].address;
    }
    return NULL;
}

/* NULL leaves the slot as it is. */
static void *value_for(struct ut_scopes *scopes, const struct ut_elf *mpi,
                       const struct ut_import *import)
{
    static const struct symbol core[] = { UT_CORE_SYMBOLS(WITH_ADDRESS) };
    const struct symbol of_thread[] = { UT_CORE_THREAD_SYMBOLS(WITH_THREAD_S_ADDRESS) };
    bool is_of_thread = import->type == UT_RELOCATION_OF_THREAD_OFFSET;
    char *address = is_of_thread ? find_among(of_thread, UT_COUNT_OF(of_thread), import->name)
                                 : find_among(core, UT_COUNT_OF(core), import->name);

    if (address && is_of_thread)
        return (void *)ut_at_address((uintptr_t)(address + import->addend - ut_thread_pointer()));
    if (!address && ut_starts_with(import->name, "PMPI_"))
        address = ut_elf_find(mpi, import->name);
    /* The executable may have the copy of a variable that counts, which the loader has found. */
    else if (!address && !*import->slot && ut_starts_with(import->name, "ompi_"))
        address = ut_scopes_find_in_needed(scopes, mpi, import->name);
    return address ? address + import->addend : NULL;
}

static void bind_module(struct ut_scopes *scopes, void *context)
{
    struct choice *choice = context;
    struct ut_elf *module = ut_scopes_around(scopes, choice->module);
    const struct ut_elf *mpi = ut_scopes_around(scopes, choice->init);

    choice->is_bound = true;
    UT_EACH_IMPORT(import, module) {
        void *value = import.symbol->st_shndx == SHN_UNDEF ? value_for(scopes, mpi, &import) : NULL;

        if (value)
            choice->is_bound &= ut_elf_write(module, import.slot, value);
    }
    ut_elf_protect(module);
}

static void warn_of_lack(const struct choice *choice)
{
    Dl_info mpi = { .dli_fname = "" };

    dladdr(choice->init, &mpi);
    if (!choice->abi)
        ut_warn("MPI calls are not recorded, since %s has none of the ABIs that unitrace knows: "
                "Open MPI's, MPICH's and the standard one",
                mpi.dli_fname);
    else
        ut_warn("MPI calls are not recorded, since this installation has no wrappers for "
                "%s%s%s%s. " UT_ADD_MPI,
                mpi.dli_fname, choice->problem[0] ? " (" : "", choice->problem,
                choice->problem[0] ? ")" : "");
}

const struct ut_mpi_module *ut_mpi_load_module(const void *init)
{
    struct choice choice = { .init = init, .abi = ut_mpi_abi_of(init) };

    if (choice.abi)
        ut_mpi_modules_visit(choice.abi, consider, &choice);
    if (choice.module) {
        ut_linkage_pin_around(init);
        ut_stacks_add_module(choice.module);
        ut_scopes_visit(bind_module, &choice);
    }
    if (!choice.is_bound && ut_process_records(UT_TRIGGER_PROGRAM))
        warn_of_lack(&choice);
    return choice.is_bound ? choice.module : NULL;
}

struct search {
    const char *symbol;
    void *found;
};

static void find_anywhere(struct ut_scopes *scopes, void *context)
{
    struct search *search = context;

    search->found = search->found ? ut_scopes_find(scopes, NULL, search->symbol, search->found)
                                  : ut_scopes_find_first(scopes, search->symbol);
}

void *ut_mpi_find(const char *symbol)
{
    struct search search = { symbol, ut_linkage_find(symbol) };

    ut_scopes_visit(find_anywhere, &search);
    return search.found;
}
