#include "tool/tracks/location.h"

#include "tool/index/progress.h"
#include "tool/index/store/changes.h"
#include "tool/index/store/intervals.h"
#include "tool/tracks/messages.h"
#include "tool/tracks/readings.h"

#include <math.h>

enum { BUFFER_BYTES = 1 << 16, PIECES_BETWEEN_NEWS = 1 << 20 };

/* The lists of intervals that lie over the calls. */
enum { WAITS, CRITICAL, ABSENCES, OVERLAYS };

struct overlay {
    struct ut_column_reader column;
    struct ut_interval interval; /* the current one, or the next */
};

struct walk {
    struct ut_track_maker *maker;
    uint32_t location;
    struct ut_location_tracks made;
    const uint32_t *paths; /* the profile's, by the location's */
    const struct ut_index_path *own_paths;
    struct ut_ids stack; /* the location's paths, from the root on */
    uint32_t root;       /* the profile's path for its time outside calls */
    uint32_t calls;      /* how many of those are not sampled frames */
    bool idles_outside_calls;
    struct overlay overlays[OVERLAYS];
    struct ut_time_piece piece; /* that has begun */
    struct ut_map readings;     /* metric + 1 -> its writer */
};

uint8_t *ut_time_kinds_find(const struct ut_profile *profile)
{
    uint8_t *kinds = UT_NEW(uint8_t, profile->paths.count);

    for (size_t i = 0; i < profile->paths.count; i++) {
        const struct ut_path *path = &profile->paths.items[i];

        kinds[i] =
            ut_activity_of(&profile->regions.items[path->region],
                           path->parent == UT_NO_PARENT ? UT_IN_PROGRAM : kinds[path->parent]);
    }
    for (size_t i = 0; i < profile->paths.count; i++)
        kinds[i] = ut_kind_of_activity(kinds[i]);
    return kinds;
}

/* Being off the core matters only to a thread that would otherwise get on with its work. */
static enum ut_time_kind kind_when_absent(enum ut_time_kind kind, enum ut_absence absence)
{
    if (absence == UT_ABSENT_UNRECORDED)
        return UT_KIND_UNRECORDED;
    if (absence == UT_ABSENT_STALLED)
        return UT_KIND_STALLED;
    if (absence == UT_ABSENT_ASLEEP)
        return kind == UT_KIND_COMPUTING ? UT_KIND_ASLEEP : kind;
    return kind == UT_KIND_IDLE || kind == UT_KIND_MPI_STARTUP ? kind : UT_KIND_NO_CORE;
}

/* Gives the overlay's interval at the piece's start, or NULL. Ends the piece where that changes. */
UT_INLINE const struct ut_interval *lay_over(struct overlay *overlay, struct ut_time_piece *piece)
{
    struct ut_interval *interval = &overlay->interval;

    while (UT_UNLIKELY(interval->to_ns <= piece->from_ns))
        ut_interval_take(&overlay->column, interval);

    bool covers = interval->from_ns <= piece->from_ns;

    piece->ns = UT_MIN(piece->ns, (covers ? interval->to_ns : interval->from_ns) - piece->from_ns);
    return covers ? interval : NULL;
}

static void show_progress(const struct walk *walk)
{
    const struct ut_pass *pass = walk->maker->pass;
    double part = (double)walk->piece.from_ns / (double)(ut_index_length_ns(pass->index) + 1);

    ut_progress_show((walk->location + part) / pass->location_count);
}

UT_INLINE void put_piece(struct walk *walk, uint64_t until)
{
    struct ut_time_piece *piece = &walk->piece;

    piece->ns = until - piece->from_ns;
    piece->path = walk->paths[UT_LAST(walk->stack)];
    piece->path = piece->path == walk->paths[*walk->stack.items] ? walk->root : piece->path;
    piece->kind = walk->idles_outside_calls && walk->calls == 0 ? UT_KIND_IDLE
                                                                : walk->maker->kinds[piece->path];
    piece->is_critical = lay_over(&walk->overlays[CRITICAL], piece);

    const struct ut_interval *wait = lay_over(&walk->overlays[WAITS], piece);
    const struct ut_interval *absence = wait ? NULL : lay_over(&walk->overlays[ABSENCES], piece);

    if (wait) {
        piece->kind =
            UT_WAIT_IS_OF_THREADS(wait->about) ? UT_KIND_THREAD_WAITING : UT_KIND_MPI_WAITING;
        piece->wait_state = UT_WAIT_STATE(wait->about);
        piece->awaited = UT_WAIT_AWAITED(wait->about);
    } else if (absence) {
        piece->kind = kind_when_absent(piece->kind, absence->about);
    }
    piece->is_critical &= piece->kind != UT_KIND_UNRECORDED;
    ut_time_piece_put(&walk->maker->calls, piece);
    piece->from_ns += piece->ns;
    piece->change = UT_STACK_STAYS;
    if (++walk->made.pieces % PIECES_BETWEEN_NEWS == 0)
        show_progress(walk);
}

UT_INLINE void put_pieces(struct walk *walk, uint64_t until)
{
    while (walk->piece.from_ns < until || walk->piece.change != UT_STACK_STAYS)
        put_piece(walk, until);
}

