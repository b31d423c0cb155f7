/* A processor without a port. Include arch.h, not this file. */
#ifndef UT_GENERIC_H
#define UT_GENERIC_H

/* Whether ut_bare_syscall exists, which leaves errno alone and needs no thread of the C library. */
#define UT_ARCH_HAS_BARE_SYSCALL 0

/* Whether ut_counter_read reads a time stamp counter. */
#define UT_ARCH_HAS_COUNTER 0

/* Whether our own unwinder works, for which a port defines UT_CONTEXT_REGISTERS, UT_READ_REGISTERS,
 * UT_DEFINE_CALL_ON_STACK and UT_DEFINE_JUMP. Samples and fibres need it. */
#define UT_ARCH_CAN_UNWIND 0

/* Whether a call leaves its return address at the top of the callee's frame. */
#define UT_ARCH_PUSHES_RETURN_ADDRESS 0

/* The version of glibc's current condition variables, where it also has older ones. */
#define UT_COND_VERSION NULL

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

#endif
