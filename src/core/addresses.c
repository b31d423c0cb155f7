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
    ut_map_free(&thread->code.stacks.firsts);
    ut_map_free(&thread->code.stacks.counts);
    ut_thread_forget_calls(thread);
    thread->code = (struct ut_known_code){
        .epoch = epoch,
        .stacks = { .steps = thread->code.stacks.steps,
                    .capacity = thread->code.stacks.capacity,
                    .place_mask = ut_calls_have_stacks() ? UINTPTR_MAX : 0 },
    };
}

const struct ut_loaded *ut_code_object(struct ut_thread *thread, uintptr_t address)
{
    ut_meter_stop(thread);
    if (!ut_loaded_has(&thread->code.last_object, address))
        thread->code.last_object = ut_objects_find(address);
    return &thread->code.last_object;
}

struct ut_definition_key ut_code_key(const struct ut_loaded *object, uintptr_t address,
                                     uint32_t caller)
{
    uint64_t offset = address - object->bias;

    return (struct ut_definition_key){ UT_KIND_CODE,
                                       .code = { object->id, caller, .offset_low = UT_LOW(offset),
                                                 .offset_high = UT_HIGH(offset) } };
}

uint32_t ut_code_define(struct ut_thread *thread, uintptr_t address)
{
    return ut_id_of(ut_define(ut_code_key(ut_code_object(thread, address), address, 0), "", 0));
}
