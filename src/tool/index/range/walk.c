#include "tool/index/range/walk.h"

enum { BUFFER_BYTES = 1 << 14 };

/* The values and notes about the time before a change of path may come up to the next one. */
enum { CHANGES_AFTER_RANGE = 2 };

static void push(struct ut_walk *walk, uint32_t path, uint64_t ns)
{
    struct ut_walk_frame frame = { path, UT_TRACE_PLAIN, .entered_ns = ns };

    if (walk->top) {
        uint32_t region = ut_index_paths_of(walk->index, walk->location)[path].region;

        frame.role = walk->index->trace.regions.items[region].role;
        frame.is_in_mpi = walk->top->is_in_mpi || frame.role >= UT_TRACE_MPI;
        frame.is_parallel = ut_trace_is_parallel(&walk->index->trace, region);
        frame.parallel_depth = walk->top->parallel_depth + frame.is_parallel;
        walk->top->has_children = true;
    }
    *(walk->top = UT_NEXT(&walk->frames)) = frame;
    if (walk->enter)
        walk->enter(walk);
}

static void pop(struct ut_walk *walk, uint64_t ns)
{
    if (walk->leave)
        walk->leave(walk, ns);
    walk->top = --walk->frames.count > 0 ? walk->top - 1 : NULL;
}

static void spend(struct ut_walk *walk, uint64_t from_ns, uint64_t to_ns)
{
    struct ut_interval *absence = &walk->absence;

    to_ns = UT_MIN(to_ns, walk->range.to_ns);
    for (from_ns = UT_MAX(from_ns, walk->range.from_ns); from_ns < to_ns;) {
        while (absence->to_ns <= from_ns)
            ut_interval_take(&walk->absences, absence);

        bool is_absent = absence->from_ns <= from_ns;
        uint64_t until = UT_MIN(to_ns, is_absent ? absence->to_ns : absence->from_ns);

        walk->spend(walk, (struct ut_time_range){ from_ns, until },
                    is_absent ? absence->about : UT_PRESENT);
        from_ns = until;
    }
}

/* Takes the last but one before the range, so that a reading of each running total comes first. */
static struct ut_bookmark open_at_bookmark(struct ut_walk *walk)
{
    struct {
        struct ut_bookmark bookmark;
        struct ut_ids paths;
    } kept[2] = { 0 }, *older = &kept[0];
    struct ut_column_reader column;

    ut_index_read_column(walk->index, walk->location, UT_BOOKMARKS_COLUMN, BUFFER_BYTES, &column);
    for (struct ut_bookmark next; ut_column_has(&column, sizeof next);
         older = &kept[older == kept]) {
        ut_column_take(&column, &next, sizeof next);
        if (next.timeline_ns >= walk->range.from_ns)
            break;
        older->bookmark = next;
        older->paths.count = 0;
        ut_column_take(&column, ut_must(UT_EXTEND(&older->paths, next.depth)),
                       next.depth * sizeof(uint32_t));
    }
    ut_column_reader_close(&column);
    UT_FOR_EACH(path, older->paths)
        push(walk, *path, 0);
    UT_VECTOR_FREE(&kept[0].paths);
    UT_VECTOR_FREE(&kept[1].paths);
    return older->bookmark;
}

static void take(struct ut_walk *walk, const struct ut_timeline_entry *entry)
{
    if (entry->type == UT_TIMELINE_ENTER) {
        push(walk, entry->id, entry->ns);
    } else if (entry->type >= UT_TIMELINE_VALUE) {
        if (walk->read)
            walk->read(walk, entry);
    } else if (walk->top) {
        pop(walk, entry->ns);
    } else {
        push(walk, walk->index->contents.locations.items[walk->location].root, entry->ns);
    }
}

void ut_walk_run(struct ut_walk *walk)
{
    struct ut_bookmark start = open_at_bookmark(walk);
    struct ut_timeline_entry entry = { .ns = start.timeline_ns };
    struct ut_column_reader timeline;
    unsigned changes_after = 0;

    ut_index_read_column(walk->index, walk->location, UT_TIMELINE_COLUMN, BUFFER_BYTES, &timeline);
    ut_index_read_column(walk->index, walk->location, UT_ABSENCES_COLUMN, BUFFER_BYTES,
                         &walk->absences);
    ut_column_reader_skip(&timeline, start.timeline_position);
    ut_column_reader_skip(&walk->absences, start.absences_position);
    walk->absence = (struct ut_interval){ .to_ns = start.absences_ns };
    for (uint64_t before_ns = entry.ns;
         changes_after < CHANGES_AFTER_RANGE && ut_timeline_take_any(&timeline, &entry);
         before_ns = entry.ns) {
        if (walk->top && entry.ns > walk->range.from_ns)
            spend(walk, before_ns, entry.ns);
        take(walk, &entry);
        changes_after += entry.ns >= walk->range.to_ns && entry.type < UT_TIMELINE_VALUE;
    }
    walk->end_ns = walk->top ? UINT64_MAX : entry.ns;
    while (walk->top)
        pop(walk, entry.ns);
    ut_column_reader_close(&timeline);
    ut_column_reader_close(&walk->absences);
    UT_VECTOR_FREE(&walk->frames);
}
