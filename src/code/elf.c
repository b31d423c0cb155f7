#include "code/elf.h"

#include "base/syscalls.h"
#include "code/objects.h"

#include <linux/futex.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

enum { HIDDEN_VERSION = 0x8000 };

static size_t value_of(const struct ut_elf *object, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = object->dynamic; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    }
    return 0;
}

/* The loader relocates these entries in most objects, but not in those it cannot write to. */
static const void *table_of(const struct ut_elf *object, ElfW(Sxword) tag)
{
    ElfW(Addr) address = value_of(object, tag);

    return ut_at_address(address && address < object->bias ? address + object->bias : address);
}

static void read_tables(struct ut_elf *object)
{
    /* The relocations without a symbol come first, and are by far the most. */
    size_t relative = value_of(object, DT_RELACOUNT);

    object->symbols = table_of(object, DT_SYMTAB);
    object->names = table_of(object, DT_STRTAB);
    object->gnu_hash = table_of(object, DT_GNU_HASH);
    object->hash = table_of(object, DT_HASH);
    object->versions = table_of(object, DT_VERSYM);
    if (!object->symbols || !object->names) {
        object->dynamic = NULL;
        return;
    }
    if (value_of(object, DT_SONAME))
        object->soname = object->names + value_of(object, DT_SONAME);
    if ((object->relocations[0] = table_of(object, DT_JMPREL)))
        object->relocation_counts[0] = value_of(object, DT_PLTRELSZ) / sizeof(ElfW(Rela));
    if ((object->relocations[1] = table_of(object, DT_RELA))) {
        object->relocations[1] += relative;
        object->relocation_counts[1] = value_of(object, DT_RELASZ) / sizeof(ElfW(Rela)) - relative;
    }
}

struct ut_elf ut_elf_read(const struct dl_phdr_info *info)
{
    struct ut_object range = ut_object_range(info);
    struct ut_elf object = { .path = info->dlpi_name,
                             .soname = basename(info->dlpi_name),
                             .bias = info->dlpi_addr,
                             .start = range.start,
                             .end = range.end,
                             .segments = info->dlpi_phdr,
                             .segment_count = info->dlpi_phnum };

    for (size_t i = 0; i < object.segment_count; i++) {
        if (object.segments[i].p_type == PT_DYNAMIC)
            object.dynamic = ut_at_address(object.bias + object.segments[i].p_vaddr);
    }
    if (object.dynamic)
        read_tables(&object);
    return object;
}

static void *definition(const struct ut_elf *object, uint32_t index, const char *name,
                        bool wants_hidden)
{
    const ElfW(Sym) *symbol = &object->symbols[index];
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    bool is_hidden = object->versions && object->versions[index] & HIDDEN_VERSION;

    if (symbol->st_shndx == SHN_UNDEF || type == STT_TLS || type == STT_GNU_IFUNC ||
        is_hidden != wants_hidden || strcmp(object->names + symbol->st_name, name) != 0)
        return NULL;
    return (void *)ut_at_address(object->bias + symbol->st_value);
}

static void *find_by_gnu_hash(const struct ut_elf *object, const char *name, bool wants_hidden)
{
    const uint32_t *table = object->gnu_hash;
    uint32_t bucket_count = table[0], first_symbol = table[1], filter_words = table[2], hash = 5381;
    const uint32_t *buckets = table + 4 + 2 * (size_t)filter_words, *chain = buckets + bucket_count;

    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index != 0; index++) {
        uint32_t link = chain[index - first_symbol];
        void *found = (link ^ hash) <= 1 ? definition(object, index, name, wants_hidden) : NULL;

        if (found || link & 1)
            return found;
    }
    return NULL;
}

