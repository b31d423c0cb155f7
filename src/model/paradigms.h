/* The programming models that regions belong to, and what the library and the command need to know
 * of each. The numbers are stored in spools and profiles, so the list may only grow at its end. */
#ifndef UT_PARADIGMS_H
#define UT_PARADIGMS_H

#include <stdbool.h>
#include <stdint.h>

struct ut_paradigm_traits {
    const char *family; /* stands where the file of a wrapped function's region would */
    /* Only programs call its functions, whereas the C library's are also called by tools, by other
     * wrapped libraries and from under their locks. */
    bool is_called_by_programs_only;
    bool is_program_code;       /* a region's file is one of the program's sources */
    const char *construct_name; /* if its regions are constructs in the program's code; else NULL */
    const char *cube_name;
    const char *tau_group;       /* NULL for TAU's default group */
    const char *throttling_note; /* tells the user what its throttled regions lack */
};

#define UT_THROTTLE_ADVICE "; UNITRACE_THROTTLE=off records every call"

/* X(name, OTF2's name for it, traits). STACK is for frames that were found by unwinding. */
/* clang-format off */
#define UT_PARADIGM_LIST(X) \
    X(ROOT, MEASUREMENT_SYSTEM, \
      .cube_name = "measurement", .tau_group = "TAU_UTILITY") \
    X(USER, USER, .is_program_code = true, .cube_name = "user", .tau_group = "TAU_USER", \
      .throttling_note = "Counts are exact, but visits that the program or its adapter only " \
                         "counted are not traced, and their time stays with the caller") \
    X(MPI, MPI, .family = "MPI", .is_called_by_programs_only = true, \
      .cube_name = "mpi", .tau_group = "MPI", \
      .throttling_note = "Counts are exact, but the times of polls in a tight loop are " \
                         "estimated, and the trace shows a series of empty polls as one " \
                         "interval" UT_THROTTLE_ADVICE) \
    X(PTHREAD, PTHREAD, .family = "PTHREAD", .cube_name = "pthread", \
      .throttling_note = "Counts are exact, but the trace lacks most uncontended calls, and " \
                         "locks are not timed" UT_THROTTLE_ADVICE) \
    X(COMPILER, COMPILER, .is_program_code = true, .cube_name = "compiler", \
      .throttling_note = "Counts are exact, but while their calls average under 2us, those " \
                         "below a few ms are not traced, and their time stays with the caller" \
                         UT_THROTTLE_ADVICE) \
    X(STACK, SAMPLING, .cube_name = "sampling") \
    X(OPENMP, OPENMP, .family = "OpenMP", .construct_name = "OpenMP construct", \
      .cube_name = "openmp", \
      .throttling_note = "Counts and times are exact, but the trace lacks most visits that did " \
                         "not wait" UT_THROTTLE_ADVICE) \
    X(IO, NONE, .family = "I/O", .cube_name = "io", \
      .throttling_note = "Counts and bytes are exact, but the trace lacks most quick calls, and " \
                         "the time of those that only copy to or from a stream's buffer stays " \
                         "with the caller" UT_THROTTLE_ADVICE)
#define UT_PARADIGM_ENUMERATOR(name, ...) UT_PARADIGM_##name,
#define UT_PARADIGM_TRAITS(name, otf2_name, ...) { __VA_ARGS__ },

enum ut_paradigm { UT_PARADIGM_LIST(UT_PARADIGM_ENUMERATOR) UT_PARADIGMS };
/* clang-format on */

/* The number may come from a later release. */
static inline const struct ut_paradigm_traits *ut_paradigm(uint32_t paradigm)
{
    static const struct ut_paradigm_traits table[] = { UT_PARADIGM_LIST(UT_PARADIGM_TRAITS) };
    static const struct ut_paradigm_traits unknown = { .cube_name = "unknown" };

    return paradigm < UT_PARADIGMS ? &table[paradigm] : &unknown;
}

#endif
