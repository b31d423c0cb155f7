/* The dynamic symbols of a loaded object: what it defines, and the slots in which the dynamic
 * linker puts what it takes from others. Nothing here calls the dynamic linker. */
#ifndef UT_ELF_H
#define UT_ELF_H

#include <link.h>
#include <stdbool.h>

struct ut_elf {
    const char *path; /* empty for the executable */
    const char *soname;
    uintptr_t bias, start, end;
    const ElfW(Phdr) * segments;
    size_t segment_count;
    const ElfW(Dyn) * dynamic; /* NULL if it has no symbols */
    const ElfW(Sym) * symbols;
    const char *names;
    const uint32_t *gnu_hash, *hash;
    const ElfW(Versym) * versions;
    const ElfW(Rela) * relocations[2];
    size_t relocation_counts[2];
    void *unprotected_page; /* see ut_elf_write */
};

struct ut_import {
    const char *name;
    const ElfW(Sym) * symbol;
    unsigned type; /* of the relocation; base/arch/jumps.h names some */
    void **slot;
    intptr_t addend;
    size_t next;
};

struct ut_elf ut_elf_read(const struct dl_phdr_info *info);

static inline bool ut_elf_has(const struct ut_elf *object, const void *address)
{
    return object->start <= (uintptr_t)address && (uintptr_t)address < object->end;
}

static inline bool ut_elf_is_executable(const struct ut_elf *object)
{
    return object->path[0] == '\0';
}

/* The address of a function or variable that the object itself defines, or NULL. The first finds
 * what a linker would, and the second only a version that is hidden from linkers. */
void *ut_elf_find(const struct ut_elf *object, const char *name);
void *ut_elf_find_hidden(const struct ut_elf *object, const char *name);

/* Steps to the next relocation that names a symbol. The import starts zeroed. An object also
 * imports its own exports, since another's may take their place. */
bool ut_elf_next_import(const struct ut_elf *object, struct ut_import *import);

#define UT_EACH_IMPORT(import, object)                                                             \
    for (struct ut_import import = { 0 }; ut_elf_next_import(object, &(import));)

/* Changes a slot, even one that the dynamic linker has made read-only. False if that is refused.
 * Call the second after the last change. */
bool ut_elf_write(struct ut_elf *object, void **slot, void *value);
void ut_elf_protect(struct ut_elf *object);

#endif
