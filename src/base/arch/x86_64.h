/* The port to x86-64. generic.h says what each part is for. Include arch.h, not this file. */
#ifndef UT_X86_64_H
#define UT_X86_64_H

#include <cpuid.h>

#define UT_ARCH_HAS_BARE_SYSCALL 1
#define UT_ARCH_HAS_COUNTER 1
#define UT_ARCH_CAN_UNWIND 1
#define UT_ARCH_PUSHES_RETURN_ADDRESS 1
#define UT_ARCH_LARGEST_PAGE 4096
#define UT_COND_VERSION "GLIBC_2.3.2"
#define UT_COUNTER_CLOCK_SOURCE "tsc"

/* The loader chooses a clone, and does so before ThreadSanitizer is ready. */
#if defined __clang__ || defined __SANITIZE_THREAD__
#define UT_ARCH_WIDE_VECTORS
#else
#define UT_ARCH_WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#endif

UT_ARCH_INLINE long ut_bare_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    long result;

    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return result;
}

UT_ARCH_INLINE uintptr_t ut_stack_pointer(void)
{
    uintptr_t pointer;

    __asm__("mov %%rsp, %0" : "=r"(pointer));
    return pointer;
}

/* The ABI asks for the first word, and glibc reads the third. The sixth and seventh are the guards
 * of the stack and of stored pointers, which all threads share. Before 2.31, clock_gettime needs
 * it. */
static inline void ut_thread_record_prepare(void **pointer)
{
    pointer[0] = pointer[2] = pointer;
    __asm__("mov %%fs:0x28, %0; mov %%fs:0x30, %1" : "=r"(pointer[5]), "=r"(pointer[6]));
}

static inline bool ut_counter_is_invariant(void)
{
    enum { INVARIANT_TSC = 1 << 8 };
    unsigned eax, ebx, ecx, edx;

    return __get_cpuid(0x80000007, &eax, &ebx, &ecx, &edx) && edx & INVARIANT_TSC;
}

UT_ARCH_INLINE uint64_t ut_counter_read(void)
{
    return __builtin_ia32_rdtsc();
}

UT_ARCH_INLINE void ut_counter_fence(void)
{
    __builtin_ia32_lfence();
}

static inline unsigned ut_floats_begin(void)
{
    enum { NO_TRAPS = 0x1f80 };
    unsigned control = __builtin_ia32_stmxcsr();

    __builtin_ia32_ldmxcsr(NO_TRAPS);
    return control;
}

static inline void ut_floats_end(unsigned control)
{
    __builtin_ia32_ldmxcsr(control);
}

static inline bool ut_is_call_through_register(const void *returns_to)
{
    const uint8_t *next = returns_to;

    return next[-2] == 0xff && (next[-1] & 0xf8) == 0xd0;
}

static inline uintptr_t ut_jump_target(const uint8_t *code)
{
    int32_t distance;

    __builtin_memcpy(&distance, code + 1, sizeof distance);
    return *code == 0xe9 ? (uintptr_t)code + 1 + sizeof distance + (uintptr_t)distance : 0;
}

UT_ARCH_INLINE uintptr_t ut_without_signature(uintptr_t return_address)
{
    return return_address;
}

enum { UT_FRAME_POINTER = 6, UT_STACK_POINTER, UT_INSTRUCTION_POINTER = 16, UT_REGISTERS };

#define UT_SIGNAL_RETURN_CODE 0
#define UT_SIGNAL_CONTEXT_OFFSET 0

static inline bool ut_read_pseudo_register(__attribute__((unused)) uint64_t number,
                                           __attribute__((unused)) uintptr_t *value)
{
    return false;
}

static inline size_t ut_context_offset(size_t number)
{
    static const uint8_t places[UT_REGISTERS] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI,
                                                  REG_RDI, REG_RBP, REG_RSP, REG_R8,  REG_R9,
                                                  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14,
                                                  REG_R15, REG_RIP };

    return offsetof(ucontext_t, uc_mcontext.gregs) + places[number] * sizeof(greg_t);
}

static inline unsigned ut_perf_register(size_t number)
{
    static const uint8_t numbers[UT_REGISTERS] = { 0,  3,  2,  1,  4,  5,  6,  7, 16,
                                                   17, 18, 19, 20, 21, 22, 23, 8 };

    return numbers[number];
}

/* Where the program goes on in a context that is given to setcontext or swapcontext. */
static inline uintptr_t ut_context_resumes_at(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

#define UT_READ_REGISTERS(stack_pointer, frame_pointer, instruction_pointer)                       \
    __asm__ volatile("mov %%rsp, %0; mov %%rbp, %1; lea 0(%%rip), %2"                              \
                     : "=m"(stack_pointer), "=m"(frame_pointer), "=r"(instruction_pointer))

/* Defines name(a, b, c, function, top), which calls function(a, b, c) on the stack below `top`. */
#define UT_DEFINE_CALL_ON_STACK(name)                                                              \
    __asm__(".pushsection .text; .globl " #name "; .hidden " #name "\n"                            \
            ".type " #name ", @function; " #name ": .cfi_startproc\n"                              \
            "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"                           \
            "mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"                                         \
            "mov %r8, %rsp; call *%rcx; leave; .cfi_def_cfa %rsp, 8; ret\n"                        \
            ".cfi_endproc; .size " #name ", .-" #name "; .popsection")

/* Defines a weak name(a, b), which jumps to the function that choose(a, b) gives. It leaves no
 * frame, and spares the stack right below it: a caller that jumps to setcontext has given up its
 * frame, and may be about to resume in it. */
#define UT_DEFINE_JUMP(name, choose)                                                               \
    __asm__(".pushsection .text; .weak " #name "; .type " #name ", @function\n" #name              \
            ": .cfi_startproc; endbr64\n"                                                          \
            "sub $488, %rsp; .cfi_adjust_cfa_offset 488; mov %rdi, (%rsp); mov %rsi, 8(%rsp)\n"    \
            "call " #choose "\n"                                                                   \
            "mov (%rsp), %rdi; mov 8(%rsp), %rsi\n"                                                \
            "add $488, %rsp; .cfi_adjust_cfa_offset -488; jmp *%rax\n"                             \
            ".cfi_endproc; .size " #name ", .-" #name "; .popsection")

#endif
