#include "code/objects.h"

#include "base/compiler.h"
#include "base/files.h"
#include "base/guest.h"
#include "base/mappings.h"
#include "base/memory.h"
#include "code/loader_lock.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>

/* One that was there when recording began. */
struct first_object {
    struct ut_loaded loaded;
    atomic_bool is_gone;
    struct first_object *next;
};

atomic_uint ut_objects_epoch = 1;

static struct first_object *first_objects;
static ut_object_definer *define;

static int visit_objects(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context)
{
    ut_loader_use_begin();

    int result = dl_iterate_phdr(visit, context);

    ut_loader_use_end();
    return result;
}

/* Copies the start of the object's note with this owner and type, and gives its size; or -1. */
static long find_note(const struct dl_phdr_info *info, const char *owner, uint32_t type,
                      void *content, size_t room)
{
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t notes = info->dlpi_addr + segment->p_vaddr;
        size_t end = segment->p_type == PT_NOTE ? segment->p_memsz : 0;
        size_t step = segment->p_align == 8 ? 8 : 4;
        struct {
            ElfW(Nhdr) head;
            char owner[16];
        } note;

        for (size_t offset = 0;
             offset + sizeof note.head <= end &&
             ut_memory_copy(&note, notes + offset, UT_MIN(sizeof note, end - offset));) {
            size_t start = offset + UT_ROUND_UP(sizeof note.head + note.head.n_namesz, step);
            size_t size = UT_MIN(note.head.n_descsz, room);

            offset = start + UT_ROUND_UP(note.head.n_descsz, step);
            if (offset <= end && note.head.n_type == type &&
                note.head.n_namesz == strlen(owner) + 1 &&
                memcmp(note.owner, owner, note.head.n_namesz) == 0)
                return ut_memory_copy(content, notes + start, size) ? (long)size : -1;
        }
    }
    return -1;
}

/* The kernel leaves a gap before the loader's data. It is 2 MB wide on RHEL 8, and libraries get
 * mapped into it, so the loader's range ends with its code. */
struct ut_object ut_object_range(const struct dl_phdr_info *info)
{
    struct ut_object object = { .load_bias = info->dlpi_addr, .start = UINT64_MAX };
    bool is_loader = info->dlpi_addr != 0 && info->dlpi_addr == getauxval(AT_BASE);

    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uint64_t start = info->dlpi_addr + segment->p_vaddr;

        if (segment->p_type == PT_LOAD && !(is_loader && segment->p_flags & PF_W)) {
            object.start = UT_MIN(object.start, start);
            object.end = UT_MAX(object.end, start + segment->p_memsz);
        }
    }
    return object;
}

/* The loader keeps a relative name as it was given, but the program may have moved since. */
static void find_path(const struct dl_phdr_info *info, uint64_t start, char path[PATH_MAX])
{
    bool is_relative = info->dlpi_name[0] != '/' && start != getauxval(AT_SYSINFO_EHDR);

    if (!is_relative || !ut_mappings_find_file(start, path))
        strncpy(path, info->dlpi_name, PATH_MAX - 1);
}

static const void *frame_table_of(const struct dl_phdr_info *info)
{
    for (int i = 0; i < info->dlpi_phnum; i++) {
        if (info->dlpi_phdr[i].p_type == PT_GNU_EH_FRAME)
            return ut_at_address(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);
    }
    return NULL;
}

static struct ut_loaded place_of(const struct dl_phdr_info *info)
{
    struct ut_object object = ut_object_range(info);

    return (struct ut_loaded){ 0, object.load_bias, object.start, object.end,
                               frame_table_of(info) };
}

struct ut_loaded ut_object_record(const struct dl_phdr_info *info)
{
    /* Not on the stack, which may be a thread's small one. */
    struct {
        struct ut_object object;
        char path[PATH_MAX];
    } *record = ut_pages_alloc(sizeof *record);
    struct ut_object object = ut_object_range(info);
    struct ut_loaded loaded = place_of(info);
    long id_size = find_note(info, "GNU", NT_GNU_BUILD_ID, object.build_id, sizeof object.build_id);

    if (!record)
        return loaded;
    find_path(info, object.start, record->path);
    object.build_id_size = (uint32_t)UT_MAX(id_size, 0);
    if (id_size < 0)
        memcpy(object.build_id, &(uint64_t){ ut_file_stamp(record->path) }, sizeof(uint64_t));
    /* Without its place, so that a library that is loaded again and again is defined once. */
    object.load_bias = object.start = object.end = 0;
    record->object = object;
    loaded.id = define(record, sizeof object + strlen(record->path));
    ut_pages_free(record, sizeof *record);
    return loaded;
}

static int record_first(struct dl_phdr_info *info, size_t size, void *unused)
{
    struct first_object *object = ut_arena_alloc(sizeof *object);

    (void)size;
    (void)unused;
    if (object) {
        object->loaded = ut_object_record(info);
        object->next = first_objects;
        first_objects = object;
    }
    return 0;
}

static const struct first_object *first_around(uintptr_t address)
{
    const struct first_object *object = first_objects;

    while (object && !(ut_loaded_has(&object->loaded, address) && !object->is_gone))
        object = object->next;
    return object;
}

