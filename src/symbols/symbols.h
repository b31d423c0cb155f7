/* Opens the file of a loaded object, through the module, which is loaded on first need. */
#ifndef UT_SYMBOLS_H
#define UT_SYMBOLS_H

#include "base/bytes.h"
#include "model/records.h"
#include "symbols/module.h"

/* Valid while a binary is open. */
extern const struct ut_symbols_module *ut_symbols;

/* One thread at a time may have binaries open. */
void ut_symbols_lock(void);
bool ut_symbols_try_lock(void);
void ut_symbols_unlock(void);

/* Loads the module now. Doing so later would clear a message that dlerror() has for the program. */
void ut_symbols_load(void);

/* Gives NULL unless the file is the one that was loaded, and then adds a terminated text to
 * `warnings`. Close it with the module. */
struct ut_binary *ut_symbols_open(const struct ut_object *object, const char *path,
                                  struct ut_bytes *warnings);

/* Such as "libfoo.so+0x12ab". `path` is NULL for code outside all objects. */
enum { UT_ADDRESS_NAME_SIZE = 300 };
const char *ut_symbols_address_name(char name[UT_ADDRESS_NAME_SIZE], const char *path,
                                    uint64_t offset);

#endif
