/* What sending a call to another place needs from the processor: stubs that jump without leaving a
 * frame, and the dynamic linker's kinds of relocation.
 *
 * UT_DEFINE_STUBS(name, targets, count, choose) defines `count` stubs of UT_STUB_SIZE bytes from
 * `name` on. Stub i jumps to the pointer targets[i]. While that is NULL, it jumps to what
 *
 *     void *choose(size_t i, void *const arguments[2], const void *returns_to)
 *
 * gives. All integer arguments survive that call, but floating-point ones do not. `targets` and
 * `choose` must be hidden symbols. */
#ifndef UT_JUMPS_H
#define UT_JUMPS_H

#include <elf.h>

#define UT_STUB_SIZE 32

#define UT_TEXT_OF(words) UT_TEXT_AS_GIVEN(words)
#define UT_TEXT_AS_GIVEN(words) #words

/* clang-format off */
#define UT_DEFINE_STUBS(name, targets, count, choose) \
    __asm__(".pushsection .text; .balign " UT_TEXT_OF(UT_STUB_SIZE) "\n" \
            ".globl " #name "; .hidden " #name "; .type " #name ", %function\n" \
            #name ": .cfi_startproc; .set .L" #name "_offset, 0; .rept " UT_TEXT_OF(count) "\n" \
            UT_ONE_STUB(#targets "+.L" #name "_offset", ".L" #name "_choose") \
            ".balign " UT_TEXT_OF(UT_STUB_SIZE) "\n" \
            ".set .L" #name "_offset, .L" #name "_offset + 8; .endr\n" \
            ".L" #name "_choose:\n" UT_CHOOSE_AND_JUMP(#targets, #choose) \
            ".cfi_endproc; .size " #name ", .-" #name "; .popsection")

/* Gives the stub at a place a global name of its own. */
#define UT_NAME_STUB(name, stubs, place) \
    ".globl " name "; .type " name ", %function\n" \
    ".set " name ", " #stubs "+" UT_TEXT_OF(UT_STUB_SIZE) "*" #place "\n" \
    ".size " name ", " UT_TEXT_OF(UT_STUB_SIZE) "\n"

#if defined __x86_64__

enum {
    UT_RELOCATION_OF_CALL = R_X86_64_JUMP_SLOT,
    UT_RELOCATION_OF_ADDRESS = R_X86_64_GLOB_DAT,
    UT_RELOCATION_OF_VARIABLE = R_X86_64_64,
    UT_RELOCATION_OF_THREAD_OFFSET = R_X86_64_TPOFF64,
};

static inline char *ut_thread_pointer(void)
{
    char *pointer;

    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

/* The bytes are endbr64, which older assemblers lack. */
#define UT_ONE_STUB(target, otherwise) \
    ".byte 0xf3, 0x0f, 0x1e, 0xfa\n" \
    "mov " target "(%rip), %r11; test %r11, %r11; jz 1f; jmp *%r11\n" \
    "1: lea " target "(%rip), %r11; jmp " otherwise "\n"

#define UT_CHOOSE_AND_JUMP(targets, choose) \
    "sub $56, %rsp; .cfi_adjust_cfa_offset 56\n" \
    "mov %rdi, (%rsp); mov %rsi, 8(%rsp); mov %rdx, 16(%rsp); mov %rcx, 24(%rsp)\n" \
    "mov %r8, 32(%rsp); mov %r9, 40(%rsp); mov %rax, 48(%rsp)\n" \
    "lea " targets "(%rip), %rax; mov %r11, %rdi; sub %rax, %rdi; shr $3, %rdi\n" \
    "mov %rsp, %rsi; mov 56(%rsp), %rdx; call " choose "; mov %rax, %r11\n" \
    "mov (%rsp), %rdi; mov 8(%rsp), %rsi; mov 16(%rsp), %rdx; mov 24(%rsp), %rcx\n" \
    "mov 32(%rsp), %r8; mov 40(%rsp), %r9; mov 48(%rsp), %rax\n" \
    "add $56, %rsp; .cfi_adjust_cfa_offset -56; jmp *%r11\n"

#elif defined __aarch64__

enum {
    UT_RELOCATION_OF_CALL = R_AARCH64_JUMP_SLOT,
    UT_RELOCATION_OF_ADDRESS = R_AARCH64_GLOB_DAT,
    UT_RELOCATION_OF_VARIABLE = R_AARCH64_ABS64,
    UT_RELOCATION_OF_THREAD_OFFSET = R_AARCH64_TLS_TPREL,
};

static inline char *ut_thread_pointer(void)
{
    return __builtin_thread_pointer();
}

/* The hint is "bti c", which older assemblers lack. */
#define UT_ONE_STUB(target, otherwise) \
    "hint 34; adrp x16, " target "; add x16, x16, :lo12:" target "\n" \
    "ldar x17, [x16]; cbz x17, 1f; br x17\n" \
    "1: b " otherwise "\n"

#define UT_CHOOSE_AND_JUMP(targets, choose) \
    "stp x29, x30, [sp, -80]!; .cfi_adjust_cfa_offset 80; .cfi_offset 29, -80\n" \
    ".cfi_offset 30, -72; mov x29, sp\n" \
    "stp x0, x1, [sp, 16]; stp x2, x3, [sp, 32]; stp x4, x5, [sp, 48]; stp x6, x7, [sp, 64]\n" \
    "adrp x0, " targets "; add x0, x0, :lo12:" targets "; sub x0, x16, x0; lsr x0, x0, 3\n" \
    "add x1, sp, 16; mov x2, x30; bl " choose "; mov x17, x0\n" \
    "ldp x0, x1, [sp, 16]; ldp x2, x3, [sp, 32]; ldp x4, x5, [sp, 48]; ldp x6, x7, [sp, 64]\n" \
    "ldp x29, x30, [sp], 80; .cfi_adjust_cfa_offset -80; .cfi_restore 29; .cfi_restore 30\n" \
    "br x17\n"

#else
#error "unitrace runs on x86-64 and aarch64. Another processor needs its part in base/arch/jumps.h."
#endif
/* clang-format on */

#endif
