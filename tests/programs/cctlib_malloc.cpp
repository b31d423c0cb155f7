// A client that takes a context at each malloc, so that the adapter's own ones call it again.
#include "cctlib.H"

#include <cstdlib>

extern "C" void *__libc_malloc(size_t size);

static volatile bool is_watching;
static volatile unsigned with_context, without_context;

extern "C" void *malloc(size_t size) noexcept
{
    if (is_watching && PinCCTLib::GetContextHandle(0, size))
        with_context = with_context + 1;
    else if (is_watching)
        without_context = without_context + 1;
    return __libc_malloc(size);
}

int main()
{
    is_watching = true;
    for (size_t size = 1; size <= 3; size++) {
        void *volatile block = malloc(size);

        free(block);
    }
    is_watching = false;
    printf("%u %u\n", with_context, without_context);
}
