/* All that depends on the processor. generic.h says what a port can define, and stands in until it
 * does. Only jumps.h has no such stand-in. */
#ifndef UT_ARCH_H
#define UT_ARCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#define UT_ARCH_INLINE static inline __attribute__((always_inline))

#if defined __x86_64__
#include "base/arch/x86_64.h"
#elif defined __aarch64__
#include "base/arch/aarch64.h"
#else
#include "base/arch/generic.h"
#endif

#endif
