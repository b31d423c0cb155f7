/* elfutils' libdw, in a namespace of its own where glibc can bear one. The program thus never gets
 * our libdw or libelf in place of its own, and we never call its libdwarf, whose functions have the
 * same names. */
#ifndef UT_LIBDW_H
#define UT_LIBDW_H

#include <elfutils/libdw.h>
#include <stdbool.h>

/* None of these uses the network: only libdwfl's functions ask debuginfod. */
/* clang-format off */
#define UT_LIBDW_FUNCTIONS(X)                                                                      \
    X(dwarf_attr) X(dwarf_attr_integrate) X(dwarf_begin) X(dwarf_child) X(dwarf_cu_getdwarf)       \
    X(dwarf_cu_info) X(dwarf_end) X(dwarf_filesrc) X(dwarf_formstring) X(dwarf_formudata)          \
    X(dwarf_get_units) X(dwarf_getalt) X(dwarf_getelf) X(dwarf_getsrc_die) X(dwarf_getsrcfiles)    \
    X(dwarf_getsrclines) X(dwarf_haspc) X(dwarf_lineno) X(dwarf_linesrc) X(dwarf_new_oom_handler)  \
    X(dwarf_ranges) X(dwarf_siblingof) X(dwarf_tag) X(elf_getdata) X(elf_getshdrstrndx)            \
    X(elf_nextscn) X(elf_strptr) X(gelf_getshdr)
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a name */
#define UT_LIBDW_POINTER(name) __typeof__(name) *name;

extern struct ut_libdw {
    UT_LIBDW_FUNCTIONS(UT_LIBDW_POINTER)
} ut_libdw;

/* Whether libdw is loaded. If so, the calling thread may now use it. */
bool ut_libdw_enter(void);

#endif
