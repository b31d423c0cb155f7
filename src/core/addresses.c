#include "core/addresses.h"

#include "core/definitions.h"

void ut_code_catch_up(struct ut_thread *thread)
{
    unsigned epoch = ut_objects_epoch;

    if (thread->code.epoch == epoch)
        return;
    ut_meter_stop(thread);
    ut_map_free(&thread->code.functions);
    ut_map_free(&thread->code.calls);
    ut_map_free(&thread->code.callers);
    memset(thread->known_calls, 0, sizeof thread->known_calls);
    thread->code = (struct ut_known_code){ .epoch = epoch };
}

const struct ut_loaded *ut_code_object(struct ut_thread *thread, uintptr_t address)
{
    ut_meter_stop(thread);
    if (!ut_loaded_has(&thread->code.last_object, address))
        thread->code.last_object = ut_objects_find(address);
    return &thread->code.last_object;
}

uint32_t ut_code_define(struct ut_thread *thread, uintptr_t address, uint32_t caller,
                        const uint32_t *depth)
{
    const struct ut_loaded *object = ut_code_object(thread, address);
    uint64_t offset = address - object->bias;
    struct ut_definition_key key = { UT_KIND_CODE,
                                     .code = { object->id, caller, .offset_low = UT_LOW(offset),
                                               .offset_high = UT_HIGH(offset) } };

    return ut_id_of(ut_define(key, depth ? (const char *)depth : "", depth ? sizeof *depth : 0));
}
