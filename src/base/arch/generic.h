/* A processor without a port. Include arch.h, not this file. */
#ifndef UT_GENERIC_H
#define UT_GENERIC_H

/* Whether ut_bare_syscall exists, which leaves errno alone and needs no thread of the C library.
 * A port then also defines ut_thread_record_prepare, which makes zeroed
 * memory fit to be pointed at by the thread pointer of a thread that the C library does not know.
 */
#define UT_ARCH_HAS_BARE_SYSCALL 0

/* Whether ut_counter_read reads a time stamp counter. */
#define UT_ARCH_HAS_COUNTER 0

/* Whether our own unwinder works. Samples and fibres need it. A port then gives true values to the
 * last part of this file, and defines what x86_64.h has after that part. */
#define UT_ARCH_CAN_UNWIND 0

/* Whether a call leaves its return address at the top of the callee's frame. */
#define UT_ARCH_PUSHES_RETURN_ADDRESS 0

/* The largest page that a kernel for this processor may use. */
#define UT_ARCH_LARGEST_PAGE 65536

/* The version of glibc's current condition variables, where it also has older ones. */
#define UT_COND_VERSION NULL

/* The kernel's name for the time stamp counter among its clock sources. */
#define UT_COUNTER_CLOCK_SOURCE ""

/* Marks a static function of the command that gains from wider vectors than all such processors
 * have. */
#define UT_ARCH_WIDE_VECTORS

UT_ARCH_INLINE uintptr_t ut_stack_pointer(void)
{
    return (uintptr_t)__builtin_frame_address(0);
}

/* Whether the time stamp counter ticks at one rate. If not, it is never used as a clock. */
static inline bool ut_counter_is_invariant(void)
{
    return false;
}

UT_ARCH_INLINE uint64_t ut_counter_read(void)
{
    return 0;
}

/* The processor may read the counter before earlier instructions are done, unless this is between.
 */
UT_ARCH_INLINE void ut_counter_fence(void)
{
}

/* Floating-point work between these two neither traps nor shows in the program's flags. It must be
 * on volatile data, or the compiler may move it out. */
static inline unsigned ut_floats_begin(void)
{
    return 0;
}

static inline void ut_floats_end(__attribute__((unused)) unsigned control)
{
}

/* Whether the call that returns there went through a register; false if that cannot be told. */
static inline bool ut_is_call_through_register(__attribute__((unused)) const void *returns_to)
{
    return false;
}

/* Where the instruction at an address jumps to, or 0 if it is no plain jump. It reads up to eight
 * bytes, and the address need not be the start of an instruction. */
static inline uintptr_t ut_jump_target(__attribute__((unused)) const uint8_t *code)
{
    return 0;
}

/* A return address that was stored on the stack may have a signature in its upper bits. */
UT_ARCH_INLINE uintptr_t ut_without_signature(uintptr_t return_address)
{
    return return_address;
}

/* DWARF's numbers of the registers. The unwinder follows all below UT_REGISTERS. */
enum { UT_FRAME_POINTER, UT_STACK_POINTER, UT_INSTRUCTION_POINTER, UT_REGISTERS };

/* The eight bytes of the code to which a signal handler returns, if it has no unwind table, and
 * how far above the stack pointer the interrupted context then lies. */
#define UT_SIGNAL_RETURN_CODE 0
#define UT_SIGNAL_CONTEXT_OFFSET 0

/* Gives a value that unwind tables name like a register, and that is the same in all frames. */
static inline bool ut_read_pseudo_register(__attribute__((unused)) uint64_t number,
                                           __attribute__((unused)) uintptr_t *value)
{
    return false;
}

/* Where a context keeps the register with one of DWARF's numbers. */
static inline size_t ut_context_offset(__attribute__((unused)) size_t number)
{
    return 0;
}

/* The kernel's number of that register in perf's samples, as in asm/perf_regs.h. */
static inline unsigned ut_perf_register(__attribute__((unused)) size_t number)
{
    return 0;
}

#endif
