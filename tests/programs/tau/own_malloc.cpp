/* Has timers and events in its own malloc and free, which the adapter calls too. */
#include <TAU.h>
#include <stdlib.h>

extern "C" void *__libc_malloc(size_t size);
extern "C" void __libc_free(void *memory);

static volatile bool is_watched;

void *malloc(size_t size) noexcept
{
    if (!is_watched)
        return __libc_malloc(size);

    TAU_PROFILE("malloc", "", TAU_USER);
    TAU_START("by name");
    TAU_TRIGGER_CONTEXT_EVENT(size == 12345 ? "ours" : "others", static_cast<double>(size));
    TAU_STOP("by name");
    return __libc_malloc(size);
}

void free(void *memory) noexcept
{
    if (is_watched && memory) {
        TAU_DYNAMIC_PROFILE("free", "", TAU_USER);
    }
    __libc_free(memory);
}

int main()
{
    is_watched = true;
    for (int i = 0; i < 10; i++) {
        TAU_DYNAMIC_TIMER_START("step");
        free(malloc(12345));
        TAU_DYNAMIC_TIMER_STOP("step");
    }
    is_watched = false;
}
