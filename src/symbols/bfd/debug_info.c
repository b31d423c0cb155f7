#include "symbols/bfd/debug_info.h"

#include "base/vector.h"
#include "symbols/bfd/libdw.h"

#include <dwarf.h>
#include <fcntl.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEEPEST_ENTRY = 2 * UT_MOST_INLINED };

/* Addresses of a unit or a function. */
struct range {
    uint64_t start, end;
    Dwarf_Die entry;
    size_t unit; /* index, if this is a unit's range */
};

struct ranges UT_VECTOR(struct range);

struct unit {
    struct ranges functions; /* by start */
    bool is_read;
};

struct ut_debug_info {
    Dwarf *dwarf;
    struct UT_VECTOR(struct unit) units;
    struct ranges ranges;   /* of the units, by start */
    Elf_Data *line_section; /* NULL unless it has been given our copy of its bytes */
    void *original_lines;
    bool has_run_out;              /* of memory */
    Dwarf_Die path[DEEPEST_ENTRY]; /* of a walk; the caller's stack may be small */
};

/* libdw would end the process when its memory runs out. */
static jmp_buf out_of_memory;

static __attribute__((noreturn)) void give_up(void)
{
    longjmp(out_of_memory, 1);
}

static void catch_lack_of_memory(Dwarf *dwarf)
{
    if (dwarf)
        ut_libdw.dwarf_new_oom_handler(dwarf, give_up);
}

/* The linker moves the code that it has dropped to address 0 or 1. */
static void add_ranges(struct ranges *ranges, Dwarf_Die *entry, size_t unit)
{
    Dwarf_Addr base, start, end;

    for (ptrdiff_t at = 0; (at = ut_libdw.dwarf_ranges(entry, at, &base, &start, &end)) > 0;) {
        if (start > 1 && start < end)
            UT_PUSH(ranges, (struct range){ start, end, *entry, unit });
    }
}

/* Each unit that had a copy of an inline function claims the one that was kept: the first's. */
static int by_start(const void *one, const void *other)
{
    const struct range *a = one, *b = other;

    return a->start != b->start ? UT_COMPARE(a->start, b->start) : UT_COMPARE(a->unit, b->unit);
}

/* Also drops the ranges that lie inside an earlier one, which would hide the rest of it. */
static void sort_ranges(struct ranges *list)
{
    struct range *ranges = list->items;
    size_t count = list->count, kept = 0;

    UT_VECTOR_SORT(list, by_start);
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || ranges[i].end > ranges[kept - 1].end)
            ranges[kept++] = ranges[i];
    }
    list->count = kept;
}

static struct range *range_around(const struct ranges *list, uint64_t address)
{
    struct range *ranges = list->items;
    size_t low = 0, high = list->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (ranges[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < list->count && ranges[low].start <= address ? &ranges[low] : NULL;
}

/* Not from .debug_aranges, which Clang leaves out. */
static bool read_units(struct ut_debug_info *info)
{
    if (setjmp(out_of_memory))
        return false;

    Dwarf_Die entry;
    size_t count = 0;

    catch_lack_of_memory(info->dwarf);
    catch_lack_of_memory(ut_libdw.dwarf_getalt(info->dwarf));
    for (Dwarf_CU *unit = NULL;
         ut_libdw.dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &entry, NULL) == 0;)
        add_ranges(&info->ranges, &entry, count++);
    sort_ranges(&info->ranges);
    return info->ranges.count > 0 && !info->ranges.failed && UT_EXTEND(&info->units, count);
}

static Elf_Data *line_section_of(Dwarf *dwarf)
{
    Elf *elf = ut_libdw.dwarf_getelf(dwarf);
    GElf_Shdr header;
    size_t names;

    if (ut_libdw.elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = ut_libdw.elf_nextscn(elf, section));) {
        const char *name = ut_libdw.gelf_getshdr(section, &header)
                               ? ut_libdw.elf_strptr(elf, names, header.sh_name)
                               : NULL;

        if (name && (strcmp(name, ".debug_line") == 0 || strcmp(name, ".zdebug_line") == 0))
            return ut_libdw.elf_getdata(section, NULL);
    }
    return NULL;
}

