#include "results/unify/pairing.h"

#include "results/unify/hypercube.h"
#include "results/unify/local_pairs.h"
#include "results/unify/messages.h"
#include "spool/journal_index.h"
#include "spool/replay.h"
#include "spool/sequences.h"

/* Requests are counted as they end, but pair in the order in which they have started. So many
 * records beyond those to be dropped are sorted by their start. */
enum { MOST_REORDERED = 1024 };

/* Bounds a rank's memory if the program uses ever new tags. */
enum { MOST_SIDES = 4 * UT_MOST_SEQUENCES };

struct counts {
    uint64_t in_head;
    uint32_t before_tail;    /* it wraps around like a count in the spool */
    uint32_t early_starts;   /* records of the tail whose requests have started before it */
    bool drops_early_starts; /* since their place among the others cannot be shown */
};

/* A process's side of a sequence; or a thread's side, if it is of a team. Each key also has a side
 * for all its tags together, which counts in their place if any side could not tell them apart. */
struct side {
    uint64_t key;
    uint32_t tag;
    bool is_pooled;
    struct counts counts;
    uint64_t drops[UT_TRACE_PARTS], seen[UT_TRACE_PARTS];
};

/* A record near the gap. */
struct candidate {
    uint32_t side;
    struct ut_sequence_record record;
};

struct process {
    struct ut_unified *unified;
    struct ut_map side_of; /* ut_sequence_hash -> index */
    struct UT_VECTOR(struct side) sides;
    struct UT_VECTOR(struct candidate) candidates;
    struct ut_map *progress; /* by location: ut_sequence_hash -> that in the spool */
    bool failed;
};

/* What a side has on each side of the gap. It comes back with what all sides have. */
struct offer {
    uint64_t sequence; /* a hash that is the same for all sides */
    uint64_t in_head;
    uint32_t before_tail;
    uint32_t is_pooled;
    uint32_t rank, process;
    uint64_t side;
};

/* NULL if there is no room for it. */
static struct side *side_of(struct process *process, uint64_t key, uint32_t tag, uint32_t location)
{
    key |= UT_SEQUENCE_KIND(key) == UT_TEAMS ? location : 0;

    struct ut_map_slot *slot = ut_map_find(&process->side_of, ut_sequence_hash(key, tag));

    if (!slot && tag != UT_POOLED_TAGS && process->sides.count >= MOST_SIDES)
        return NULL;
    if (!slot && UT_PUSH(&process->sides, (struct side){ .key = key, tag }) &&
        (slot = ut_map_obtain(&process->side_of, ut_sequence_hash(key, tag))))
        slot->number = process->sides.count - 1;
    process->failed |= !slot;
    return slot ? &process->sides.items[slot->number] : NULL;
}

static void add_to_side(struct side *side, struct counts more)
{
    if (!side)
        return;
    side->counts.in_head += more.in_head;
    side->counts.before_tail += more.before_tail;
    side->counts.early_starts += more.early_starts;
    side->counts.drops_early_starts |= more.drops_early_starts;
}

static void add_counts(struct process *process, uint64_t key, uint32_t tag, uint32_t location,
                       struct counts more)
{
    struct side *own = tag == UT_POOLED_TAGS ? NULL : side_of(process, key, tag, location);

    add_to_side(own, more);

    struct side *pool = side_of(process, key, UT_POOLED_TAGS, location);

    add_to_side(pool, more);
    if (pool)
        pool->is_pooled |= !own;
}

/* The spool's counts include the flushed windows that remain, and those are counted as they come.
 */
static void uncount(struct process *process, uint64_t key, uint32_t tag, uint32_t location,
                    uint64_t position)
{
    const struct ut_map *of_location = &process->progress[location];
    const struct ut_map_slot *progress = ut_map_find(of_location, ut_sequence_hash(key, tag));

    progress =
        progress ? progress : ut_map_find(of_location, ut_sequence_hash(key, UT_POOLED_TAGS));
    if (progress && ut_progress_includes(progress->number, position))
        add_counts(process, key, tag, location, (struct counts){ .before_tail = UINT32_MAX });
}

