/* What the timeline needs so that any range of it can be added up: notes of bytes, and bookmarks.
 */
#include "tool/index/scan/scan.h"

/* A bookmark takes less than one part in this many of the timeline, however deep the stack is. */
enum { BYTES_BETWEEN_BOOKMARKS = 8192, TIMELINE_PER_BOOKMARK = 16 };

static void put_paths(const struct ut_scan *scan, const struct ut_open_frame *frame,
                      struct ut_ids *paths)
{
    size_t first = paths->count;

    for (uint32_t path = frame->inner_path; path != frame->path;
         path = scan->found->paths.items[path].parent)
        *UT_APPEND(paths) = path;
    *UT_APPEND(paths) = frame->path;
    for (size_t low = first, high = paths->count - 1; low < high; low++, high--) {
        uint32_t path = paths->items[low];

        paths->items[low] = paths->items[high];
        paths->items[high] = path;
    }
}

void ut_scan_bookmark(const struct ut_scan *scan, struct ut_scan_location *location)
{
    struct ut_column_writer *absences = &location->absences.column;
    struct ut_ids paths = { 0 };

    UT_FOR_EACH(frame, location->frames)
        put_paths(scan, frame, &paths);

    size_t size = paths.count * UT_ITEM_SIZE(paths);
    struct ut_bookmark bookmark = { ut_column_position(&location->timeline, location->timeline.at),
                                    location->timeline_ns,
                                    ut_column_position(absences, absences->at),
                                    location->absences.end_ns, paths.count };

    ut_column_put(&location->bookmarks, &bookmark, sizeof bookmark);
    ut_column_put(&location->bookmarks, paths.items, size);
    location->next_bookmark =
        bookmark.timeline_position + BYTES_BETWEEN_BOOKMARKS + TIMELINE_PER_BOOKMARK * size;
    UT_VECTOR_FREE(&paths);
}

/* Operations on files differ from collectives by their handle. */
static uint64_t key_of(const struct ut_trace_event *event)
{
    return ut_key_of(event->request,
                     event->type >= UT_TRACE_READ_BEGIN ? event->id + UINT64_C(1) : 0);
}

/* What was stored at the operation's beginning, or `otherwise`. */
static uint32_t end_operation(struct ut_scan *scan, const struct ut_trace_event *event,
                              uint32_t otherwise)
{
    struct ut_map_slot *slot = ut_map_find(&scan->process.operations, key_of(event));
    uint32_t stored = slot ? (uint32_t)slot->number : otherwise;

    if (slot)
        ut_map_remove(&scan->process.operations, slot);
    return stored;
}

/* A collective's bytes belong to the call that has started it. */
static void note_bytes(struct ut_scan *scan, struct ut_scan_location *location,
                       const struct ut_trace_event *event)
{
    uint32_t key = event->has_request ? end_operation(scan, event, 0) : 0;

    if (event->sent > 0)
        ut_scan_note(scan, location, UT_NOTE_SENT, key, event->sent);
    if (event->received > 0)
        ut_scan_note(scan, location, UT_NOTE_RECEIVED, key, event->received);
}

void ut_notes_take(struct ut_scan *scan, struct ut_scan_location *location,
                   const struct ut_trace_event *event)
{
    if (event->type == UT_TRACE_COLLECTIVE_END || event->type == UT_TRACE_ACCESS)
        note_bytes(scan, location, event);
    else if (event->type == UT_TRACE_IO_END)
        ut_scan_note(scan, location, end_operation(scan, event, UT_NOTE_FILE_USED), event->id,
                     event->sent);
    else if (event->type == UT_TRACE_FILE_USED)
        ut_scan_note(scan, location, UT_NOTE_FILE_USED, event->id, 0);
    else
        ut_map_slot(&scan->process.operations, key_of(event))->number =
            event->type == UT_TRACE_READ_BEGIN    ? UT_NOTE_READ
            : event->type == UT_TRACE_WRITE_BEGIN ? UT_NOTE_WRITTEN
                                                  : location->top->path + 1;
}
