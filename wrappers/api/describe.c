/* Names for a tool that asks while the program runs. */
#include "base/memory.h"
#include "base/stack.h"
#include "base/trie.h"
#include "common.h"
#include "spool/reader.h"
#include "symbols/symbols.h"

struct known_function {
    struct ut_trie_entry entry;
    unitrace_place place; /* under the lock of the symbols */
};

static struct ut_trie functions;

/* The binary stays open, since the next question is mostly about the same one. */
static struct {
    const struct ut_definition_key *code;
    unitrace_place *answer;
    uint32_t object;
    struct ut_binary *binary;
} lookup;

static const char *keep(const char *text)
{
    char *copy = ut_arena_alloc(strlen(text) + 1);

    return copy ? memcpy(copy, text, strlen(text) + 1) : "";
}

/* The last frame is the function's own. */
static void take_frame(const struct ut_frame *frame, uint64_t offset, void *answer)
{
    (void)offset;
    if (*frame->name)
        *(unitrace_place *)answer =
            (unitrace_place){ keep(frame->name), keep(frame->file), (int)frame->line };
}

static void look_up(void)
{
    const struct ut_definition *object = ut_definition_of(lookup.code->code.object, UT_KIND_OBJECT);
    struct ut_bytes unheeded = { 0 }; /* finalize warns of a file that cannot be read */
    struct ut_object identity;

    if (!object)
        return;
    if (lookup.object != object->id) {
        if (lookup.binary)
            ut_symbols->close(lookup.binary);
        memcpy(&identity, object->stored->bytes, sizeof identity);
        lookup.binary = ut_symbols_open(&identity, ut_object_path(object->id), &unheeded);
        lookup.object = object->id;
    }
    if (lookup.binary)
        ut_symbols->describe(lookup.binary, ut_code_offset(lookup.code), take_frame, lookup.answer);
    ut_bytes_free(&unheeded);
}

static void name_function(uint32_t code, unitrace_place *place)
{
    struct known_function *known = ut_trie_obtain(&functions, code, sizeof *known);
    struct ut_thread *thread = known ? ut_event_begin(UT_TRIGGER_PROGRAM) : NULL;
    struct ut_own_work work;

    if (!thread)
        return;
    ut_own_work_begin_long(&work);
    ut_symbols_lock();
    if (!known->place.name) {
        known->place = *place;
        lookup.code = &ut_definition_of(code, UT_KIND_CODE)->stored->key;
        lookup.answer = &known->place;
        ut_stack_run_with_room(look_up);
    }
    *place = known->place;
    ut_symbols_unlock();
    ut_own_work_end(&work);
    ut_event_end(thread);
}

int unitrace_region_describe(uint32_t region, unitrace_place *place)
{
    const struct ut_definition *definition = ut_definition_of(region, UT_KIND_REGION);

    if (!place)
        return false;
    *place = (unitrace_place){ "", "", 0 };
    if (!definition)
        return false;

    const struct ut_spool_definition *stored = definition->stored;

    place->name = stored->bytes;
    if (UT_CLASS_PARADIGM(stored->key.region.region_class) == UT_PARADIGM_USER)
        place->file = ut_definition_second_text(definition);
    place->line = (int)stored->key.region.line;
    if (stored->key.region.entry)
        name_function(stored->key.region.entry, place);
    return true;
}
