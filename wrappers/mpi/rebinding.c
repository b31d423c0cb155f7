#include "rebinding.h"

#include "base/memory.h"
#include "claims.h"
#include "code/linkage.h"
#include "layers.h"
#include "lookups.h"

#include <string.h>

/* What dlsym finds for a stub's symbol. It cannot be asked while the objects are visited. */
struct global {
    bool is_wanted;
    void *definition;
};

struct pass {
    enum ut_rebinding which;
    uint64_t from, to; /* it is for the objects that came between these counts of loads */
    bool wants_globals, is_complete;
    struct global *globals;
    struct ut_mpi_claiming claiming;
};

static _Atomic uint64_t rebound_loads;

/* New objects are at the end of the list. If some have gone again, older ones are done twice. */
static struct ut_elf *first_since(const struct ut_scopes *scopes, uint64_t loads)
{
    return scopes->objects + scopes->count - UT_MIN(scopes->count, scopes->loads - loads);
}

static int stub_for(const struct ut_import *import)
{
    bool holds_address = import->type == UT_RELOCATION_OF_CALL ||
                         import->type == UT_RELOCATION_OF_ADDRESS ||
                         import->type == UT_RELOCATION_OF_VARIABLE;

    return holds_address && import->addend == 0 && (uintptr_t)import->slot % sizeof(void *) == 0
               ? ut_mpi_stub_for(import->name)
               : UT_MPI_NO_STUB;
}

/* A module's imports are filled in when it is loaded. */
static bool is_module(const struct ut_elf *object)
{
    return ut_elf_find(object, UT_MPI_MODULE_SYMBOL);
}

static void list_wanted(struct ut_scopes *scopes, void *context)
{
    struct pass *pass = context;

    for (const struct ut_elf *object = first_since(scopes, pass->from);
         object < first_since(scopes, pass->to); object++) {
        UT_EACH_IMPORT(import, object) {
            int place = stub_for(&import);

            if (place != UT_MPI_NO_STUB)
                pass->wants_globals = pass->globals[place].is_wanted = true;
            else if (ut_mpi_is_foreign_start(scopes, &import))
                ut_mpi_fortran_is_foreign = true;
        }
    }
}

/* Until its first call, such a slot leads to the dynamic linker by way of the object's own code. */
static bool is_unbound(const struct ut_elf *object, const struct ut_import *import)
{
    return import->type == UT_RELOCATION_OF_CALL && ut_elf_has(object, *import->slot) &&
           *import->slot != ut_elf_find(object, import->name);
}

/* Code may compare a weak symbol's address with NULL, to see whether MPI has that function. */
static bool is_tested(const struct ut_import *import)
{
    return import->type != UT_RELOCATION_OF_CALL &&
           ELF64_ST_BIND(import->symbol->st_info) == STB_WEAK;
}

/* An object that was loaded with RTLD_DEEPBIND prefers its own libraries, but nothing shows that.
 */
static bool has_two_meanings(struct pass *pass, const struct ut_elf *object, const char *name,
                             void *global)
{
    struct ut_mpi_claiming *claiming = &pass->claiming;
    void *local = global && !ut_elf_is_executable(object)
                      ? ut_scopes_find_in_needed(claiming->scopes, object, name)
                      : NULL;

    return local && local != global &&
           ut_mpi_library_of(claiming, local, false) != ut_mpi_library_of(claiming, global, true);
}

/* Gives the slot's new value. One that the program or another tool has set stays as it is. */
static void *choose_binding(struct pass *pass, const struct ut_mpi_layer *layer,
                            const struct ut_import *import, int place)
{
    struct ut_scopes *scopes = pass->claiming.scopes;
    const struct ut_elf *object = layer->object;
    void *bound = *import->slot, *original = bound;
    void *global = ut_scopes_find(scopes, NULL, import->name, pass->globals[place].definition);
    const struct ut_elf *definer = ut_scopes_around(scopes, bound);
    /* The second is a stub of a preloaded library, which leaves the process to our static copy. */
    bool is_stub = bound == ut_mpi_stub(place) ||
                   (definer && bound == ut_elf_find_hidden(definer, import->name));
    bool calls_stub = ut_mpi_layer_calls_stub(layer, place);

    if (is_stub || is_unbound(object, import)) {
        if (!is_stub && has_two_meanings(pass, object, import->name, global))
            return bound;
        original = ut_scopes_find(scopes, object, import->name, global);
        if (!original)
            return is_tested(import) ? NULL : bound;
    } else if (!definer || (bound != global && bound != ut_elf_find(definer, import->name))) {
        return bound;
    }
    return calls_stub ? ut_mpi_claim(&pass->claiming, object, place, original, original == global)
                      : original;
}

