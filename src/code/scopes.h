/* All loaded objects at one instant, and whose definition of a symbol each of them would get. */
#ifndef UT_SCOPES_H
#define UT_SCOPES_H

#include "code/elf.h"

struct ut_scopes {
    struct ut_elf *objects; /* in the order in which they were loaded */
    size_t count;
    uint64_t loads; /* how many objects the process has ever loaded */

    /* The object that was last asked about, and then all that it needs, breadth first. */
    const struct ut_elf **needed;
    size_t needed_count;
};

uint64_t ut_scopes_count_loads(void);

/* Calls `visit` unless memory is lacking. Meanwhile no object is added or removed, and no other
 * thread is in here. `visit` must not call dlsym, dlopen or dladdr, which take the loader's locks
 * in the other order. The newest objects may not have been relocated yet. */
void ut_scopes_visit(void (*visit)(struct ut_scopes *scopes, void *context), void *context);

/* These give NULL if there is none. */
struct ut_elf *ut_scopes_around(const struct ut_scopes *scopes, const void *address);
void *ut_scopes_find_first(const struct ut_scopes *scopes, const char *name);
void *ut_scopes_find_in_needed(struct ut_scopes *scopes, const struct ut_elf *object,
                               const char *name);

/* What the dynamic linker gives `object`, which may be NULL. `global` is what dlsym has found with
 * RTLD_DEFAULT. */
void *ut_scopes_find(struct ut_scopes *scopes, const struct ut_elf *object, const char *name,
                     void *global);

#endif
