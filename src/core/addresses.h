/* Defines code addresses as an object and an offset, which mean the same in every process. */
#ifndef UT_ADDRESSES_H
#define UT_ADDRESSES_H

#include "core/steps.h"

/* Makes the thread forget addresses if a library has been unloaded since it learnt them. */
void ut_code_catch_up(struct ut_thread *thread);

UT_INLINE bool ut_code_is_current(const struct ut_thread *thread)
{
    return thread->code.epoch == atomic_load_explicit(&ut_objects_epoch, memory_order_relaxed);
}

/* For an address that is new to the thread, so it stops the meter. Valid until the next call. */
const struct ut_loaded *ut_code_object(struct ut_thread *thread, uintptr_t address);

/* `caller` is the code from which this one was reached, or 0. */
struct ut_definition_key ut_code_key(const struct ut_loaded *object, uintptr_t address,
                                     uint32_t caller);

/* Gives 0 if there is no room. */
uint32_t ut_code_define(struct ut_thread *thread, uintptr_t address);

/* Whether wrapped calls are told apart by their whole stacks. */
static inline bool ut_calls_have_stacks(void)
{
    return UT_ARCH_CAN_UNWIND &&
           (ut_settings.callers == UT_CALLERS_ALL ||
            (ut_settings.callers == UT_CALLERS_AUTO && ut_settings.sample_ns));
}

#endif
