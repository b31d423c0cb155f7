// Not Pin: only the plain types that a CCTLib client's callbacks use, and the thread's number.
#ifndef UNITRACE_CCTLIB_PIN_H
#define UNITRACE_CCTLIB_PIN_H

#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

// Keeps a function out of the call tree under -finstrument-functions.
#define UNITRACE_CCT_NO_HOOKS_ __attribute__((no_instrument_function))

typedef void VOID;
typedef bool BOOL;
typedef int32_t INT32;
typedef int64_t INT64;
typedef uint32_t UINT32;
typedef uint64_t UINT64;
typedef uintptr_t ADDRINT;
typedef uint32_t THREADID;
struct CONTEXT; // for the signatures of thread hooks

// 0 for the main thread; others count from 1 in the order in which they first ask.
UNITRACE_CCT_NO_HOOKS_ __attribute__((visibility("default"))) inline THREADID PIN_ThreadId()
{
    static THREADID last;
    static __thread THREADID own;
    static __thread bool is_known;

    if (!is_known && syscall(SYS_gettid) != getpid())
        own = __atomic_add_fetch(&last, 1, __ATOMIC_RELAXED);
    is_known = true;
    return own;
}

#endif
