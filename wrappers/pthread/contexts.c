/* swapcontext and setcontext, which tell the exact moment of a switch between fibres. Any other
 * way to switch is noticed at the next event. */
#include "code/next.h"
#include "core/fibres.h"

#ifdef __x86_64__
/* The wrapper jumps to the real function and leaves no frame, since a saved context may be resumed
 * more than once. `target` is the register that has the context to switch to. */
#define WRAP_SWITCH(name, target)                                                                  \
    static ut_next_function next_##name;                                                           \
                                                                                                   \
    __attribute__((constructor(101))) static void find_##name(void)                                \
    {                                                                                              \
        ut_next_find(&next_##name, #name);                                                         \
    }                                                                                              \
                                                                                                   \
    UT_HIDDEN void (*ut_before_##name(const ucontext_t *context))(void);                           \
    __attribute__((used)) void (*ut_before_##name(const ucontext_t *context))(void)                \
    {                                                                                              \
        ut_fibres_switch_to(context);                                                              \
        return next_##name ? next_##name : ut_next_find(&next_##name, #name);                      \
    }                                                                                              \
                                                                                                   \
    __asm__(".pushsection .text; .weak " #name "; .type " #name ", @function\n" #name              \
            ": .cfi_startproc; endbr64\n"                                                          \
            "push %rdi; push %rsi; push %rsi; .cfi_adjust_cfa_offset 24\n"                         \
            "mov " target ", %rdi; call ut_before_" #name "\n"                                     \
            "pop %rsi; pop %rsi; pop %rdi; .cfi_adjust_cfa_offset -24; jmp *%rax\n"                \
            ".cfi_endproc; .size " #name ", .-" #name "; .popsection");

WRAP_SWITCH(swapcontext, "%rsi")
WRAP_SWITCH(setcontext, "%rdi")
#endif
