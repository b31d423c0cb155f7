#include "code/imports.h"

#include "code/elf.h"
#include "code/objects.h"

#include <string.h>

static bool imports(const struct ut_elf *object, const char *const *wanted)
{
    UT_EACH_IMPORT(import, object) {
        for (const char *const *name = wanted; import.symbol->st_shndx == SHN_UNDEF && *name;
             name++) {
            if (strcmp(import.name, *name) == 0)
                return true;
        }
    }
    return false;
}

struct import_search {
    const char *const *symbols;
    const void *except;
};

static int other_imports(struct dl_phdr_info *info, size_t size, void *context)
{
    const struct import_search *search = context;
    struct ut_elf object = ut_elf_read(info);

    (void)size;
    return !ut_elf_has(&object, search->except) && imports(&object, search->symbols);
}

bool ut_imports_any(const char *const *symbols, const void *except)
{
    return dl_iterate_phdr(other_imports, &(struct import_search){ symbols, except }) != 0;
}

struct importer_walk {
    const char *const *symbols;
    void (*visit)(uint32_t object, void *context);
    void *context;
};

static int visit_importer(struct dl_phdr_info *info, size_t size, void *context)
{
    const struct importer_walk *walk = context;
    struct ut_elf object = ut_elf_read(info);

    (void)size;
    if (ut_elf_is_executable(&object) || imports(&object, walk->symbols))
        walk->visit(ut_object_record(info).id, walk->context);
    return 0;
}

void ut_imports_visit(const char *const *symbols, void (*visit)(uint32_t object, void *context),
                      void *context)
{
    dl_iterate_phdr(visit_importer, &(struct importer_walk){ symbols, visit, context });
}
