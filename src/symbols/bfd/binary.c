/* The module: functions, files and lines through libbfd. libdw reads the lines if it can. */
#include "base/compiler.h"
#include "base/memory.h"
#include "base/text.h"
#include "symbols/bfd/debug_info.h"
#include "symbols/bfd/names.h"
#include "symbols/c_library.h"
#include "symbols/module.h"

#define PACKAGE "unitrace" /* bfd.h insists on being told */
#include <bfd.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Sections are read by their fields, since binutils 2.34 changed the accessors' arguments. */

struct function {
    uint64_t start, size;
    const asymbol *symbol;
};

struct ut_binary {
    bfd *file;
    bfd *source;                /* of symbols and lines: the file, or its separate debug file */
    struct function *functions; /* by start */
    size_t count;
    struct ut_debug_info *debug_info; /* or NULL */
    struct ut_source_places places;   /* of the last address */
    bool lacks_lines;
};

/* libbfd has no call for a symbol's size. Each ELF symbol starts like this (elf_symbol_type in its
 * elf-bfd.h), and nm reads the size from there too. */
struct elf_symbol {
    asymbol symbol;
    bfd_vma value, size;
};

static void keep_quiet(UT_UNUSED const char *format, UT_UNUSED va_list arguments)
{
}

static bfd *open_elf(const char *path)
{
    struct stat status;
    /* A spool may name any path, and opening a pipe would wait for ever. */
    bool is_regular = path && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    bfd *file = is_regular ? bfd_openr(path, NULL) : NULL;

    if (!file)
        return NULL;
    file->flags |= BFD_DECOMPRESS;
    if (bfd_check_format(file, bfd_object) && bfd_get_flavour(file) == bfd_target_elf_flavour)
        return file;
    bfd_close(file);
    return NULL;
}

/* libbfd checks the build id or the checksum of what it finds. */
static bfd *open_debug_file(bfd *file)
{
    static const char system_directory[] = "/usr/lib/debug";

    if (bfd_get_section_by_name(file, ".debug_info"))
        return NULL;

    char *path = bfd_follow_build_id_debuglink(file, system_directory);

    if (!path)
        path = bfd_follow_gnu_debuglink(file, system_directory);

    bfd *debug = open_elf(path);

    free(path);
    return debug;
}

static void add_function(struct ut_binary *binary, const asymbol *symbol)
{
    const struct elf_symbol *elf = (const struct elf_symbol *)symbol;
    /* Without -fPIE, the address of a library's function is that of a stub in the program. */
    bool is_stub = bfd_is_und_section(symbol->section);

    if (symbol->flags & (BSF_FUNCTION | BSF_GNU_INDIRECT_FUNCTION) && elf->value != 0 &&
        (is_stub || elf->value == bfd_asymbol_value(symbol)))
        binary->functions[binary->count++] =
            (struct function){ elf->value, UT_MAX(elf->size, 1), symbol };
}

/* Of the names of one address, a public one comes last. */
static int by_start(const void *one, const void *other)
{
    const struct function *a = one, *b = other;
    int order = UT_COMPARE(a->start, b->start);

    order = order ? order : UT_COMPARE(b->symbol->flags & BSF_LOCAL, a->symbol->flags & BSF_LOCAL);
    order = order ? order : UT_COMPARE(b->symbol->name[0] == '_', a->symbol->name[0] == '_');
    return order ? order : UT_COMPARE(a->symbol, b->symbol);
}

static void read_functions(struct ut_binary *binary)
{
    bfd *file = bfd_get_file_flags(binary->source) & HAS_SYMS ? binary->source : binary->file;
    long full_size = bfd_get_symtab_upper_bound(file);
    bool is_stripped = full_size <= (long)sizeof(void *);
    long size = is_stripped ? bfd_get_dynamic_symtab_upper_bound(binary->file) : full_size;
    asymbol **symbols = size > 0 ? malloc((size_t)size) : NULL;
    long count = !symbols      ? 0
                 : is_stripped ? bfd_canonicalize_dynamic_symtab(binary->file, symbols)
                               : bfd_canonicalize_symtab(file, symbols);

    binary->functions = count > 0 ? calloc((size_t)count, sizeof *binary->functions) : NULL;
    if (binary->functions) {
        for (long i = 0; i < count; i++)
            add_function(binary, symbols[i]);
        qsort(binary->functions, binary->count, sizeof *binary->functions, by_start);
    }
    free(symbols);
}

static void close_binary(struct ut_binary *binary)
{
    ut_debug_info_close(binary->debug_info);
    if (binary->source != binary->file)
        bfd_close(binary->source);
    bfd_close(binary->file);
    free(binary->functions);
    free(binary);
}

/* libbfd damages the heap if an allocation fails while it reads debug information. */
static bool has_memory_for(const bfd *source)
{
    enum { LEAST = 16 * 1024 * 1024, PER_DEBUG_BYTE = 8 };
    size_t needed = LEAST;

    for (const asection *section = source ? source->sections : NULL; section;
         section = section->next) {
        if (ut_starts_with(section->name, ".debug_"))
            needed += PER_DEBUG_BYTE * UT_MIN(section->size, UINT32_MAX);
    }
    return ut_pages_are_available(needed);
}

static struct ut_binary *open_binary(const char *path)
{
    static bool is_ready;

