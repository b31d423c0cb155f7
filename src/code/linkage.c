#include "code/linkage.h"

#include "base/text.h"
#include "code/elf.h"
#include "code/objects.h"

#include <dlfcn.h>
#include <link.h>

#include <string.h>

static const struct link_map *object_of(const void *address, const ElfW(Sym) * *symbol)
{
    struct link_map *object = NULL;
    Dl_info info;

    if (symbol)
        dladdr1(address, &info, (void **)symbol, RTLD_DL_SYMENT);
    dladdr1(address, &info, (void **)&object, RTLD_DL_LINKMAP);
    return object;
}

static const struct link_map *our_object(void)
{
    return object_of(&ut_objects_epoch, NULL);
}

/* The executable is the one object without a name. */
bool ut_linkage_is_static(void)
{
    return !our_object() || our_object()->l_name[0] == '\0';
}

/* The executable comes first, and ends the walk. */
static int needs_us(struct dl_phdr_info *info, UT_UNUSED size_t size, void *is_needed)
{
    struct ut_elf object = ut_elf_read(info);

    for (const ElfW(Dyn) *entry = object.dynamic; entry && entry->d_tag != DT_NULL; entry++)
        *(bool *)is_needed |= entry->d_tag == DT_NEEDED &&
                              ut_starts_with(object.names + entry->d_un.d_val, "libunitrace.so");
    return 1;
}

bool ut_linkage_is_relinked(void)
{
    bool is_needed = false;

    dl_iterate_phdr(needs_us, &is_needed);
    return is_needed;
}

bool ut_linkage_is_in_other_namespace(void *library)
{
    Lmid_t namespace = LM_ID_BASE;

    return dlinfo(library, RTLD_DI_LMID, &namespace) == 0 && namespace != LM_ID_BASE;
}

/* A failed look-up must not show in the program's next dlerror(). */
void *ut_linkage_find_in(void *library, const char *symbol, const char *version)
{
    void *address = version ? dlvsym(library, symbol, version) : dlsym(library, symbol);

    if (!address)
        dlerror();
    return address;
}

bool ut_linkage_is_same_object(const char *symbol, const char *other)
{
    return object_of(ut_linkage_find(symbol), NULL) == object_of(ut_linkage_find(other), NULL);
}

bool ut_linkage_comes_from_libc(const char *symbol)
{
    return ut_linkage_is_same_object(symbol, "gnu_get_libc_version");
}

const char *ut_linkage_rival(const char *symbol, const char *version)
{
    const void *address = ut_linkage_find_in(RTLD_DEFAULT, symbol, version);
    const ElfW(Sym) *entry = NULL;
    const struct link_map *object = address ? object_of(address, NULL) : NULL;

    if (!object || object == our_object())
        return NULL;
    /* An executable that takes a function's address has an undefined entry that stands for it. */
    object_of(address, &entry);
    if (entry && entry->st_shndx == SHN_UNDEF)
        return NULL;
    return object->l_name[0] ? basename(object->l_name) : "the program itself";
}

static void reopen(const char *path, int flags)
{
    if (path[0] && !dlopen(path, RTLD_LAZY | RTLD_NOLOAD | flags))
        dlerror();
}

/* In a namespace from dlmopen, RTLD_GLOBAL crashes glibc. */
void ut_linkage_make_global(const void *address)
{
    const struct link_map *object = object_of(address, NULL);

    if (object && !ut_linkage_is_in_other_namespace((void *)object))
        reopen(object->l_name, RTLD_GLOBAL);
}

void ut_linkage_pin(const char *path)
{
    reopen(path, RTLD_NODELETE);
}

void ut_linkage_pin_around(const void *address)
{
    const struct link_map *object = object_of(address, NULL);

    if (object)
        ut_linkage_pin(object->l_name);
}