static void rebind_object(struct pass *pass, struct ut_elf *object)
{
    struct ut_mpi_layer layer = { 0 };

    UT_EACH_IMPORT(import, object) {
        int place = stub_for(&import);

        if (place == UT_MPI_NO_STUB) {
            if (import.name[0] == 'd' && strcmp(import.name, "dlsym") == 0)
                ut_mpi_watch_lookups(pass->claiming.scopes, object, &import,
                                     is_unbound(object, &import));
            continue;
        }
        if (!layer.object)
            layer = ut_mpi_layer_of(object);
        /* No export of ours has a profiling name, so there is nothing to undo. */
        if (ut_mpi_stub_is_profiling(place) && !ut_mpi_layer_calls_stub(&layer, place))
            continue;

        void *binding = choose_binding(pass, &layer, &import, place);
        bool was_called = pass->which == UT_REBIND_LATE && !is_unbound(object, &import);

        if (binding != *import.slot &&
            (!ut_elf_write(object, import.slot, binding) || was_called) &&
            binding == ut_mpi_stub(place))
            ut_mpi_note_bypass(object, place);
    }
    ut_elf_protect(object);
}

static void rebind_objects(struct ut_scopes *scopes, void *context)
{
    struct pass *pass = context;

    pass->claiming.scopes = scopes;
    for (struct ut_elf *object = first_since(scopes, pass->from);
         object < first_since(scopes, pass->to); object++) {
        if (!is_module(object))
            rebind_object(pass, object);
    }
    rebound_loads = UT_MAX(rebound_loads, pass->to);
    pass->is_complete = scopes->loads == pass->to;
}

/* Gives false if another thread has loaded more meanwhile. */
static bool rebind_once(enum ut_rebinding which)
{
    size_t size = ut_mpi_stub_count * sizeof(struct global);
    struct pass pass = { which, which == UT_REBIND_ALL ? 0 : rebound_loads, ut_scopes_count_loads(),
                         .is_complete = true };
    char symbol[UT_MPI_SYMBOL_SIZE];

    if (pass.from == pass.to || !(pass.globals = ut_pages_alloc(size)))
        return true;
    ut_scopes_visit(list_wanted, &pass);
    /* This dlsym also waits until the objects that another thread is loading are relocated. */
    pass.claiming.global_init = ut_linkage_find("PMPI_Init");
    for (int place = 0; pass.wants_globals && place < (int)ut_mpi_stub_count; place++) {
        if (pass.globals[place].is_wanted)
            pass.globals[place].definition = ut_linkage_find(ut_mpi_stub_symbol(place, symbol));
    }
    ut_scopes_visit(rebind_objects, &pass);
    ut_pages_free(pass.globals, size);
    return pass.is_complete;
}

void ut_mpi_rebind(enum ut_rebinding which)
{
    enum { MOST_TRIES = 4 };

    for (int tries = 1; !rebind_once(which) && tries < MOST_TRIES; tries++)
        continue;
}

bool ut_mpi_needs_rebinding(void)
{
    return ut_scopes_count_loads() != rebound_loads;
}

struct binding {
    int place;
    const void *code;
    void *global, *result;
    struct ut_mpi_claiming claiming;
};

static void bind_one(struct ut_scopes *scopes, void *context)
{
    struct binding *binding = context;
    const struct ut_elf *caller = ut_scopes_around(scopes, binding->code);
    char buffer[UT_MPI_SYMBOL_SIZE];
    const char *symbol = ut_mpi_stub_symbol(binding->place, buffer);
    void *global = ut_scopes_find(scopes, NULL, symbol, binding->global);

    binding->claiming.scopes = scopes;
    if (!binding->result || binding->result == binding->global)
        binding->result = ut_scopes_find(scopes, caller, symbol, global);
    if (binding->result)
        binding->result = ut_mpi_claim(&binding->claiming, caller, binding->place, binding->result,
                                       binding->result == global);
}

void *ut_mpi_bind(int place, const void *code, void *found)
{
    char symbol[UT_MPI_SYMBOL_SIZE];
    struct binding binding = { place, code, ut_linkage_find(ut_mpi_stub_symbol(place, symbol)),
                               found, .claiming.global_init = ut_linkage_find("PMPI_Init") };

    ut_scopes_visit(bind_one, &binding);
    return binding.result;
}