/* The lines of a function that the linker has dropped start at address 0, and libdw would sort
 * those of a long one among the lines of real code. So it gets a copy in which they lie far above
 * that. */
static void move_dropped_lines(struct ut_debug_info *info)
{
    static const char set_to_zero[3 + sizeof(uint64_t)] = { 0, 1 + sizeof(uint64_t),
                                                            DW_LNE_set_address };
    const uint64_t far_above = UINT64_C(1) << 62;
    Elf_Data *section = line_section_of(info->dwarf);
    bool has_dropped = section && section->d_buf &&
                       memmem(section->d_buf, section->d_size, set_to_zero, sizeof set_to_zero);
    char *at = has_dropped ? malloc(section->d_size) : NULL;

    if (!at)
        return;
    info->line_section = section;
    info->original_lines = section->d_buf;
    section->d_buf = memcpy(at, section->d_buf, section->d_size);

    const char *end = at + section->d_size;

    while ((at = memmem(at, (size_t)(end - at), set_to_zero, sizeof set_to_zero))) {
        at += sizeof set_to_zero;
        memcpy(at - sizeof far_above, &far_above, sizeof far_above);
    }
}

struct ut_debug_info *ut_debug_info_open(const char *path)
{
    int fd = ut_libdw_enter() ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    struct ut_debug_info *info = fd >= 0 ? calloc(1, sizeof *info) : NULL;

    if (info)
        info->dwarf =
            ut_libdw.dwarf_begin(fd, DWARF_C_READ); /* it maps or reads all that it needs */
    if (fd >= 0)
        close(fd);
    if (info && info->dwarf && read_units(info)) {
        move_dropped_lines(info);
        return info;
    }
    ut_debug_info_close(info);
    return NULL;
}

void ut_debug_info_close(struct ut_debug_info *info)
{
    if (!info)
        return;
    ut_libdw_enter();
    for (size_t i = 0; i < info->units.count; i++)
        UT_VECTOR_FREE(&info->units.items[i].functions);
    UT_VECTOR_FREE(&info->units);
    UT_VECTOR_FREE(&info->ranges);
    if (info->line_section) {
        free(info->line_section->d_buf);
        info->line_section->d_buf = info->original_lines;
    }
    ut_libdw.dwarf_end(info->dwarf);
    free(info);
}

/* Moves from the entry at the end of a path to the next one, and gives the new length of the path.
 * That is 1 once all below its first entry has been seen. */
static size_t step(Dwarf_Die *path, size_t length, bool may_descend)
{
    if (may_descend && length < DEEPEST_ENTRY &&
        ut_libdw.dwarf_child(&path[length - 1], &path[length]) == 0)
        return length + 1;
    while (length > 1 && ut_libdw.dwarf_siblingof(&path[length - 1], &path[length - 1]) != 0)
        length--;
    return length;
}

