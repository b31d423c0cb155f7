/* libunitrace: mark regions of your own, next to the MPI and pthread calls that it records.
 *
 * Nothing needs to be initialised. Every function may be called from any thread, before main and
 * after it, and none changes errno. With UNITRACE_DISABLE defined, all of this compiles to
 * nothing and needs no library. */
#ifndef UNITRACE_H
#define UNITRACE_H

#include <stdint.h>

/* Handles are valid in all threads of the process that defined them. */
typedef uint32_t unitrace_region;
typedef uint32_t unitrace_counter;

#ifndef UNITRACE_DISABLE

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#define UNITRACE_API_ __attribute__((visibility("default"), nothrow))
#else
#define UNITRACE_API_
#endif

/* The same name, file and line give the same handle. `file` may be NULL. Texts are copied. */
UNITRACE_API_ unitrace_region unitrace_region_define(const char *name, const char *file, int line);

/* Regions nest within a thread. Leaving an outer one also closes those inside it, and leaving one
 * that is not open does nothing; either gives one warning. */
UNITRACE_API_ void unitrace_enter(unitrace_region region);
UNITRACE_API_ void unitrace_leave(unitrace_region region);

/* The same by name. The text is copied, so the buffer may be reused. */
UNITRACE_API_ void unitrace_begin(const char *name);
UNITRACE_API_ void unitrace_end(const char *name);

/* A series of readings. `unit` may be NULL. */
UNITRACE_API_ unitrace_counter unitrace_counter_define(const char *name, const char *unit);
UNITRACE_API_ void unitrace_counter_record(unitrace_counter counter, double value);

/* Stop and restart recording in all threads of this process. Pauses do not nest. */
UNITRACE_API_ void unitrace_pause(void);
UNITRACE_API_ void unitrace_resume(void);

/* Stores a fact about this process with the results. The last value of a key holds. */
UNITRACE_API_ void unitrace_metadata(const char *key, const char *value);

/* The release of the library that is running, such as "1.2.3". */
UNITRACE_API_ const char *unitrace_version(void);

#ifdef __cplusplus
}
#endif

/* Names that end in an underscore serve the two macros at the end of this part. */
#ifdef __GNUC__

/* Only a literal name is sure to be the same each time, so only its handle is kept. */
static inline __attribute__((always_inline, no_instrument_function)) unitrace_region
unitrace_scope_enter_(unitrace_region *kept, int literal, const char *name, const char *file,
                      int line)
{
    unitrace_region region = literal ? __atomic_load_n(kept, __ATOMIC_ACQUIRE) : 0;

    if (region == 0) {
        region = unitrace_region_define(name, file, line);
        if (literal && region != 0)
            __atomic_store_n(kept, region, __ATOMIC_RELEASE);
    }
    unitrace_enter(region);
    return region;
}

static inline __attribute__((always_inline, no_instrument_function)) void
unitrace_scope_leave_(const unitrace_region *region)
{
    unitrace_leave(*region);
}

#define UNITRACE_SCOPE_AS_(name, literal, number)                                                  \
    static unitrace_region unitrace_kept_##number;                                                 \
    const unitrace_region unitrace_scope_##number                                                  \
        __attribute__((cleanup(unitrace_scope_leave_), unused)) =                                  \
            unitrace_scope_enter_(&unitrace_kept_##number, literal, name, __FILE__, __LINE__)
#define UNITRACE_SCOPE_NUMBERED_(name, literal, number) UNITRACE_SCOPE_AS_(name, literal, number)

/* A region from here to the end of the block, however the block is left. */
#define UNITRACE_SCOPE(name) UNITRACE_SCOPE_NUMBERED_(name, __builtin_constant_p(name), __COUNTER__)

/* The same, named after the enclosing function. */
#define UNITRACE_FUNCTION() UNITRACE_SCOPE_NUMBERED_(__func__, 1, __COUNTER__)

#endif /* __GNUC__ */

#else /* UNITRACE_DISABLE */

/* Arguments count as used, but are not evaluated. */
#define UNITRACE_IGNORE_(argument) ((void)sizeof(__typeof__(argument) *))

#ifdef __GNUC__
__attribute__((always_inline, no_instrument_function))
#endif
static inline uint32_t
unitrace_no_handle_(void)
{
    return 0;
}

#define unitrace_region_define(name, file, line)                                                   \
    (UNITRACE_IGNORE_(name), UNITRACE_IGNORE_(file), UNITRACE_IGNORE_(line), unitrace_no_handle_())
#define unitrace_enter(region) UNITRACE_IGNORE_(region)
#define unitrace_leave(region) UNITRACE_IGNORE_(region)
#define unitrace_begin(name) UNITRACE_IGNORE_(name)
#define unitrace_end(name) UNITRACE_IGNORE_(name)
#define unitrace_counter_define(name, unit)                                                        \
    (UNITRACE_IGNORE_(name), UNITRACE_IGNORE_(unit), unitrace_no_handle_())
#define unitrace_counter_record(counter, value) (UNITRACE_IGNORE_(counter), UNITRACE_IGNORE_(value))
#define unitrace_pause() ((void)0)
#define unitrace_resume() ((void)0)
#define unitrace_metadata(key, value) (UNITRACE_IGNORE_(key), UNITRACE_IGNORE_(value))
#define unitrace_version() "disabled"
#define UNITRACE_SCOPE(name) UNITRACE_IGNORE_(name)
#define UNITRACE_FUNCTION() ((void)0)

#endif /* UNITRACE_DISABLE */

#endif
