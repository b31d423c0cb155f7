/* Functions of the program that a wrapped call calls back. What they do is recorded below that
 * call, whereas the calls that the wrapped library makes for itself are not. */
#ifndef UT_CALLBACKS_H
#define UT_CALLBACKS_H

#include "code/objects.h"
#include "core/thread.h"

/* What the end of a callback restores. */
struct ut_callback_scope {
    struct ut_callback own, outer;
    bool was_muted;
};

/* These surround a callback. They do nothing unless a wrapped call is running. */
void ut_callback_begin(struct ut_callback_scope *scope, uintptr_t function);
void ut_callback_end(const struct ut_callback_scope *scope);

UT_INLINE const void *ut_return_address_in(const void *frame)
{
    return ut_at_address(ut_without_signature(((const uintptr_t *)frame)[1]));
}

/* Whether code with this frame is inside a wrapper's. A longjmp has left the wrapper if the frame
 * is no deeper on the stack, or if other calls have overwritten the wrapper's own. */
UT_INLINE bool ut_frame_is_inside(const void *frame, const void *wrapper, const void *returns_to)
{
    return (uintptr_t)frame < (uintptr_t)wrapper && ut_return_address_in(wrapper) == returns_to;
}

UT_INLINE bool ut_callback_is_running(const void *frame)
{
    return ut_frame_is_inside(frame, ut_self.callback.wrapper, ut_self.callback.wrapper_return);
}

/* Whether code with this frame is inside a wrapped call, and not in one of its callbacks. */
UT_INLINE bool ut_call_is_running(const void *frame)
{
    return ut_self.wrapper != ut_self.callback.wrapper &&
           ut_frame_is_inside(frame, ut_self.wrapper, ut_self.wrapper_return);
}

#endif
