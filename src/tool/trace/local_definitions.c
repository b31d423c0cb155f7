#include "tool/trace/local_definitions.h"

#include "tool/trace/files.h"

#include <math.h>
#include <otf2/otf2.h>

/* OTF2 keeps a table's pairs in order. The refs that we read have 32 bits. */
static void add_pair(uint64_t local, uint64_t global, void *mapping)
{
    if (local <= UINT32_MAX)
        *UT_APPEND((struct ut_mapping *)mapping) =
            (struct ut_ref_pair){ (uint32_t)local, (uint32_t)global };
}

static OTF2_CallbackCode on_mapping(void *definitions, OTF2_MappingType type, const OTF2_IdMap *map)
{
    struct ut_local_definitions *local = definitions;

    if (type < OTF2_MAPPING_MAX && local->mappings[type].count == 0)
        OTF2_IdMap_Traverse(map, add_pair, &local->mappings[type]);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_offset(void *definitions, OTF2_TimeStamp ticks, int64_t offset,
                                   UT_UNUSED double deviation)
{
    struct ut_local_definitions *local = definitions;

    if (local->offsets.count > 0) {
        struct ut_clock_offset *last = &UT_LAST(local->offsets);

        if (ticks <= last->ticks)
            return OTF2_CALLBACK_INTERRUPT;
        last->slope = (double)(int64_t)((uint64_t)offset - (uint64_t)last->offset) /
                      (double)(ticks - last->ticks);
    }
    *UT_APPEND(&local->offsets) = (struct ut_clock_offset){ ticks, offset, 0 };
    return OTF2_CALLBACK_SUCCESS;
}

static void set_callbacks(OTF2_DefReader *definitions, struct ut_local_definitions *local)
{
    OTF2_DefReaderCallbacks *callbacks = ut_must(OTF2_DefReaderCallbacks_New());

    OTF2_DefReaderCallbacks_SetMappingTableCallback(callbacks, on_mapping);
    OTF2_DefReaderCallbacks_SetClockOffsetCallback(callbacks, on_offset);
    OTF2_DefReader_SetCallbacks(definitions, callbacks, local);
    OTF2_DefReaderCallbacks_Delete(callbacks);
}

/* OTF2 would clear a whole chunk even for a file without definitions. */
void ut_local_definitions_read(struct ut_local_definitions *local, struct ut_trace *view,
                               uint64_t location_ref)
{
    char suffix[UT_SUFFIX_BYTES];
    uint64_t size = ut_sound_definitions_size(view, ut_suffix_of(suffix, location_ref, "def"));
    uint64_t count;

    if (size <= UT_EMPTY_FILE_BYTES || !ut_trace_view_select(view, location_ref))
        return;

    OTF2_DefReader *definitions = OTF2_Reader_GetDefReader(view->reader, location_ref);

    if (!definitions)
        return;
    if (local)
        set_callbacks(definitions, local);
    OTF2_DefReader_ReadDefinitions(definitions, size, &count);
    OTF2_Reader_CloseDefReader(view->reader, definitions);
}

void ut_local_definitions_free(struct ut_local_definitions *local)
{
    for (int type = 0; type < OTF2_MAPPING_MAX; type++)
        UT_VECTOR_FREE(&local->mappings[type]);
    UT_VECTOR_FREE(&local->offsets);
}

uint32_t ut_mapping_search(const struct ut_mapping *mapping, uint32_t ref)
{
    const struct ut_ref_pair *pair =
        bsearch(&ref, mapping->items, mapping->count, sizeof *pair, ut_ascending);

    return pair ? pair->global : ref;
}

/* The first and the last pair of offsets also serve the times beyond them. */
uint64_t ut_clock_interpolate(struct ut_local_definitions *local, uint64_t ticks)
{
    while (local->current_offset + 2 < local->offsets.count &&
           ticks > local->offsets.items[local->current_offset + 1].ticks)
        local->current_offset++;

    const struct ut_clock_offset *from = &local->offsets.items[local->current_offset];
    double since =
        ticks >= from->ticks ? (double)(ticks - from->ticks) : -(double)(from->ticks - ticks);
    double drift = rint(from->slope * since);

    return ticks + (uint64_t)from->offset +
           (uint64_t)(fabs(drift) < 0x1p63 ? (int64_t)drift : INT64_MIN);
}
