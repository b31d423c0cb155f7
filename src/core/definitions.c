#include "core/definitions.h"

#include "base/lock.h"
#include "base/memory.h"

#include "base/trie.h"

#include "core/meter.h"
#include "spool/writer.h"

enum { PAGE_ENTRIES = 1024, LAST_IDS_FOR_WARNINGS = 1024 };

struct bucket {
    struct ut_trie_entry entry;
    _Atomic(struct ut_definition *) newest;
};

/* The bytes come in two parts, so that a name and its file need not be joined to be found. */
struct wanted {
    struct ut_definition_key key;
    const char *first, *second;
    size_t first_size, second_size;
};

static struct ut_lock adding; /* the spool's lock is taken under it */
static struct ut_trie by_hash;
static struct ut_definition *pages[UT_MAX_DEFINITIONS / PAGE_ENTRIES];
static atomic_uint last_id, counts[UT_KINDS];

/* A program's ThreadSanitizer sees our calls of memcpy and the like, but not the atomics that order
 * them. Telling it of that order would hide the program's own races. */
__attribute__((weak, visibility("default"))) void AnnotateIgnoreWritesBegin(const char *, int);
__attribute__((weak, visibility("default"))) void AnnotateIgnoreWritesEnd(const char *, int);

struct writing {
    struct ut_own_work work;
    bool is_hidden;
};

/* A new thread is muted until the sanitizer has set it up. */
static void begin_writing(struct writing *writing)
{
    ut_own_work_begin(&writing->work);
    writing->is_hidden = AnnotateIgnoreWritesBegin && !(ut_muted & UT_MUTED_BIT);
    if (writing->is_hidden)
        AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    ut_lock_take(&adding);
}

static void end_writing(const struct writing *writing)
{
    ut_lock_drop(&adding);
    if (writing->is_hidden)
        AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
    ut_own_work_end(&writing->work);
}

static size_t joined_size(const struct wanted *wanted)
{
    return wanted->first_size + (wanted->second_size ? 1 + wanted->second_size : 0);
}

static bool matches(const struct ut_spool_definition *stored, const struct wanted *wanted)
{
    return stored->size == joined_size(wanted) &&
           memcmp(&stored->key, &wanted->key, sizeof wanted->key) == 0 &&
           memcmp(stored->bytes, wanted->first, wanted->first_size) == 0 &&
           (wanted->second_size == 0 || memcmp(stored->bytes + wanted->first_size + 1,
                                               wanted->second, wanted->second_size) == 0);
}

static struct ut_definition *find(const struct wanted *wanted, uint64_t hash)
{
    struct bucket *bucket = ut_trie_find(&by_hash, hash);
    struct ut_definition *definition = bucket ? atomic_load(&bucket->newest) : NULL;

    while (definition && !matches(definition->stored, wanted))
        definition = definition->same_hash;
    return definition;
}

static const struct ut_spool_definition *store(const struct wanted *wanted)
{
    struct ut_spool_definition *stored =
        ut_spool_reserve(UT_BLOCK_DEFINITION, sizeof *stored + joined_size(wanted) + 1);

    if (!stored)
        return NULL;
    stored->key = wanted->key;
    stored->size = (uint32_t)joined_size(wanted);
    memcpy(stored->bytes, wanted->first, wanted->first_size);
    if (wanted->second_size)
        memcpy(stored->bytes + wanted->first_size + 1, wanted->second, wanted->second_size);
    ut_spool_commit();
    return stored;
}

static struct ut_definition *add(const struct wanted *wanted, uint64_t hash)
{
    uint32_t id = last_id + 1;
    uint32_t spare = wanted->key.kind == UT_KIND_WARNING ? 0 : LAST_IDS_FOR_WARNINGS;

    if (id >= UT_MAX_DEFINITIONS - spare)
        return NULL;

    struct ut_definition **page = &pages[id / PAGE_ENTRIES];
    struct bucket *bucket = ut_trie_obtain(&by_hash, hash, sizeof *bucket);

    if (!*page)
        *page = ut_pages_alloc(PAGE_ENTRIES * sizeof **page);
    if (!*page || !bucket)
        return NULL;

    const struct ut_spool_definition *stored = store(wanted);

    if (!stored)
        return NULL;

    struct ut_definition *definition = &(*page)[id % PAGE_ENTRIES];

    definition->id = id;
    definition->stored = stored;
    definition->same_hash = bucket->newest;
    counts[wanted->key.kind]++;
    atomic_store(&last_id, id);
    atomic_store(&bucket->newest, definition);
    return definition;
}

