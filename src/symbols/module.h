/* What the module that holds libbfd offers. It serves one thread at a time. */
#ifndef UT_SYMBOLS_MODULE_H
#define UT_SYMBOLS_MODULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The name changes with the layout of the struct, so that a module of another release is not used.
 */
#define UT_MODULE_FILE "libunitrace_bfd.so"
#define UT_MODULE_ENTRY unitrace_bfd_module_2

/* Texts are never NULL; what is unknown is empty or 0. */
struct ut_frame {
    const char *name, *symbol, *file;
    uint32_t line;
};

typedef void ut_frame_visitor(const struct ut_frame *frame, uint64_t offset, void *context);

struct ut_binary;

struct ut_symbols_module {
    /* Loads what else the module uses. Call it once, before the others. */
    void (*start)(void);

    /* NULL if the file cannot be read as an ELF file. */
    struct ut_binary *(*open)(const char *path);
    void (*close)(struct ut_binary *binary);
    const uint8_t *(*build_id)(const struct ut_binary *binary, size_t *size);

    /* Visits the function at an offset, after any that were inlined there, innermost first. */
    void (*describe)(struct ut_binary *binary, uint64_t offset, ut_frame_visitor *visit,
                     void *context);

    /* Visits the start of each function that has a symbol. Finding files takes much longer. */
    void (*list)(struct ut_binary *binary, bool with_files, ut_frame_visitor *visit, void *context);
};

#endif
