#include "core/callbacks.h"

#include "base/guest.h"

void ut_callback_begin(struct ut_callback_scope *scope, uintptr_t function)
{
    *scope = (struct ut_callback_scope){ .outer = ut_self.callback };
    if (!ut_self.thread || !ut_call_is_running(__builtin_frame_address(0)))
        return;
    scope->own =
        (struct ut_callback){ ut_self.wrapper, ut_self.wrapper_return, ut_self.thread->retractable,
                              function, ut_self.callback.depth + 1 };
    ut_self.callback = scope->own;
    scope->was_muted = ut_mute(false);
}

void ut_callback_end(const struct ut_callback_scope *scope)
{
    if (!scope->own.wrapper || !ut_self.thread)
        return;
    ut_mute(scope->was_muted);
    ut_self.thread->retractable = scope->own.retractable;
    ut_self.wrapper = scope->own.wrapper;
    ut_self.wrapper_return = scope->own.wrapper_return;
    ut_self.callback = scope->outer;
}
