#include "code/symbol_table.h"

#include "base/syscalls.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>

static bool fits(size_t file_size, uint64_t offset, uint64_t size)
{
    return offset <= file_size && size <= file_size - offset;
}

static bool table_has(const char *file, const ElfW(Shdr) * table, const ElfW(Shdr) * names,
                      const char *function)
{
    const ElfW(Sym) *symbols = (const void *)(file + table->sh_offset);
    size_t size = strlen(function) + 1;

    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
        if (symbols[i].st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC &&
            fits(names->sh_size, symbols[i].st_name, size) &&
            memcmp(file + names->sh_offset + symbols[i].st_name, function, size) == 0)
            return true;
    }
    return false;
}

static bool file_has(const char *file, size_t size, const char *function)
{
    const ElfW(Ehdr) *header = (const void *)file;

    if (size < sizeof *header || !fits(size, header->e_shoff, header->e_shnum * sizeof(ElfW(Shdr))))
        return false;

    const ElfW(Shdr) *sections = (const void *)(file + header->e_shoff);

    for (const ElfW(Shdr) *table = sections; table < sections + header->e_shnum; table++) {
        if (table->sh_type == SHT_SYMTAB && table->sh_link < header->e_shnum &&
            fits(size, table->sh_offset, table->sh_size) &&
            fits(size, sections[table->sh_link].sh_offset, sections[table->sh_link].sh_size))
            return table_has(file, table, &sections[table->sh_link], function);
    }
    return false;
}

bool ut_symbol_table_has(const char *function)
{
    int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    struct stat status = { 0 };

    if (fd < 0)
        return false;
    fstat(fd, &status);

    size_t size = (size_t)status.st_size;
    char *file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    bool has = file != MAP_FAILED && file_has(file, size, function);

    if (file != MAP_FAILED)
        munmap(file, size);
    close(fd);
    return has;
}