static void *find_by_hash(const struct ut_elf *object, const char *name, bool wants_hidden)
{
    uint32_t bucket_count = object->hash[0], hash = 0;
    const uint32_t *buckets = object->hash + 2, *chain = buckets + bucket_count;
    void *found = NULL;

    for (const char *letter = name; *letter; letter++) {
        hash = (hash << 4) + (unsigned char)*letter;
        hash = (hash ^ (hash & 0xf0000000) >> 24) & 0x0fffffff;
    }
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index != 0 && !found;
         index = chain[index])
        found = definition(object, index, name, wants_hidden);
    return found;
}

static void *find(const struct ut_elf *object, const char *name, bool wants_hidden)
{
    if (!object->dynamic)
        return NULL;
    if (object->gnu_hash)
        return find_by_gnu_hash(object, name, wants_hidden);
    return object->hash ? find_by_hash(object, name, wants_hidden) : NULL;
}

void *ut_elf_find(const struct ut_elf *object, const char *name)
{
    return find(object, name, false);
}

void *ut_elf_find_hidden(const struct ut_elf *object, const char *name)
{
    return find(object, name, true);
}

bool ut_elf_next_import(const struct ut_elf *object, struct ut_import *import)
{
    const size_t *counts = object->relocation_counts;

    for (size_t i = import->next; i < counts[0] + counts[1]; i++) {
        const ElfW(Rela) *relocation =
            i < counts[0] ? &object->relocations[0][i] : &object->relocations[1][i - counts[0]];
        const ElfW(Sym) *symbol = &object->symbols[ELF64_R_SYM(relocation->r_info)];

        if (symbol == object->symbols)
            continue;
        *import = (struct ut_import){
            .name = object->names + symbol->st_name,
            .symbol = symbol,
            .type = ELF64_R_TYPE(relocation->r_info),
            .slot = (void **)ut_at_address(object->bias + relocation->r_offset),
            .addend = relocation->r_addend,
            .next = i + 1,
        };
        return true;
    }
    return false;
}

static const ElfW(Phdr) *
    segment_around(const struct ut_elf *object, const void *address, uint32_t type)
{
    for (size_t i = 0; i < object->segment_count; i++) {
        const ElfW(Phdr) *segment = &object->segments[i];

        if (segment->p_type == type &&
            (uintptr_t)address - object->bias - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

/* The loader leaves the segment's last page writable, if that also holds other data. */
static bool was_protected(const struct ut_elf *object, void **slot, const char *page_end)
{
    const ElfW(Phdr) *segment = segment_around(object, slot, PT_GNU_RELRO);

    return segment && (uintptr_t)page_end <= object->bias + segment->p_vaddr + segment->p_memsz;
}

/* Another tool may have made the page writable, and count on that. So the kernel is asked, by an
 * atomic operation that changes nothing. */
static bool is_writable(void *address)
{
    static uint32_t nobody;

    return UT_SYSCALL(SYS_futex, &nobody, FUTEX_WAKE_OP_PRIVATE, 0, 0, address,
                      FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_LT, 0)) >= 0;
}

bool ut_elf_write(struct ut_elf *object, void **slot, void *value)
{
    size_t page_size = getauxval(AT_PAGESZ);
    char *page = (char *)slot - (uintptr_t)slot % page_size;
    const ElfW(Phdr) *segment = segment_around(object, slot, PT_LOAD);

    if (!segment || !(segment->p_flags & PF_W))
        return false;
    if (page != object->unprotected_page && was_protected(object, slot, page + page_size) &&
        !is_writable(slot)) {
        ut_elf_protect(object);
        if (UT_SYSCALL(SYS_mprotect, page, page_size, PROT_READ | PROT_WRITE) != 0)
            return false;
        object->unprotected_page = page;
    }
    __atomic_store_n(slot, value, __ATOMIC_RELEASE);
    return true;
}

void ut_elf_protect(struct ut_elf *object)
{
    if (object->unprotected_page)
        UT_SYSCALL(SYS_mprotect, object->unprotected_page, getauxval(AT_PAGESZ), PROT_READ);
    object->unprotected_page = NULL;
}
