/* The executable and the libraries that are loaded. */
#ifndef UT_OBJECTS_H
#define UT_OBJECTS_H

#include "base/compiler.h"
#include "model/records.h"

#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>

struct ut_loaded {
    uint32_t id; /* its definition; 0 for code outside all objects */
    uintptr_t bias, start, end;
    const void *frame_table; /* its .eh_frame_hdr, or NULL */
};

/* Changes whenever what threads have learnt about code addresses may no longer hold. */
extern UT_HIDDEN atomic_uint ut_objects_epoch;

/* Gives the id of the object that the bytes describe: a struct ut_object, and then its path. */
typedef uint32_t ut_object_definer(const void *bytes, size_t size);

/* Defines all that are loaded. It must come before the next two, which use the same definer. */
void ut_objects_record(ut_object_definer *definer);
struct ut_loaded ut_object_record(const struct dl_phdr_info *info);

/* The object around an address, which is recorded if it is new. It takes no lock of the loader's.
 */
struct ut_loaded ut_objects_find(uintptr_t address);

/* Likewise, but a new one is not recorded, and has no id. It may come before all the others. */
struct ut_loaded ut_objects_peek(uintptr_t address);

/* Call it after a dlclose. */
void ut_objects_check_unloaded(void);

/* Call it from a destructor at this address if no dlclose will be seen. Which other libraries go
 * with that one is not known. */
void ut_objects_forget_libraries(uintptr_t destructor);

struct ut_object ut_object_range(const struct dl_phdr_info *info);

static inline bool ut_loaded_has(const struct ut_loaded *loaded, uintptr_t address)
{
    return loaded->start <= address && address < loaded->end;
}

/* The loader describes objects by addresses held in integers. */
static inline const void *ut_at_address(uintptr_t address)
{
    return (const void *)address; // NOLINT(performance-no-int-to-ptr)
}

/* The address range of the object around an address; empty if there is none. */
struct ut_object ut_objects_around(const void *address);

/* Whether the executable has the static library in it, which leaves this ELF note. */
#define UT_STATIC_NOTE_OWNER "unitrace"
enum { UT_STATIC_NOTE_TYPE = 0x7574 };
bool ut_objects_have_static_copy(void);

#endif
