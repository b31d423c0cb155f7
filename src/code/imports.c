#include "code/imports.h"

#include "code/objects.h"

#include <string.h>

static size_t dynamic_value(const ElfW(Dyn) * entries, int tag)
{
    for (; entries->d_tag != DT_NULL; entries++) {
        if (entries->d_tag == tag)
            return entries->d_un.d_val;
    }
    return 0;
}

/* The loader relocates these entries in most objects, but not in those it cannot write to. */
static const void *dynamic_table(const struct dl_phdr_info *info, const ElfW(Dyn) * entries,
                                 int tag)
{
    ElfW(Addr) address = dynamic_value(entries, tag);

    return ut_at_address(address && address < info->dlpi_addr ? address + info->dlpi_addr
                                                              : address);
}

/* Relocations name every import, whichever kind of hash table the object has. */
static bool relocates_against(const struct dl_phdr_info *info, const ElfW(Dyn) * dynamic,
                              int table_tag, int size_tag, const char *const *wanted)
{
    const ElfW(Rela) *relocations = dynamic_table(info, dynamic, table_tag);
    const ElfW(Sym) *symbols = dynamic_table(info, dynamic, DT_SYMTAB);
    const char *names = dynamic_table(info, dynamic, DT_STRTAB);
    size_t count = dynamic_value(dynamic, size_tag) / sizeof *relocations;
    size_t first = table_tag == DT_RELA ? dynamic_value(dynamic, DT_RELACOUNT) : 0;

    for (size_t i = first; relocations && symbols && names && i < count; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        bool is_import =
            symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT;

        for (const char *const *name = wanted; is_import && *name; name++) {
            if (strcmp(names + symbol->st_name, *name) == 0)
                return true;
        }
    }
    return false;
}

static int imports(struct dl_phdr_info *info, size_t size, void *wanted)
{
    (void)size;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Dyn) *dynamic = ut_at_address(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);

        if (info->dlpi_phdr[i].p_type == PT_DYNAMIC)
            return relocates_against(info, dynamic, DT_JMPREL, DT_PLTRELSZ, wanted) ||
                   relocates_against(info, dynamic, DT_RELA, DT_RELASZ, wanted);
    }
    return 0;
}

struct import_search {
    const char *const *symbols;
    uintptr_t except;
};

static int other_imports(struct dl_phdr_info *info, size_t size, void *context)
{
    const struct import_search *search = context;
    struct ut_object object = ut_object_range(info);

    return (search->except < object.start || search->except >= object.end) &&
           imports(info, size, (void *)search->symbols);
}

bool ut_imports_any(const char *const *symbols, const void *except)
{
    return dl_iterate_phdr(other_imports, &(struct import_search){ symbols, (uintptr_t)except }) !=
           0;
}

/* The executable comes first, and any answer but 0 ends the walk. */
static int executable_imports(struct dl_phdr_info *info, size_t size, void *wanted)
{
    return imports(info, size, wanted) ? 1 : -1;
}

bool ut_imports_of_executable(const char *const *symbols)
{
    return dl_iterate_phdr(executable_imports, (void *)symbols) > 0;
}

struct importer_walk {
    const char *const *symbols;
    void (*visit)(uint32_t object, void *context);
    void *context;
};

static int visit_importer(struct dl_phdr_info *info, size_t size, void *context)
{
    const struct importer_walk *walk = context;

    if (!*info->dlpi_name || imports(info, size, (void *)walk->symbols))
        walk->visit(ut_object_record(info).id, walk->context);
    return 0;
}

void ut_imports_visit(const char *const *symbols, void (*visit)(uint32_t object, void *context),
                      void *context)
{
    dl_iterate_phdr(visit_importer, &(struct importer_walk){ symbols, visit, context });
}