/* A copy of a running process's state may have counts from after the position that it has. */
static void uncount_past_position(struct process *process, uint32_t location)
{
    const struct ut_spool_reader *spool = process->unified->spool;
    uint64_t position = spool->locations.items[location].position;
    bool is_ahead = false;

    UT_EACH_SLOT(progress, process->progress[location])
        is_ahead |= ut_progress_includes(progress->number, position + 1);

    struct ut_replay *replay = is_ahead ? malloc(sizeof *replay) : NULL;
    struct ut_event event;

    process->failed |= is_ahead && !replay;
    if (!replay)
        return;
    ut_replay_start_beyond(replay, spool, location);
    while (ut_replay_next(replay, &event)) {
        uint64_t key = ut_sequence_of(event.type, event.id, event.payload[0]);

        if (key && ut_replay_position(replay) > position)
            uncount(process, key, ut_sequence_tag(key, event.payload[0]), location,
                    ut_replay_position(replay));
    }
    free(replay);
}

static bool is_sound(const struct process *process, uint64_t key)
{
    enum ut_sequence_kind kind = UT_SEQUENCE_KIND(key);

    return (process->unified->number == 0 || kind == UT_TEAMS) &&
           ut_spool_defines(process->unified->spool, UT_SEQUENCE_DEFINITION(key),
                            kind == UT_TEAMS             ? UT_KIND_TEAM
                            : kind == UT_RMA_COLLECTIVES ? UT_KIND_RMA_WINDOW
                                                         : UT_KIND_COMM);
}

static void count_overwritten(struct process *process, uint32_t location)
{
    const struct ut_location_view *view = &process->unified->spool->locations.items[location];

    if (!ut_journal_tail(process->unified->spool, view))
        return;
    UT_FOR_EACH(stored, view->sequences) {
        uint64_t key = (*stored)->key, progress = (*stored)->progress;

        if (!is_sound(process, key))
            continue;

        struct ut_map_slot *slot =
            ut_map_obtain(&process->progress[location], ut_sequence_hash(key, (*stored)->tag));

        process->failed |= !slot;
        if (slot)
            slot->number = progress;
        add_counts(process, key, (*stored)->tag, location,
                   (struct counts){ .before_tail = progress % UT_COUNT_RANGE });
    }
    uncount_past_position(process, location);
}

static void count_record(const struct ut_sequence_record *record, void *context)
{
    struct process *process = context;
    const struct ut_spool_location *location =
        process->unified->spool->locations.items[record->location].live;

    if (record->position > (uint64_t)location->head_windows * UT_WINDOW_WORDS)
        uncount(process, record->key, record->tag, record->location, record->position);
    add_counts(
        process, record->key, record->tag, record->location,
        (struct counts){ .in_head = record->part == UT_HEAD,
                         .before_tail = record->part != UT_TAIL,
                         .early_starts = record->part == UT_TAIL && record->order == 0,
                         .drops_early_starts = record->part == UT_TAIL && record->is_overtaken });
}

static void count_records(struct process *process)
{
    size_t locations = process->unified->spool->locations.count;

    process->progress = calloc(locations + 1, sizeof *process->progress);
    process->failed = !process->progress;
    if (!process->progress)
        return;
    for (uint32_t i = 0; i < locations; i++)
        count_overwritten(process, i);
    process->failed |= !ut_local_pairs_settle(process->unified, count_record, process);
    for (uint32_t i = 0; i < locations; i++)
        ut_map_free(&process->progress[i]);
    free(process->progress);
}

/* All ranks share one definition for the communicators that have only the rank itself. */
static bool has_only_self(const struct ut_spool_reader *spool, uint32_t object)
{
    const struct ut_definition_key *key = &spool->definitions.items[object].key;

    if (key->kind == UT_KIND_RMA_WINDOW)
        key = &spool->definitions.items[key->window.comm].key;
    return key->kind == UT_KIND_COMM && spool->definitions.items[key->comm.group].size == 0;
}