/* The address of a sample may be in an object that another thread is unloading, so all is copied.
 */
struct later_object {
    union {
        ElfW(Ehdr) header;
        char first_page[UT_SMALLEST_PAGE];
    };
    char name[PATH_MAX];
};

/* Takes the program headers from the ELF header with which an object's first segment begins. */
static bool take_headers(struct dl_phdr_info *info, struct later_object *copy, uintptr_t start)
{
    const ElfW(Ehdr) *header = &copy->header;

    if (!ut_memory_copy(copy->first_page, start, sizeof copy->first_page) ||
        memcmp(header, ELFMAG, SELFMAG) != 0 || header->e_phoff > sizeof copy->first_page ||
        header->e_phoff + header->e_phnum * sizeof *info->dlpi_phdr > sizeof copy->first_page)
        return false;
    info->dlpi_phdr = (const void *)(copy->first_page + header->e_phoff);
    info->dlpi_phnum = header->e_phnum;
    info->dlpi_name = copy->name;
    return true;
}

/* Not by dl_iterate_phdr: dlclose holds its lock while it calls free and munmap, and so may be
 * waiting for the lock under which this event has come. */
static bool describe_later_object(uintptr_t address, struct dl_phdr_info *info,
                                  struct later_object *copy)
{
#ifdef DLFO_EH_SEGMENT_TYPE
    struct dl_find_object found;
    struct link_map map;

    if (_dl_find_object((void *)ut_at_address(address), &found) != 0 ||
        !ut_memory_copy(&map, (uintptr_t)found.dlfo_link_map, sizeof map))
        return false;

    /* The name may end anywhere on its page, or on the next one. */
    uintptr_t name = (uintptr_t)map.l_name;
    size_t on_page = UT_MIN(UT_SMALLEST_PAGE - name % UT_SMALLEST_PAGE, sizeof copy->name - 1);

    if (ut_memory_copy(copy->name, name, on_page) && strlen(copy->name) == on_page)
        ut_memory_copy(copy->name, name, sizeof copy->name - 1);
    info->dlpi_addr = map.l_addr;
    return take_headers(info, copy, (uintptr_t)found.dlfo_map_start);
#else
    uintptr_t start = ut_mappings_find_file(address, NULL);

    if (!take_headers(info, copy, start))
        return false;
    info->dlpi_addr = start - ut_object_range(info).start;
    return true;
#endif
}

static struct ut_loaded find(uintptr_t address,
                             struct ut_loaded (*take)(const struct dl_phdr_info *info))
{
    const struct first_object *first = first_around(address);
    struct ut_loaded loaded = { .start = address, .end = address };
    struct dl_phdr_info info = { 0 };
    struct ut_guest guest;

    if (first)
        return first->loaded;
    ut_guest_begin(&guest);

    struct later_object *copy = ut_pages_alloc(sizeof *copy);

    if (copy && describe_later_object(address, &info, copy))
        loaded = take(&info);
    ut_pages_free(copy, sizeof *copy);
    ut_guest_end(&guest);
    return loaded;
}

struct ut_loaded ut_objects_find(uintptr_t address)
{
    return find(address, ut_object_record);
}

struct ut_loaded ut_objects_peek(uintptr_t address)
{
    return find(address, place_of);
}

/* The range starts as the address alone. */
static int widen_to_object(struct dl_phdr_info *info, size_t size, void *context)
{
    struct ut_object *range = context, object = ut_object_range(info);
    bool is_around = object.start <= range->start && range->start < object.end;

    (void)size;
    if (is_around)
        *range = object;
    return is_around;
}

struct ut_object ut_objects_around(const void *address)
{
    struct ut_object range = { .start = (uintptr_t)address, .end = (uintptr_t)address };

    visit_objects(widen_to_object, &range);
    return range;
}

void ut_objects_record(ut_object_definer *definer)
{
    define = definer;
    visit_objects(record_first, NULL);
}

static int has_range(struct dl_phdr_info *info, size_t size, void *context)
{
    const struct ut_loaded *loaded = context;

    (void)size;
    return info->dlpi_addr == loaded->bias && ut_object_range(info).end == loaded->end;
}

void ut_objects_check_unloaded(void)
{
    for (struct first_object *object = first_objects; object; object = object->next) {
        if (!object->is_gone && !visit_objects(has_range, &object->loaded))
            object->is_gone = true;
    }
}

void ut_objects_forget_libraries(uintptr_t destructor)
{
    const struct first_object *executable = first_around(getauxval(AT_PHDR));

    if (executable && ut_loaded_has(&executable->loaded, destructor))
        return;
    for (struct first_object *object = first_objects; object; object = object->next)
        object->is_gone = object != executable;
    ut_objects_epoch++;
}

static int has_static_copy(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    return find_note(info, UT_STATIC_NOTE_OWNER, UT_STATIC_NOTE_TYPE, NULL, 0) >= 0 ? 1 : -1;
}

bool ut_objects_have_static_copy(void)
{
    return visit_objects(has_static_copy, NULL) > 0;
}