    if (!has_memory_for(NULL)) {
        errno = ENOMEM;
        return NULL;
    }
    if (!is_ready) {
        bfd_init();
        bfd_set_error_handler(keep_quiet);
        is_ready = true;
    }

    struct ut_binary *binary = calloc(1, sizeof *binary);

    if (!binary || !(binary->file = open_elf(path))) {
        free(binary);
        return NULL;
    }
    binary->source = open_debug_file(binary->file);
    if (!binary->source)
        binary->source = binary->file;
    read_functions(binary);
    /* Nearly every process has samples in the C library, whose lines take 18 MB to unpack. */
    if ((binary->lacks_lines = ut_is_file_of_c_library(basename(path))))
        return binary;
    if (has_memory_for(binary->source)) {
        binary->debug_info = ut_debug_info_open(bfd_get_filename(binary->source));
        return binary;
    }
    close_binary(binary);
    errno = ENOMEM;
    return NULL;
}

static const uint8_t *build_id_of(const struct ut_binary *binary, size_t *size)
{
    const struct bfd_build_id *build_id = binary->file->build_id;

    *size = build_id ? build_id->size : 0;
    return build_id ? build_id->data : NULL;
}

/* Not just the nearest symbol: in a stripped library that is often another function's. */
static const char *symbol_around(const struct ut_binary *binary, uint64_t offset)
{
    size_t low = 0, high = binary->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (binary->functions[middle].start <= offset)
            low = middle + 1;
        else
            high = middle;
    }

    const struct function *before = low > 0 ? &binary->functions[low - 1] : NULL;

    return before && offset - before->start < before->size ? before->symbol->name : NULL;
}

static bool find_place(bfd *source, uint64_t offset, struct ut_source_place *place)
{
    /* Given no table at all, libbfd cannot read compressed sections. */
    static asymbol *no_symbols[1];

    for (asection *section = source->sections; section; section = section->next) {
        uint64_t inside = offset - section->vma;

        if (section->flags & SEC_CODE && inside < section->size)
            return bfd_find_nearest_line(source, section, no_symbols, inside, &place->file,
                                         &place->function, &place->line);
    }
    return false;
}

static void find_with_libbfd(bfd *source, uint64_t offset, struct ut_source_places *places)
{
    struct ut_source_place place = { 0 };
    bool has_more = find_place(source, offset, &place);

    for (places->count = 0; has_more && places->count < UT_MOST_INLINED;) {
        memmove(places->at + 1, places->at, places->count++ * sizeof place);
        places->at[0] = place;
        has_more = place.function &&
                   bfd_find_inliner_info(source, &place.file, &place.function, &place.line);
    }
}

/* NULL if the file's own name will do. A directory may be relative too, and then libdw has put it
 * before some of the files already. */
static char *join_path(struct ut_source_place place)
{
    size_t length = place.directory ? strlen(place.directory) : 0;
    char *path;

    if (length == 0 || *place.file == '/' ||
        (strncmp(place.file, place.directory, length) == 0 && place.file[length] == '/'))
        return NULL;
    return asprintf(&path, "%s/%s", place.directory, place.file) < 0 ? NULL : path;
}

static void visit_place(struct ut_source_place place, const char *symbol, uint64_t offset,
                        ut_frame_visitor *visit, void *context)
{
    char *name = ut_readable_name(symbol, place.function, place.file);
    bool has_line = place.file && *place.file && place.line > 0;
    char *path = has_line ? join_path(place) : NULL;
    struct ut_frame frame = { name ? name : "", symbol ? symbol : "", "", 0 };

    if (has_line) {
        frame.file = path ? path : place.file;
        frame.line = place.line;
    }
    visit(&frame, offset, context);
    free(path);
    free(name);
}

static void walk(struct ut_binary *binary, uint64_t offset, bool with_inlined,
                 ut_frame_visitor *visit, void *context)
{
    struct ut_source_places *places = &binary->places;

    if (binary->lacks_lines)
        places->count = 0;
    else if (!binary->debug_info || !ut_debug_info_find(binary->debug_info, offset, places))
        find_with_libbfd(binary->source, offset, places);
    /* A filter may name an inlined function by the symbol that it would have had. */
    for (size_t i = places->count; with_inlined && i-- > 1;)
        visit_place(places->at[i], places->at[i].function, offset, visit, context);
    visit_place(places->count > 0 ? places->at[0] : (struct ut_source_place){ 0 },
                symbol_around(binary, offset), offset, visit, context);
}

static void describe(struct ut_binary *binary, uint64_t offset, ut_frame_visitor *visit,
                     void *context)
{
    walk(binary, offset, true, visit, context);
}

static void list(struct ut_binary *binary, bool with_files, ut_frame_visitor *visit, void *context)
{
    for (size_t i = 0; i < binary->count; i++) {
        const struct function *function = &binary->functions[i];

        if (i + 1 < binary->count && function[1].start == function->start)
            continue;
        if (with_files || ut_name_needs_debug(function->symbol->name))
            walk(binary, function->start, false, visit, context);
        else
            visit_place((struct ut_source_place){ 0 }, function->symbol->name, function->start,
                        visit, context);
    }
}

UT_EXPORT const struct ut_symbols_module UT_MODULE_ENTRY = { ut_debug_info_load, open_binary,
                                                             close_binary,       build_id_of,
                                                             describe,           list };