static uint64_t shared_name(const struct ut_unified *unified, uint64_t key, uint32_t tag)
{
    enum ut_sequence_kind kind = UT_SEQUENCE_KIND(key);
    uint32_t object = UT_SEQUENCE_DEFINITION(key), rank = unified->spool->header->rank;
    uint32_t name[] = { kind == UT_RECEIVES ? UT_SENDS : kind,
                        UT_SEQUENCE_CLASS(key),
                        ut_unified_ordinal(unified, object),
                        0,
                        0,
                        tag };

    if (kind == UT_SENDS || kind == UT_RECEIVES) {
        name[3 + (kind == UT_RECEIVES)] = rank;
        name[3 + (kind == UT_SENDS)] =
            ut_world_rank_of(unified->spool, object, UT_SEQUENCE_PEER(key));
    } else if (has_only_self(unified->spool, object)) {
        name[3] = rank;
    }
    return ut_hash_word(ut_hash_bytes(0, name, sizeof name));
}

static uint32_t first_of_tail(const struct side *side)
{
    const struct counts *counts = &side->counts;

    return counts->before_tail + (counts->drops_early_starts ? counts->early_starts : 0);
}

static void put_offers(struct ut_bytes *offers, const struct process *process, uint32_t rank,
                       uint32_t index)
{
    for (uint32_t i = 0; i < process->sides.count; i++) {
        const struct side *side = &process->sides.items[i];

        if (is_sound(process, side->key))
            ut_bytes_put(offers,
                         &(struct offer){ shared_name(process->unified, side->key, side->tag),
                                          side->counts.in_head, first_of_tail(side),
                                          side->is_pooled, rank, index, i },
                         sizeof(struct offer));
    }
}

static uint64_t meeting_place(const void *offer)
{
    return ((const struct offer *)offer)->sequence;
}

static uint64_t origin(const void *offer)
{
    return ((const struct offer *)offer)->rank;
}

static int by_sequence(const void *one, const void *other)
{
    return UT_COMPARE(meeting_place(one), meeting_place(other));
}

static void find_common(struct offer *offers, size_t count)
{
    if (count > 0)
        qsort(offers, count, sizeof *offers, by_sequence);
    for (size_t first = 0, end = 0; first < count; first = end) {
        struct offer common = offers[first];

        for (; end < count && offers[end].sequence == common.sequence; end++) {
            common.in_head = UT_MIN(common.in_head, offers[end].in_head);
            common.is_pooled |= offers[end].is_pooled;
            if (ut_count_lead(offers[end].before_tail, common.before_tail) > 0)
                common.before_tail = offers[end].before_tail;
        }
        for (size_t i = first; i < end; i++) {
            offers[i].is_pooled = common.is_pooled;
            offers[i].in_head = common.in_head;
            offers[i].before_tail = common.before_tail;
        }
    }
}

/* Gives whether memory has sufficed. */
static bool agree_on_drops(struct process *processes, size_t count,
                           const struct ut_transport *transport)
{
    struct ut_bytes offers = { 0 };

    for (uint32_t i = 0; i < count; i++)
        put_offers(&offers, &processes[i], transport->rank, i);
    ut_hypercube_route(transport, &offers, sizeof(struct offer), meeting_place);
    find_common((struct offer *)(void *)offers.data, offers.size / sizeof(struct offer));
    ut_hypercube_route(transport, &offers, sizeof(struct offer), origin);
    for (size_t i = 0; count > 0 && i < offers.size / sizeof(struct offer); i++) {
        const struct offer *common = (const struct offer *)(void *)offers.data + i;
        struct side *side = &processes[common->process].sides.items[common->side];
        int32_t lead = ut_count_lead(common->before_tail, first_of_tail(side));

        side->is_pooled = common->is_pooled;
        side->drops[UT_HEAD] = side->counts.in_head - common->in_head;
        side->drops[UT_TAIL] = (uint64_t)UT_MAX(lead, 0);
    }

    bool is_whole = !offers.failed;

    ut_bytes_free(&offers);
    return is_whole;
}

