#include "announcements.h"

#include "base/trie.h"

/* When a list is full, its older half is dropped. */
enum { MOST_UNPAIRED = 1024 };

struct unpaired {
    struct ut_message_facts message;
    struct ut_spool_node *node; /* of an announcement, which has the message's bytes */
    uint64_t record;            /* an announcement's position in the journal, plus 1; or 0 */
};

/* A thread's announcements, or its MPI messages, in one direction. */
struct list {
    size_t count;
    size_t first_recent; /* since this one, nothing of the other kind has stayed unpaired */
    struct unpaired items[MOST_UNPAIRED];
};

struct lists {
    struct ut_trie_entry entry; /* by the thread's address */
    struct list announced[2], carried[2];
};

atomic_bool ut_announcements_are_expected;

static struct ut_trie lists_by_thread;

static struct lists *lists_of(const struct ut_call *call)
{
    return ut_trie_obtain(&lists_by_thread, (uintptr_t)call->thread, sizeof(struct lists));
}

static bool is_member_at(uint32_t group, int64_t place, int64_t world_rank)
{
    const struct ut_definition *definition = ut_definition_of(group, UT_KIND_GROUP);
    struct ut_rank_run run;

    for (size_t at = 0; definition && at < definition->stored->size; at += sizeof run) {
        memcpy(&run, definition->stored->bytes + at, sizeof run);
        if (place < run.count)
            return run.first + place * run.stride == world_rank;
        place -= run.count;
    }
    return false;
}

/* Programs announce the rank that they give to MPI, or the peer's rank in the world. */
static bool have_same_peer(const struct ut_message_facts *one, const struct ut_message_facts *other)
{
    const struct ut_message_facts *carried = one->comm ? one : other;
    uint32_t announced = UT_HIGH((one->comm ? other : one)->envelope);
    uint32_t peer = UT_HIGH(carried->envelope);
    const struct ut_definition_key *key =
        &ut_definition_of(carried->comm, UT_KIND_COMM)->stored->key;

    return announced == peer || is_member_at(key->comm.group, peer, announced) ||
           is_member_at(key->comm.other_group, peer, announced);
}

/* A layer above MPI may have tags of its own, or add a header. So among the recent ones, either the
 * tag or the size is enough, if none has both. */
static struct unpaired *find_partner(struct list *list, const struct ut_message_facts *message)
{
    struct unpaired *similar = NULL;

    for (size_t i = list->count; i-- > 0;) {
        const struct ut_message_facts *other = &list->items[i].message;
        int alike = (UT_LOW(other->envelope) == UT_LOW(message->envelope)) +
                    (other->bytes == message->bytes);

        if (alike == 2 && have_same_peer(message, other))
            return &list->items[i];
        if (alike == 1 && !similar && i >= list->first_recent && have_same_peer(message, other))
            similar = &list->items[i];
    }
    return similar;
}

static void drop(struct list *list, size_t first, size_t count)
{
    list->count -= count;
    memmove(&list->items[first], &list->items[first + count],
            (list->count - first) * sizeof *list->items);
    if (list->first_recent > first)
        list->first_recent -= UT_MIN(count, list->first_recent - first);
}

static bool take_partner(struct list *list, const struct ut_message_facts *message,
                         struct unpaired *taken)
{
    struct unpaired *partner = find_partner(list, message);

    if (partner) {
        *taken = *partner;
        drop(list, (size_t)(partner - list->items), 1);
    } else {
        list->first_recent = list->count;
    }
    return partner;
}

static void append(struct list *list, struct unpaired item)
{
    if (list->count == MOST_UNPAIRED)
        drop(list, 0, MOST_UNPAIRED / 2);
    list->items[list->count++] = item;
}

bool ut_announcement_is_redundant(const struct ut_call *call, struct ut_message_facts message)
{
    struct lists *lists = lists_of(call);
    struct unpaired carried;

    return lists && take_partner(&lists->carried[message.is_sent], &message, &carried);
}

void ut_announcement_recorded(const struct ut_call *call, struct ut_message_facts message)
{
    struct lists *lists = lists_of(call);

    if (lists)
        append(&lists->announced[message.is_sent],
               (struct unpaired){ message, call->node, call->thread->retractable });
}

void ut_announcements_pair(struct ut_call *call, struct ut_message_facts message)
{
    struct lists *lists = ut_call_has_node(call) && message.comm ? lists_of(call) : NULL;
    struct unpaired announced;

    if (!lists)
        return;
    if (!take_partner(&lists->announced[message.is_sent], &message, &announced)) {
        append(&lists->carried[message.is_sent], (struct unpaired){ .message = message });
        return;
    }

    uint64_t *bytes =
        &announced.node->statistics.of[message.is_sent ? UT_BYTES_SENT : UT_BYTES_RECEIVED];

    *bytes -= UT_MIN(*bytes, announced.message.bytes); /* the profile may have been reset since */
    ut_call_retract_earlier(call, announced.record);
}