/* Functions lie at any depth: in namespaces, modules, classes and other functions. */
static void read_functions(struct ut_debug_info *info, struct unit *unit, Dwarf_Die *entry)
{
    Dwarf_Die split = { 0 };

    ut_libdw.dwarf_cu_info(entry->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    if (split.cu)
        catch_lack_of_memory(ut_libdw.dwarf_cu_getdwarf(split.cu));
    info->path[0] = split.cu ? split : *entry;
    for (size_t length = 1; (length = step(info->path, length, true)) > 1;) {
        if (ut_libdw.dwarf_tag(&info->path[length - 1]) == DW_TAG_subprogram)
            add_ranges(&unit->functions, &info->path[length - 1], 0);
    }
    sort_ranges(&unit->functions);
    unit->is_read = true;
}

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;

    return ut_libdw.dwarf_formstring(ut_libdw.dwarf_attr_integrate(entry, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name, Dwarf_Word otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;

    return ut_libdw.dwarf_formudata(ut_libdw.dwarf_attr(entry, name, &attribute), &number) == 0
               ? number
               : otherwise;
}

static void add_function(struct ut_source_places *places, Dwarf_Die *entry)
{
    const char *name = text_of(entry, DW_AT_linkage_name);

    name = name ? name : text_of(entry, DW_AT_MIPS_linkage_name);
    places->at[places->count++] =
        (struct ut_source_place){ .function = name ? name : text_of(entry, DW_AT_name) };
}

/* Each inlined call gives its host a place, and adds a function that has none yet. */
static void add_inlined(struct ut_debug_info *info, const Dwarf_Die *function, Dwarf_Files *files,
                        uint64_t address, struct ut_source_places *places)
{
    bool may_descend = true;

    info->path[0] = *function;
    for (size_t length = 1;
         places->count < UT_MOST_INLINED && (length = step(info->path, length, may_descend)) > 1;) {
        Dwarf_Die *entry = &info->path[length - 1];
        Dwarf_Addr base, start, end;
        int tag = ut_libdw.dwarf_tag(entry);

        may_descend = tag == DW_TAG_lexical_block &&
                      (ut_libdw.dwarf_ranges(entry, 0, &base, &start, &end) == 0 ||
                       ut_libdw.dwarf_haspc(entry, address) > 0);
        if (tag != DW_TAG_inlined_subroutine || ut_libdw.dwarf_haspc(entry, address) <= 0)
            continue;

        struct ut_source_place *host = &places->at[places->count - 1];

        host->file =
            ut_libdw.dwarf_filesrc(files, number_of(entry, DW_AT_call_file, SIZE_MAX), NULL, NULL);
        host->line = (unsigned)number_of(entry, DW_AT_call_line, 0);
        add_function(places, entry);
        info->path[0] = *entry;
        length = 1;
        may_descend = true;
    }
}

static bool find_in_unit(struct ut_debug_info *info, struct range *range, uint64_t address,
                         struct ut_source_places *places)
{
    struct unit *unit = &info->units.items[range->unit];
    Dwarf_Files *files;
    Dwarf_Lines *lines;
    size_t count;

    /* With split DWARF too, the lines and their files are in the program itself. */
    if (ut_libdw.dwarf_getsrclines(&range->entry, &lines, &count) != 0 ||
        ut_libdw.dwarf_getsrcfiles(&range->entry, &files, NULL) != 0)
        return false;
    if (!unit->is_read)
        read_functions(info, unit, &range->entry);

    struct range *function = range_around(&unit->functions, address);
    Dwarf_Line *row = ut_libdw.dwarf_getsrc_die(&range->entry, address);
    int line = 0;

    if (function) {
        add_function(places, &function->entry);
        add_inlined(info, &function->entry, files, address, places);
    } else {
        places->at[places->count++] = (struct ut_source_place){ 0 };
    }
    if (row && ut_libdw.dwarf_lineno(row, &line) == 0) {
        places->at[places->count - 1].file = ut_libdw.dwarf_linesrc(row, NULL, NULL);
        places->at[places->count - 1].line = (unsigned)line;
    }
    for (size_t i = 0; i < places->count; i++)
        places->at[i].directory = text_of(&range->entry, DW_AT_comp_dir);
    return true;
}

bool ut_debug_info_find(struct ut_debug_info *info, uint64_t address,
                        struct ut_source_places *places)
{
    places->count = 0;
    if (setjmp(out_of_memory)) {
        info->has_run_out = true;
        places->count = 0;
    }

    struct range *range = info->has_run_out ? NULL : range_around(&info->ranges, address);

    return !range || (ut_libdw_enter() && find_in_unit(info, range, address, places));
}
