#include "code/scopes.h"

#include "base/compiler.h"
#include "base/memory.h"
#include "code/loader_lock.h"

#include <string.h>

struct visitor {
    void (*visit)(struct ut_scopes *scopes, void *context);
    void *context;
};

static void iterate(int (*step)(struct dl_phdr_info *, size_t, void *), void *context)
{
    ut_loader_use_begin();
    dl_iterate_phdr(step, context);
    ut_loader_use_end();
}

static int read_loads(struct dl_phdr_info *info, UT_UNUSED size_t size, void *loads)
{
    *(uint64_t *)loads = info->dlpi_adds;
    return 1;
}

uint64_t ut_scopes_count_loads(void)
{
    uint64_t loads = 0;

    iterate(read_loads, &loads);
    return loads;
}

static int count_object(UT_UNUSED struct dl_phdr_info *info, UT_UNUSED size_t size, void *count)
{
    ++*(size_t *)count;
    return 0;
}

static int add_object(struct dl_phdr_info *info, UT_UNUSED size_t size, void *context)
{
    struct ut_scopes *scopes = context;

    scopes->objects[scopes->count++] = ut_elf_read(info);
    return 0;
}

/* The lock that dl_iterate_phdr holds during this step is recursive. */
static int visit_locked(struct dl_phdr_info *info, UT_UNUSED size_t size, void *context)
{
    const struct visitor *visitor = context;
    struct ut_scopes scopes = { .loads = info->dlpi_adds };
    size_t count = 0;

    iterate(count_object, &count);

    size_t bytes = count * (sizeof(struct ut_elf) + sizeof(struct ut_elf *));

    if (!(scopes.objects = ut_pages_alloc(bytes)))
        return 1;
    scopes.needed = (const struct ut_elf **)(void *)(scopes.objects + count);
    iterate(add_object, &scopes);
    visitor->visit(&scopes, visitor->context);
    ut_pages_free(scopes.objects, bytes);
    return 1;
}

void ut_scopes_visit(void (*visit)(struct ut_scopes *scopes, void *context), void *context)
{
    iterate(visit_locked, &(struct visitor){ visit, context });
}

struct ut_elf *ut_scopes_around(const struct ut_scopes *scopes, const void *address)
{
    for (size_t i = 0; i < scopes->count; i++) {
        if (ut_elf_has(&scopes->objects[i], address))
            return &scopes->objects[i];
    }
    return NULL;
}

void *ut_scopes_find_first(const struct ut_scopes *scopes, const char *name)
{
    void *found = NULL;

    for (size_t i = 0; !found && i < scopes->count; i++)
        found = ut_elf_find(&scopes->objects[i], name);
    return found;
}

static const struct ut_elf *object_named(const struct ut_scopes *scopes, const char *name)
{
    for (size_t i = 0; i < scopes->count; i++) {
        const struct ut_elf *object = &scopes->objects[i];

        if (strcmp(object->soname, name) == 0 ||
            strcmp(basename(object->path), basename(name)) == 0)
            return object;
    }
    return NULL;
}

static void add_needed(struct ut_scopes *scopes, const struct ut_elf *object)
{
    for (size_t i = 0; i < scopes->needed_count; i++) {
        if (scopes->needed[i] == object)
            return;
    }
    if (object)
        scopes->needed[scopes->needed_count++] = object;
}

static void list_needed(struct ut_scopes *scopes, const struct ut_elf *first)
{
    scopes->needed_count = 0;
    add_needed(scopes, first);
    for (size_t i = 0; i < scopes->needed_count; i++) {
        const struct ut_elf *object = scopes->needed[i];

        for (const ElfW(Dyn) *entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++) {
            if (entry->d_tag == DT_NEEDED)
                add_needed(scopes, object_named(scopes, object->names + entry->d_un.d_val));
        }
    }
}

void *ut_scopes_find_in_needed(struct ut_scopes *scopes, const struct ut_elf *object,
                               const char *name)
{
    void *found = NULL;

    if (scopes->needed_count == 0 || scopes->needed[0] != object)
        list_needed(scopes, object);
    for (size_t i = 0; !found && i < scopes->needed_count; i++)
        found = ut_elf_find(scopes->needed[i], name);
    return found;
}

void *ut_scopes_find(struct ut_scopes *scopes, const struct ut_elf *object, const char *name,
                     void *global)
{
    const struct ut_elf *first = scopes->objects;

    /* An executable that takes a function's address has a stub that stands for the function. */
    if (ut_elf_is_executable(first) && ut_elf_has(first, global))
        return ut_scopes_find_first(scopes, name);
    return global || !object ? global : ut_scopes_find_in_needed(scopes, object, name);
}