static void collect_candidate(const struct ut_sequence_record *record, void *context)
{
    struct process *process = context;
    struct side *side = side_of(process, record->key, UT_POOLED_TAGS, record->location);

    if (side && !side->is_pooled)
        side = side_of(process, record->key, record->tag, record->location);
    if (!side || record->part == UT_GAP)
        return;
    if (record->part == UT_TAIL && record->order == 0 && side->counts.drops_early_starts)
        side->drops[UT_TAIL]++;

    uint64_t drops = side->drops[record->part], seen = side->seen[record->part]++;
    uint64_t from_gap = record->part == UT_HEAD ? side->counts.in_head - 1 - seen : seen;
    bool has_any =
        drops > 0 || (record->part == UT_TAIL &&
                      (UT_SEQUENCE_KIND(side->key) == UT_TEAMS || side->counts.early_starts));

    if (has_any && (from_gap < drops + MOST_REORDERED || record->order == 0))
        UT_PUSH(&process->candidates,
                (struct candidate){ (uint32_t)(side - process->sides.items), *record });
}

static int nearest_gap_first(const void *one, const void *other)
{
    const struct candidate *a = one, *b = other;
    int order = UT_COMPARE(UT_PAIR(a->side, a->record.part), UT_PAIR(b->side, b->record.part));
    int by_start = UT_COMPARE(a->record.order, b->record.order);

    by_start = by_start ? by_start : UT_COMPARE(a->record.request, b->record.request);
    return order ? order : a->record.part == UT_HEAD ? -by_start : by_start;
}

static void set_edit(struct process *process, const struct ut_sequence_record *record,
                     enum ut_edit edit)
{
    struct ut_cut *cut = &process->unified->cut;
    uint64_t key = record->request ? record->request : record->start;
    struct ut_map *edits =
        record->request ? &cut->requests[record->part] : &cut->positions.items[record->location];
    struct ut_map_slot *slot = key ? ut_map_obtain(edits, key) : NULL;

    process->failed |= key && !slot;
    if (slot)
        slot->number = edit;
}

static void drop_records(struct process *process)
{
    uint64_t from_gap = 0;

    process->failed |= !ut_local_pairs_settle(process->unified, collect_candidate, process) ||
                       process->candidates.failed;
    UT_VECTOR_SORT(&process->candidates, nearest_gap_first);
    UT_FOR_EACH(candidate, process->candidates) {
        const struct ut_sequence_record *record = &candidate->record;
        const struct side *side = &process->sides.items[candidate->side];
        bool follows = candidate > process->candidates.items &&
                       candidate[-1].side == candidate->side &&
                       candidate[-1].record.part == record->part;

        from_gap = follows ? from_gap + 1 : 0;
        if (from_gap < side->drops[record->part])
            set_edit(process, record, UT_DROP);
        else if (from_gap == side->drops[UT_TAIL] && record->part == UT_TAIL &&
                 UT_SEQUENCE_KIND(side->key) == UT_TEAMS)
            set_edit(process, record, UT_DROP_TASKS);
    }
}

bool ut_pair_across_gap(struct ut_unified_rank *rank, const struct ut_transport *transport)
{
    struct process *processes = calloc(rank->processes.count, sizeof *processes);
    size_t count = processes ? rank->processes.count : 0;

    for (size_t i = 0; i < count; i++) {
        processes[i].unified = &rank->processes.items[i];
        count_records(&processes[i]);
    }

    bool is_whole = agree_on_drops(processes, count, transport) && processes;

    for (size_t i = 0; i < count; i++) {
        if (!processes[i].failed)
            drop_records(&processes[i]);
        is_whole &= !processes[i].failed;
        ut_map_free(&processes[i].side_of);
        UT_VECTOR_FREE(&processes[i].sides);
        UT_VECTOR_FREE(&processes[i].candidates);
    }
    free(processes);
    return ut_tree_all(transport, is_whole);
}