static bool is_in_call(const struct walk *walk)
{
    uint32_t region = walk->own_paths[UT_LAST(walk->stack)].region;

    return walk->maker->pass->index->trace.regions.items[region].role != UT_TRACE_SAMPLED;
}

static void put_reading(struct walk *walk, uint32_t metric, struct ut_timed_value reading)
{
    if (!isfinite(reading.value))
        return;

    struct ut_track_writer *writer = ut_map_object(&walk->readings, metric + 1, sizeof *writer);

    writer->type = &ut_readings_track;
    writer->blocks = &walk->maker->blocks;
    ut_reading_put(writer, reading);
}

static void walk_timeline(struct walk *walk, struct ut_column_reader *column)
{
    struct ut_time_range gap = walk->maker->pass->locations[walk->location].times.gap;
    struct ut_timeline_entry entry = { 0 };

    ut_timeline_take(column, &entry);
    walk->piece.from_ns = entry.ns;
    while (ut_timeline_take(column, &entry)) {
        if (entry.type == UT_TIMELINE_VALUE) {
            put_reading(walk, entry.id, (struct ut_timed_value){ entry.ns, entry.value });
            continue;
        }
        put_pieces(walk, entry.ns);
        if (entry.type == UT_TIMELINE_ENTER) {
            *UT_NEXT(&walk->stack) = entry.id;
            walk->calls += walk->idles_outside_calls && is_in_call(walk);
            walk->made.depth = UT_MAX(walk->made.depth, (uint32_t)walk->stack.count - 1);
            walk->piece.change =
                gap.to_ns > 0 && entry.ns == gap.to_ns ? UT_STACK_RESUMES : UT_STACK_GROWS;
        } else if (entry.type == UT_TIMELINE_LEAVE) {
            walk->calls -= walk->idles_outside_calls && is_in_call(walk);
            walk->stack.count--;
            walk->piece.change = UT_STACK_SHRINKS;
        }
    }
}

static struct ut_extent make_messages(struct ut_track_maker *maker, uint32_t location)
{
    struct ut_column_reader column;

    ut_drafts_read(maker->drafts, UT_DRAFT_OF_MESSAGES, location, &column);
    while (ut_column_has(&column, UT_MOST_RECORD_BYTES)) {
        struct ut_message_end end = { 0 };

        ut_message_end_decode(&column.at, &end);
        ut_message_end_put(&maker->messages, &end);
    }
    ut_column_reader_close(&column);
    return ut_track_finish(&maker->messages);
}

static void finish_readings(struct walk *walk)
{
    UT_EACH_SLOT(slot, walk->readings) {
        *UT_APPEND(&walk->maker->metrics) =
            (struct ut_metric_track){ (uint32_t)slot->key - 1, walk->location,
                                      ut_track_finish(slot->pointer) };
        ut_track_writer_free(slot->pointer);
    }
    ut_map_free_objects(&walk->readings);
}

struct ut_location_tracks ut_make_tracks(struct ut_track_maker *maker, uint32_t location)
{
    const struct ut_index *index = maker->pass->index;
    const struct ut_index_location *stored = &index->contents.locations.items[location];
    const struct ut_pass_location *own = &maker->pass->locations[location];
    struct ut_column_reader timeline;
    struct walk walk = { maker, location, .paths = maker->pass->paths + stored->first_path,
                         .own_paths = ut_index_paths_of(index, location),
                         .idles_outside_calls = stored->times.thread.is_worker ||
                                                !UT_IS_THREAD(stored->times.thread.kind) };

    if (!own->is_present)
        return walk.made;
    maker->calls.type = &ut_calls_track;
    maker->messages.type = &ut_messages_track;
    maker->calls.blocks = maker->messages.blocks = &maker->blocks;
    *UT_APPEND(&walk.stack) = stored->root;
    walk.root = stored->times.thread.is_worker && maker->threads_root != UT_NONE
                    ? maker->threads_root
                    : walk.paths[stored->root];
    ut_drafts_read(maker->drafts, UT_DRAFT_OF_WAITS, location, &walk.overlays[WAITS].column);
    ut_drafts_read(maker->drafts, UT_DRAFT_OF_CRITICAL, location, &walk.overlays[CRITICAL].column);
    ut_index_read_column(index, location, UT_ABSENCES_COLUMN, BUFFER_BYTES,
                         &walk.overlays[ABSENCES].column);
    ut_index_read_column(index, location, UT_TIMELINE_COLUMN, BUFFER_BYTES, &timeline);
    walk_timeline(&walk, &timeline);
    ut_column_reader_close(&timeline);
    for (int i = 0; i < OVERLAYS; i++)
        ut_column_reader_close(&walk.overlays[i].column);
    UT_VECTOR_FREE(&walk.stack);
    finish_readings(&walk);
    show_progress(&walk);
    walk.made.calls = ut_track_finish(&maker->calls);
    walk.made.messages = make_messages(maker, location);
    walk.made.is_idle = !own->is_counted;
    return walk.made;
}

void ut_track_maker_close(struct ut_track_maker *maker)
{
    ut_block_writer_close(&maker->blocks);
    ut_track_writer_free(&maker->calls);
    ut_track_writer_free(&maker->messages);
    UT_VECTOR_FREE(&maker->metrics);
}
