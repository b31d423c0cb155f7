/* The port to 64-bit Arm. generic.h says what each part is for. Include arch.h, not this file. */
#ifndef UT_AARCH64_H
#define UT_AARCH64_H

#include <asm/unistd.h>
#include <signal.h>

#define UT_ARCH_HAS_BARE_SYSCALL 1
#define UT_ARCH_HAS_COUNTER 1
#define UT_ARCH_CAN_UNWIND 1
#define UT_ARCH_PUSHES_RETURN_ADDRESS 0
#define UT_ARCH_LARGEST_PAGE 65536
#define UT_COND_VERSION NULL
#define UT_COUNTER_CLOCK_SOURCE "arch_sys_counter"
#define UT_ARCH_WIDE_VECTORS

UT_ARCH_INLINE long ut_bare_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;

    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

UT_ARCH_INLINE uintptr_t ut_stack_pointer(void)
{
    uintptr_t pointer;

    __asm__("mov %0, sp" : "=r"(pointer));
    return pointer;
}

static inline void ut_thread_record_prepare(__attribute__((unused)) void **pointer)
{
}

/* The generic timer ticks at one rate on all cores, and Linux lets every process read it. */
static inline bool ut_counter_is_invariant(void)
{
    return true;
}

UT_ARCH_INLINE uint64_t ut_counter_read(void)
{
    uint64_t ticks;

    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

UT_ARCH_INLINE void ut_counter_fence(void)
{
    __asm__ volatile("isb" ::: "memory");
}

/* The exception flags of FPSR are kept in bits that FPCR does not use: the five of IEEE 754 at the
 * top, and the one for denormal input in its own place. */
enum { UT_IEEE_FLAGS = 0x1f, UT_IEEE_FLAGS_SHIFT = 27, UT_DENORMAL_FLAG = 0x80 };

static inline unsigned ut_floats_begin(void)
{
    uint64_t control, status;

    __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr" : "=r"(control), "=r"(status));
    /* Writing the register stalls the processor, and few programs have changed it. */
    if (control != 0)
        __asm__ volatile("msr fpcr, xzr");
    return (unsigned)(control | (status & UT_IEEE_FLAGS) << UT_IEEE_FLAGS_SHIFT |
                      (status & UT_DENORMAL_FLAG));
}

static inline void ut_floats_end(unsigned saved)
{
    uint64_t control = saved % (1U << UT_IEEE_FLAGS_SHIFT) & ~(unsigned)UT_DENORMAL_FLAG, status;

    __asm__ volatile("mrs %0, fpsr" : "=r"(status));
    status &= ~(uint64_t)(UT_IEEE_FLAGS | UT_DENORMAL_FLAG);
    status |= saved >> UT_IEEE_FLAGS_SHIFT | (saved & UT_DENORMAL_FLAG);
    __asm__ volatile("msr fpsr, %0" : : "r"(status));
    if (control != 0)
        __asm__ volatile("msr fpcr, %0" : : "r"(control));
}

static inline bool ut_is_call_through_register(const void *returns_to)
{
    const uint32_t blr = 0xd63f0000, its_register = 0x3e0;

    return (((const uint32_t *)returns_to)[-1] & ~its_register) == blr;
}

static inline uintptr_t ut_jump_target(const uint8_t *code)
{
    const uint32_t b = 0x14000000, distance = 0x03ffffff, sign = 0x02000000;
    uint32_t word;

    __builtin_memcpy(&word, code, sizeof word);
    if ((uintptr_t)code % sizeof word != 0 || (word & ~distance) != b)
        return 0;
    return (uintptr_t)code + ((uintptr_t)((word & distance) ^ sign) - sign) * sizeof word;
}

/* This is xpaclri, which does nothing on a processor without pointer authentication. */
UT_ARCH_INLINE uintptr_t ut_without_signature(uintptr_t return_address)
{
    register uintptr_t x30 __asm__("x30") = return_address;

    __asm__("hint 7" : "+r"(x30));
    return x30;
}

enum {
    UT_FRAME_POINTER = 29,
    UT_LINK_REGISTER,
    UT_STACK_POINTER,
    UT_INSTRUCTION_POINTER,
    UT_REGISTERS,
};

/* The kernel's code to which a handler returns is `mov x8, __NR_rt_sigreturn; svc 0`. The stack
 * then starts with the handler's siginfo_t and ucontext_t. */
#define UT_SIGNAL_RETURN_CODE (UINT64_C(0xd4000001d2800008) | __NR_rt_sigreturn << 5)
#define UT_SIGNAL_CONTEXT_OFFSET sizeof(siginfo_t)

/* The size of a frame with SVE's vectors is counted in VG, their length in 64-bit words. */
static inline bool ut_read_pseudo_register(uint64_t number, uintptr_t *value)
{
    enum { VG = 46, SVE_GET_VL = 51, LENGTH_BITS = 0xffff };
    long length = number == VG ? ut_bare_syscall(__NR_prctl, SVE_GET_VL, 0, 0, 0, 0, 0) : -1;

    *value = (uintptr_t)(length & LENGTH_BITS) / sizeof(uint64_t);
    return length > 0;
}

/* The stack pointer and the program counter follow the general registers. */
static inline size_t ut_context_offset(size_t number)
{
    return offsetof(ucontext_t, uc_mcontext.regs) + number * sizeof(uint64_t);
}

static inline unsigned ut_perf_register(size_t number)
{
    return (unsigned)number;
}

/* Newer versions of glibc resume a context inside swapcontext, where the return address is moved
 * back from x1. The unwind tables do not say so. */
static inline uintptr_t ut_context_resumes_at(const ucontext_t *context)
{
    const uint32_t mov_x30_x1 = 0xaa0103fe, ret = 0xd65f03c0;
    const mcontext_t *saved = &context->uc_mcontext;
    const uint32_t *code = (const uint32_t *)saved->pc; // NOLINT(performance-no-int-to-ptr)
    bool is_saved = saved->pc == saved->regs[UT_LINK_REGISTER];

    return is_saved && code[1] == mov_x30_x1 && code[2] == ret ? saved->regs[1] : saved->pc;
}

/* Naming x30 makes the function store its return address first. */
#define UT_READ_REGISTERS(stack_pointer, frame_pointer, instruction_pointer)                       \
    __asm__ volatile("mov %0, sp; mov %1, x29; adr %2, ."                                          \
                     : "=&r"(stack_pointer), "=&r"(frame_pointer), "=&r"(instruction_pointer)      \
                     :                                                                             \
                     : "x30")

/* In these two, `hint 34` is `bti c`, which marks a function's start where branches are checked. */
#define UT_DEFINE_CALL_ON_STACK(name)                                                              \
    __asm__(".pushsection .text; .balign 4; .globl " #name "; .hidden " #name "\n"                 \
            ".type " #name ", %function; " #name ": .cfi_startproc; hint 34\n"                     \
            "stp x29, x30, [sp, -16]!; .cfi_def_cfa_offset 16\n"                                   \
            ".cfi_offset x29, -16; .cfi_offset x30, -8\n"                                          \
            "mov x29, sp; .cfi_def_cfa_register x29\n"                                             \
            "mov sp, x4; blr x3; mov sp, x29\n"                                                    \
            "ldp x29, x30, [sp], 16; .cfi_def_cfa sp, 0; .cfi_restore x29; .cfi_restore x30\n"     \
            "ret; .cfi_endproc; .size " #name ", .-" #name "; .popsection")

#define UT_DEFINE_JUMP(name, choose)                                                               \
    __asm__(".pushsection .text; .balign 4; .weak " #name "; .type " #name ", %function\n" #name   \
            ": .cfi_startproc; hint 34\n"                                                          \
            "stp x29, x30, [sp, -496]!; .cfi_def_cfa_offset 496\n"                                 \
            ".cfi_offset x29, -496; .cfi_offset x30, -488\n"                                       \
            "mov x29, sp; stp x0, x1, [sp, 16]\n"                                                  \
            "bl " #choose "\n"                                                                     \
            "mov x16, x0; ldp x0, x1, [sp, 16]\n"                                                  \
            "ldp x29, x30, [sp], 496; .cfi_def_cfa_offset 0; .cfi_restore x29; .cfi_restore x30\n" \
            "br x16; .cfi_endproc; .size " #name ", .-" #name "; .popsection")

#endif
