#include "identities.h"

#include "base/lock.h"
#include "base/trie.h"

enum {
    /* MPICH allows no more communicators at once, which bounds how late a member can free one. */
    SERIES_LENGTH = 2048,
    FILE_SERIES_LENGTH = 16, /* nothing is paired by a file's handle */
    TAG_CLASSES = 4096,
};

_Static_assert(offsetof(struct ut_definition_key, window.repetition) ==
                       offsetof(struct ut_definition_key, comm.repetition) &&
                   offsetof(struct ut_definition_key, file_handle.number) ==
                       offsetof(struct ut_definition_key, comm.repetition),
               "all three kinds of key are used as a communicator's");

struct identity {
    struct ut_trie_entry entry; /* by the definition's id */
    struct ut_definition *definition;
    struct ut_spool_tally *tally;
    uint64_t objects; /* that have had it */
    bool is_taken;

    /* The rest is for the first identity of a series. */
    uint32_t next;   /* the place of the next object */
    uint64_t origin; /* of the newest object: which holder of the communicator's identity|tag */
};

static struct ut_trie identities;
static struct ut_lock taking; /* the lock of the definitions is taken under it */

static struct identity *identity_of(struct ut_definition_key key)
{
    struct ut_definition *definition = ut_define(key, "", 0);
    struct identity *identity =
        definition ? ut_trie_obtain(&identities, definition->id, sizeof *identity) : NULL;

    if (identity)
        identity->definition = definition;
    return identity;
}

/* A series starts again for each holder of a reused communicator's identity, and for each tag of a
 * class. Otherwise each of those identities and classes would in time get a whole series. */
static struct identity *find_free(struct ut_definition_key key, uint64_t origin)
{
    uint32_t length = key.kind == UT_KIND_FILE_HANDLE ? FILE_SERIES_LENGTH : SERIES_LENGTH;
    struct identity *first = identity_of(key), *identity;

    if (!first)
        return NULL;
    key.comm.repetition = first->origin == origin ? first->next : 0;
    first->next = (key.comm.repetition + 1) % length;
    first->origin = origin;
    while ((identity = identity_of(key)) && identity->is_taken)
        key.comm.repetition += length;
    return identity;
}

uint32_t ut_mpi_identity_take(struct ut_definition_key key, uint32_t comm, uint32_t tag)
{
    const struct identity *parent = ut_trie_find(&identities, comm);

    key.comm.tag = tag % TAG_CLASSES;
    ut_lock_take(&taking);

    struct identity *identity = find_free(key, UT_PAIR(parent ? parent->objects : 0, tag));

    if (identity) {
        identity->is_taken = true;
        if (++identity->objects == 2 && identity->definition->value)
            ut_definition_set_value(identity->definition, "");
        if (key.kind == UT_KIND_COMM && !identity->tally)
            identity->tally = ut_tally_add(identity->definition->id);
    }
    ut_lock_drop(&taking);
    return identity ? identity->definition->id : 0;
}

void ut_mpi_identity_release(uint32_t id)
{
    struct identity *identity = ut_trie_find(&identities, id);

    ut_lock_take(&taking);
    if (identity)
        identity->is_taken = false;
    ut_lock_drop(&taking);
}

void ut_mpi_identity_name(uint32_t id, const char *name)
{
    const struct identity *identity = ut_trie_find(&identities, id);

    if (identity && identity->objects == 1)
        ut_definition_set_value(identity->definition, name);
}

struct ut_spool_tally *ut_mpi_identity_tally(uint32_t id)
{
    const struct identity *identity = ut_trie_find(&identities, id);

    return identity ? identity->tally : NULL;
}
