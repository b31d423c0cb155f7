#include "core/objects.h"

#include "base/compiler.h"
#include "core/definitions.h"

#include <limits.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

/* The loader describes objects by addresses held in integers. */
static const void *at_address(ElfW(Addr) address)
{
    return (const void *)address; // NOLINT(performance-no-int-to-ptr)
}

/* The contents of the object's note with this owner and type, or NULL. */
static const char *find_note(const struct dl_phdr_info *info, const char *owner, uint32_t type,
                             uint32_t *size)
{
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        const char *notes = at_address(info->dlpi_addr + segment->p_vaddr);
        size_t end = segment->p_type == PT_NOTE ? segment->p_memsz : 0;
        size_t step = segment->p_align == 8 ? 8 : 4;

        for (size_t offset = 0; offset + sizeof(ElfW(Nhdr)) <= end;) {
            const ElfW(Nhdr) *note = (const void *)(notes + offset);
            size_t content = offset + UT_ROUND_UP(sizeof *note + note->n_namesz, step);

            offset = content + UT_ROUND_UP(note->n_descsz, step);
            *size = note->n_descsz;
            if (offset <= end && note->n_type == type && note->n_namesz == strlen(owner) + 1 &&
                memcmp(note + 1, owner, note->n_namesz) == 0)
                return notes + content;
        }
    }
    return NULL;
}

static struct ut_object range_of(const struct dl_phdr_info *info)
{
    struct ut_object object = { .load_bias = info->dlpi_addr, .start = UINT64_MAX };

    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uint64_t start = info->dlpi_addr + segment->p_vaddr;

        if (segment->p_type == PT_LOAD) {
            object.start = UT_MIN(object.start, start);
            object.end = UT_MAX(object.end, start + segment->p_memsz);
        }
    }
    return object;
}

static int record_object(struct dl_phdr_info *info, size_t size, void *unused)
{
    struct {
        struct ut_object object;
        char path[PATH_MAX];
    } record = { .object = range_of(info) };
    uint32_t build_id_size = 0;
    const char *build_id = find_note(info, "GNU", NT_GNU_BUILD_ID, &build_id_size);

    (void)size;
    (void)unused;
    if (build_id) {
        record.object.build_id_size = UT_MIN(build_id_size, sizeof record.object.build_id);
        memcpy(record.object.build_id, build_id, record.object.build_id_size);
    }
    if (*info->dlpi_name || readlink("/proc/self/exe", record.path, sizeof record.path - 1) < 0)
        strncpy(record.path, info->dlpi_name, sizeof record.path - 1);
    ut_define((struct ut_definition_key){ .kind = UT_KIND_OBJECT }, &record,
              sizeof record.object + strlen(record.path));
    return 0;
}

/* The range starts as the address alone. */
static int widen_to_object(struct dl_phdr_info *info, size_t size, void *context)
{
    struct ut_object *range = context, object = range_of(info);
    bool is_around = object.start <= range->start && range->start < object.end;

    (void)size;
    if (is_around)
        *range = object;
    return is_around;
}

struct ut_object ut_objects_around(const void *address)
{
    struct ut_object range = { .start = (uintptr_t)address, .end = (uintptr_t)address };

    dl_iterate_phdr(widen_to_object, &range);
    return range;
}

void ut_objects_record(void)
{
    dl_iterate_phdr(record_object, NULL);
}

/* The loader relocates these entries in most objects, but not in those it cannot write to. */
static const void *dynamic_table(const struct dl_phdr_info *info, const ElfW(Dyn) * entries,
                                 int tag)
{
    for (; entries->d_tag != DT_NULL; entries++) {
        ElfW(Addr) address = entries->d_un.d_ptr;

        if (entries->d_tag == tag)
            return at_address(address < info->dlpi_addr ? address + info->dlpi_addr : address);
    }
    return NULL;
}

static size_t dynamic_value(const ElfW(Dyn) * entries, int tag)
{
    for (; entries->d_tag != DT_NULL; entries++) {
        if (entries->d_tag == tag)
            return entries->d_un.d_val;
    }
    return 0;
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
        const ElfW(Dyn) *dynamic = at_address(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);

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
    struct ut_object object = range_of(info);

    return (search->except < object.start || search->except >= object.end) &&
           imports(info, size, (void *)search->symbols);
}

bool ut_objects_import(const char *const *symbols, const void *except)
{
    return dl_iterate_phdr(other_imports, &(struct import_search){ symbols, (uintptr_t)except }) !=
           0;
}

/* The executable comes first, and any answer but 0 ends the walk. */
static int executable_imports(struct dl_phdr_info *info, size_t size, void *wanted)
{
    return imports(info, size, wanted) ? 1 : -1;
}

bool ut_objects_executable_uses(const char *const *symbols)
{
    return dl_iterate_phdr(executable_imports, (void *)symbols) > 0;
}

static int has_static_copy(struct dl_phdr_info *info, size_t size, void *unused)
{
    uint32_t note_size;

    (void)size;
    (void)unused;
    return find_note(info, UT_STATIC_NOTE_OWNER, UT_STATIC_NOTE_TYPE, &note_size) ? 1 : -1;
}

bool ut_objects_have_static_copy(void)
{
    return dl_iterate_phdr(has_static_copy, NULL) > 0;
}
