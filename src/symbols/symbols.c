#include "symbols/symbols.h"

#include "base/files.h"
#include "base/lock.h"
#include "base/modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define TEXT_OF_(name) #name
#define TEXT_OF(name) TEXT_OF_(name)

const struct ut_symbols_module *ut_symbols;

static struct ut_lock lock;
static char load_problem[512];

void ut_symbols_lock(void)
{
    ut_lock_take(&lock);
}

bool ut_symbols_try_lock(void)
{
    return ut_lock_try(&lock);
}

void ut_symbols_unlock(void)
{
    ut_lock_drop(&lock);
}

void ut_symbols_load(void)
{
    static char path[PATH_MAX];

    if (ut_symbols || load_problem[0])
        return;

    void *module = dlopen(ut_module_locate(path, UT_MODULE_FILE), RTLD_NOW | RTLD_LOCAL);

    ut_symbols = module ? dlsym(module, TEXT_OF(UT_MODULE_ENTRY)) : NULL;

    const char *problem = ut_symbols ? NULL : dlerror();

    if (ut_symbols)
        ut_symbols->start();
    if (problem)
        snprintf(load_problem, sizeof load_problem, "%s",
                 UT_BUILT_WITH_BFD ? problem : "it was built without libbfd");
}

static bool is_same_build(const struct ut_binary *binary, const struct ut_object *object,
                          const char *path)
{
    size_t size = 0;
    const uint8_t *build_id = ut_symbols->build_id(binary, &size);
    uint64_t stamp = ut_file_stamp(path);

    if (object->build_id_size == 0)
        return size == 0 && memcmp(object->build_id, &stamp, sizeof stamp) == 0;
    size = UT_MIN(size, sizeof object->build_id);
    return size == object->build_id_size && memcmp(build_id, object->build_id, size) == 0;
}

static struct ut_binary *open_if_same(const struct ut_object *object, const char *path)
{
    struct ut_binary *binary = ut_symbols->open(path);

    if (!binary || is_same_build(binary, object, path))
        return binary;
    ut_symbols->close(binary);
    return NULL;
}

struct ut_binary *ut_symbols_open(const struct ut_object *object, const char *path,
                                  struct ut_bytes *warnings)
{
    ut_symbols_load();
    errno = 0;

    struct ut_binary *binary = ut_symbols ? open_if_same(object, path) : NULL;

    if (ut_symbols && !binary && errno == ENOMEM)
        UT_BYTES_ADD_TEXT(warnings,
                          "there is too little memory to read %s, so its code is shown as offsets",
                          path);
    /* People rebuild while their job runs. The kernel still has the program that was started. */
    else if (ut_symbols && !binary && !(binary = open_if_same(object, "/proc/self/exe")))
        UT_BYTES_ADD_TEXT(warnings,
                          "%s has %s since it was loaded, so its code is shown as offsets", path,
                          access(path, R_OK) == 0 ? "changed" : "gone");
    else if (!ut_symbols)
        UT_BYTES_ADD_TEXT(
            warnings,
            "code is shown as offsets, since unitrace cannot load its module for names "
            "(%s)",
            load_problem);
    return binary;
}

const char *ut_symbols_address_name(char name[UT_ADDRESS_NAME_SIZE], const char *path,
                                    uint64_t offset)
{
    snprintf(name, UT_ADDRESS_NAME_SIZE, "%.255s+0x%" PRIx64, path ? basename(path) : "(unknown)",
             offset);
    return name;
}
