/* The linker scripts libunitrace.so and libunitrace.a put this into the user's program. It needs
 * the library, so no linker drops that, wherever -lunitrace stands. */
#include "unitrace_tools.h"

#include "code/objects.h"

#include <dlfcn.h>
#include <elf.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#ifdef UT_STATIC
void __cyg_profile_func_enter(void *function, void *site);
void GOMP_parallel(void);
void ompt_start_tool(void);

/* Tells a preloaded library to leave this program to its own copy. */
__attribute__((section(".note.unitrace"), aligned(4), used)) static const struct {
    Elf64_Nhdr header;
    char owner[12];
} note = { { sizeof UT_STATIC_NOTE_OWNER, 0, UT_STATIC_NOTE_TYPE }, UT_STATIC_NOTE_OWNER };
#endif

__attribute__((constructor)) static void keep_unitrace(void)
{
    unitrace_version();
#ifdef UT_STATIC
    /* Takes these wrappers from the archive even if only libraries call them. */
    __asm__(""
            :
            : "r"(pthread_create), "r"(pthread_mutex_lock), "r"(dlclose),
              "r"(__cyg_profile_func_enter), "r"(unshare));
    __asm__(""
            :
            : "r"(GOMP_parallel), "r"(ompt_start_tool), "r"(pwrite), "r"(fwrite), "r"(sigaction));
    /* Likewise each file of the functions in unitrace.h. */
    __asm__(""
            :
            : "r"(unitrace_begin), "r"(unitrace_counter_define), "r"(unitrace_interval_begin),
              "r"(unitrace_region_totals), "r"(unitrace_message_send), "r"(unitrace_mpi_world));
#endif
}

#ifndef UT_STATIC
/* After the object's other destructors. */
__attribute__((destructor(101))) static void tell_of_unloading(void)
{
    unitrace_unloading();
}
#endif