static UT_NOINLINE struct ut_definition *find_or_add(const struct wanted *wanted, uint64_t hash)
{
    struct writing writing;

    begin_writing(&writing);

    struct ut_definition *definition = find(wanted, hash);

    if (!definition)
        definition = add(wanted, hash);
    end_writing(&writing);
    if (!definition)
        ut_spool_note_gap(UT_GAP_NO_MEMORY);
    return definition;
}

UT_INLINE uint64_t hash_of(const struct wanted *wanted)
{
    uint64_t hash = ut_hash_bytes(0, &wanted->key, sizeof wanted->key);

    hash = ut_hash_bytes(hash, wanted->first, wanted->first_size);
    return wanted->second_size ? ut_hash_bytes(hash, wanted->second, wanted->second_size) : hash;
}

static struct ut_definition *define(const struct wanted *wanted)
{
    uint64_t hash = hash_of(wanted);
    struct ut_definition *definition = find(wanted, hash);

    return UT_LIKELY(definition) ? definition : find_or_add(wanted, hash);
}

struct ut_definition *ut_define_within(uint32_t most, struct ut_definition_key key,
                                       const void *bytes, size_t size)
{
    struct wanted wanted = { key, bytes, .first_size = size };

    return counts[key.kind] < most ? define(&wanted) : find(&wanted, hash_of(&wanted));
}

struct ut_definition *ut_define(struct ut_definition_key key, const void *bytes, size_t size)
{
    return define(&(struct wanted){ .key = key, .first = bytes, .first_size = size });
}

struct ut_definition *ut_define_pair(struct ut_definition_key key, const char *first,
                                     size_t first_size, const char *second, size_t second_size)
{
    return define(&(struct wanted){ key, first, second, first_size, second_size });
}

struct ut_definition *ut_definition_of(uint32_t id, enum ut_kind kind)
{
    if (id == 0 || id > atomic_load(&last_id))
        return NULL;

    struct ut_definition *definition = &pages[id / PAGE_ENTRIES][id % PAGE_ENTRIES];

    return definition->stored->key.kind == kind ? definition : NULL;
}

static void store_value(struct ut_definition *definition, const void *bytes, size_t size)
{
    struct ut_spool_value *value = ut_spool_reserve(UT_BLOCK_VALUE, sizeof *value + size + 1);

    if (value) {
        value->id = definition->id;
        value->size = (uint32_t)size;
        memcpy(value->bytes, bytes, size);
        ut_spool_commit();
        definition->value = value;
    }
}

void ut_definition_set_bytes(struct ut_definition *definition, const void *bytes, size_t size)
{
    struct writing writing;

    begin_writing(&writing);

    const struct ut_spool_value *old = definition->value;

    if (!old || old->size != size || memcmp(old->bytes, bytes, size) != 0)
        store_value(definition, bytes, size);
    end_writing(&writing);
}

void ut_definitions_fork_child(void)
{
    ut_lock_drop(&adding);
}

/* The others tell of the parent alone, and the child holds no id of them. */
static bool is_inherited(uint32_t kind)
{
    return kind != UT_KIND_WARNING && kind != UT_KIND_METADATA && kind != UT_KIND_TEAM &&
           kind != UT_KIND_METER && kind != UT_KIND_GAUGE && kind != UT_KIND_FILE_HANDLE;
}

/* An empty string keeps the id of one that is not inherited. No search finds that. */
static bool inherit(struct ut_definition *definition)
{
    const struct ut_spool_definition *old = definition->stored;
    const struct ut_spool_value *value = definition->value;
    bool is_kept = is_inherited(old->key.kind);
    const struct ut_spool_definition *stored =
        store(is_kept ? &(struct wanted){ old->key, old->bytes, .first_size = old->size }
                      : &(struct wanted){ .key.kind = UT_KIND_STRING, .first = "" });

    if (!stored)
        return false;
    counts[old->key.kind] -= !is_kept;
    definition->stored = stored;
    definition->value = NULL;
    if (value && is_kept)
        store_value(definition, value->bytes, value->size);
    return true;
}

bool ut_definitions_inherit(void)
{
    struct writing writing;
    bool goes_on = true;

    begin_writing(&writing);
    for (uint32_t id = 1; goes_on && id <= last_id; id++)
        goes_on = inherit(&pages[id / PAGE_ENTRIES][id % PAGE_ENTRIES]);
    end_writing(&writing);
    return goes_on;
}
