#include "tool/import/tau/records.h"

#include "tool/import/tau/trc.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define US_PER_S UINT64_C(1000000)
#define LATEST_US (UINT64_C(1) << 52) /* in the year 2112 */
#define LEAP_US (60 * US_PER_S)
#define LONGEST_START_US (3600 * US_PER_S)
#define LONGEST_STEP_BACK_US (60 * US_PER_S)
#define JULY_2005_S 1120176000

enum { WITNESSES = 8 }; /* the records that follow one, and tell whether its time is sound */

struct tally {
    uint64_t count, first_offset;
};

struct reading {
    struct ut_tau_import *import;
    const struct ut_tau_file *file;
    struct ut_trc trc;
    struct ut_trc_record ahead[WITNESSES]; /* a ring; without an event past the end */
    uint64_t offset;
    struct ut_tau_thread *thread; /* of the last record */
    struct tally skipped, misnested, backward;
};

static void count(const struct reading *reading, struct tally *tally)
{
    if (tally->count++ == 0)
        tally->first_offset = reading->offset;
}

static bool has_thread(const struct ut_trc_record *record)
{
    return record->event && record->event->kind != UT_EDF_CONTINUATION;
}

/* A node's own file may hold records from before its number was set, or made for another node. */
static struct ut_tau_thread_id thread_id_of(const struct ut_tau_file *file,
                                            const struct ut_trc_record *record)
{
    if (file->scope == UT_TAU_THREAD)
        return file->id;
    return (struct ut_tau_thread_id){ file->scope == UT_TAU_NODE ? file->id.node : record->node, 0,
                                      record->thread };
}

void ut_tau_list_threads(const struct ut_tau_file *file, const struct ut_edf *edf,
                         struct ut_tau_thread_ids *ids)
{
    struct ut_map seen = { 0 };
    struct ut_trc_record record;
    struct ut_trc trc;

    if (file->scope == UT_TAU_THREAD) {
        UT_PUSH(ids, file->id);
        return;
    }
    for (bool is_open = !ut_trc_open(&trc, file->path, edf);
         is_open && ut_trc_next(&trc, &record);) {
        struct ut_tau_thread_id place = thread_id_of(file, &record);
        struct ut_map_slot *slot = has_thread(&record)
                                       ? ut_map_obtain(&seen, UT_PAIR(place.node + 1, place.thread))
                                       : NULL;

        if (slot && slot->number++ == 0)
            UT_PUSH(ids, place);
    }
    ut_trc_close(&trc);
    ut_map_free(&seen);
}

static struct ut_tau_thread *thread_of(struct reading *reading, const struct ut_trc_record *record)
{
    struct ut_tau_thread_id place = thread_id_of(reading->file, record);

    if (reading->import->threads.count > 0 &&
        (!reading->thread || ut_tau_compare_thread_ids(&place, reading->thread) != 0))
        reading->thread =
            bsearch(&place, reading->import->threads.items, reading->import->threads.count,
                    sizeof(struct ut_tau_thread), ut_tau_compare_thread_ids);
    return reading->thread;
}

/* 32 bits of microseconds wrap every 71 minutes. Threads are taken to start within 35 of these. */
static uint64_t unwrap(struct ut_tau_import *import, const struct ut_recorder *recorder,
                       uint32_t low)
{
    if (import->first_short_time == 0)
        import->first_short_time = UT_PAIR(1, low);

    uint64_t earliest = recorder->has_begun ? recorder->now / 1000 - LONGEST_STEP_BACK_US
                                            : import->first_short_time - INT32_MAX;

    return earliest + (uint32_t)(low - earliest);
}

static uint64_t time_of(struct reading *reading, const struct ut_trc_record *record)
{
    return reading->trc.has_short_times
               ? unwrap(reading->import, &reading->thread->recorder, (uint32_t)record->microseconds)
               : record->microseconds;
}

struct vote {
    unsigned inside, all;
};

/* Counts the next records whose times lie in a range. */
static struct vote ask_next(struct reading *reading, uint64_t from, uint64_t to)
{
    struct vote vote = { 0 };

    for (const struct ut_trc_record *next = reading->ahead; next < reading->ahead + WITNESSES;
         next++) {
        /* A node's file need not have its threads in the order of their times. */
        if (has_thread(next) &&
            (reading->file->scope != UT_TAU_NODE || next->thread == reading->thread->id.thread)) {
            uint64_t time = time_of(reading, next);

            vote.inside += time >= from && time < to;
            vote.all++;
        }
    }
    return vote;
}

/* One record far in the future would hold all later ones there. The next show if time goes on. */
static bool leaps_and_returns(struct reading *reading, uint64_t time)
{
    uint64_t now = reading->thread->recorder.now / 1000;

    if (time <= now + LEAP_US)
        return false;

    /* Short times also seem to return when they wrap, but hardly to the very second. */
    struct vote vote = reading->trc.has_short_times ? ask_next(reading, now, now + US_PER_S)
                                                    : ask_next(reading, 0, time - LEAP_US);

    return 2 * vote.inside > vote.all;
}

/* TAU writes a thread's first record, and its last, together with the one beside it. */
static bool is_lone_end(struct reading *reading, enum ut_edf_kind kind, uint64_t time)
{
    const struct ut_tau_thread *thread = reading->thread;

    if (thread->recorder.has_begun)
        return kind == UT_EDF_WALL_CLOCK && thread->is_closed &&
               time > thread->recorder.now / 1000 + LEAP_US;

    struct vote vote = ask_next(reading, 0, time + LONGEST_START_US);

    return kind == UT_EDF_BOOKKEEPING && vote.all > 0 && vote.inside == 0;
}

static bool move_in_time(struct reading *reading, const struct ut_trc_record *record)
{
    struct ut_recorder *recorder = &reading->thread->recorder;
    uint64_t microseconds = time_of(reading, record);

    if (microseconds >= LATEST_US || leaps_and_returns(reading, microseconds) ||
        is_lone_end(reading, record->event->kind, microseconds))
        return false;
    if (!ut_recorder_advance(recorder, microseconds * 1000))
        count(reading, &reading->backward);
    return true;
}

static uint32_t rank_of(const struct ut_tau_import *import, uint64_t node)
{
    return node < UT_TAU_NODES ? import->rank_of[node] : UT_TAU_NO_RANK;
}

/* Gives the peer's node. Before July 2005 that took all the bits from the 24th up. */
static uint64_t unpack(const struct reading *reading, uint64_t bits,
                       struct ut_recorded_message *message)
{
    int64_t date = reading->thread->node->wall_clock_s;
    bool is_old = reading->trc.is_before_2005 || (date > 0 && date < JULY_2005_S);

    if (reading->trc.has_short_times)
        bits = UT_LOW(bits);
    message->bytes = bits & 0xffff;
    message->tag = bits >> 16 & 0xff;
    if (is_old && rank_of(reading->import, bits >> 24) != UT_TAU_NO_RANK)
        return bits >> 24;
    message->bytes |= (bits >> 32 & 0x3ff) << 16;
    message->tag |= (bits >> 48 & 0xff) << 8;
    return (bits >> 24 & 0xff) | bits >> 56 << 8;
}

static void note_missing_node(struct reading *reading, uint64_t node)
{
    if (reading->import->orphan_messages++ == 0)
        reading->import->first_missing_node = (uint32_t)node;
    reading->thread->node->builder.header.gaps |= UT_GAP_MESSAGES | UT_GAP_EXPLAINED;
}

static void take_message(struct reading *reading, const struct ut_trc_record *record)
{
    struct ut_tau_import *import = reading->import;
    struct ut_tau_thread *thread = reading->thread;
    struct ut_recorded_message message = { .type = record->event->kind == UT_EDF_SEND
                                                       ? UT_EVENT_SEND
                                                       : UT_EVENT_RECV };
    uint64_t peer = unpack(reading, (uint64_t)record->parameter, &message);
    uint32_t owner = rank_of(import, record->node);

    message.bytes = ut_tau_values_whole_length(&thread->values, message.bytes);
    message.peer = rank_of(import, peer);
    if (message.peer == UT_TAU_NO_RANK)
        note_missing_node(reading, peer);
    if (record->node == thread->id.node || record->node == UT_TAU_NO_NODE) {
        message.communicator =
            message.peer == UT_TAU_NO_RANK ? 0 : ut_tau_node_communicator(thread->node);
        ut_recorder_message(&thread->recorder, &message);
    } else if (owner == UT_TAU_NO_RANK) {
        note_missing_node(reading, record->node);
    } else if (message.peer != UT_TAU_NO_RANK) {
        struct ut_tau_remote_message remote = { thread->recorder.now, import->remote[owner].count,
                                                message };

        UT_PUSH(&import->remote[owner], remote);
    }
}

static void take_timer(struct reading *reading, const struct ut_trc_record *record)
{
    struct ut_tau_thread *thread = reading->thread;
    uint32_t region = ut_tau_node_define(thread->node, record->event, UT_KIND_REGION);

    if (record->parameter > 0)
        ut_recorder_enter(&thread->recorder, region);
    else if (!ut_recorder_leave(&thread->recorder, region))
        count(reading, &reading->misnested);
}

static void take_record(struct reading *reading, const struct ut_trc_record *record)
{
    struct ut_tau_thread *thread = has_thread(record) ? thread_of(reading, record) : NULL;
    enum ut_edf_kind kind = record->event ? record->event->kind : UT_EDF_UNKNOWN;

    if (thread && kind < UT_EDF_WALL_CLOCK && record->event != thread->values.pending)
        ut_tau_values_settle(&thread->values);
    if (!thread || !move_in_time(reading, record)) {
        if (kind != UT_EDF_CONTINUATION)
            count(reading, &reading->skipped);
    } else if (kind == UT_EDF_TIMER) {
        take_timer(reading, record);
    } else if (kind == UT_EDF_SAMPLE || kind == UT_EDF_GROWING) {
        ut_tau_values_take(&thread->values, record->event, record->parameter);
    } else if (kind == UT_EDF_SEND || kind == UT_EDF_RECEIVE) {
        take_message(reading, record);
    } else if (kind == UT_EDF_CLOSE) {
        thread->is_closed = true;
    } else if (kind == UT_EDF_WALL_CLOCK && thread->node->wall_clock_s == 0) {
        thread->node->wall_clock_s = UT_LOW(record->parameter);
    }
}

/* Marks the nodes of a file that lacks something, and counts its threads that were cut off. */
static size_t mark_gaps(struct reading *reading, bool is_damaged)
{
    struct ut_tau_thread *threads = reading->import->threads.items;
    size_t count = reading->import->threads.count, unclosed = 0;

    if (reading->file->scope == UT_TAU_THREAD) {
        threads = thread_of(reading, NULL);
        count = threads != NULL;
    }
    for (size_t i = 0; i < count; i++) {
        bool is_cut_off = threads[i].recorder.has_begun && !threads[i].is_closed;

        unclosed += is_cut_off;
        if (is_damaged || is_cut_off)
            threads[i].node->builder.header.gaps |=
                UT_GAP_UNFINISHED | UT_GAP_MESSAGES | UT_GAP_EXPLAINED;
    }
    return unclosed;
}

static void note_tally(const struct reading *reading, struct tally tally, const char *what,
                       const char *more)
{
    if (tally.count > 0)
        UT_BYTES_ADD_TEXT(reading->import->problems,
                          "%s has %s%s: %" PRIu64 " of them, the first at byte %" PRIu64,
                          reading->file->path, what, more, tally.count, tally.first_offset);
}

static void note_problems(struct reading *reading, const struct ut_edf *edf)
{
    const struct ut_trc *trc = &reading->trc;
    const char *path = reading->file->path;
    size_t unclosed =
        mark_gaps(reading, trc->error || trc->trailing_bytes || reading->skipped.count);

    if (trc->error)
        UT_BYTES_ADD_TEXT(reading->import->problems, "%s cannot be read to its end: %s", path,
                          strerror(trc->error));
    else if (trc->trailing_bytes || unclosed)
        UT_BYTES_ADD_TEXT(reading->import->problems, "%s %s; open regions end with the last event",
                          path,
                          trc->trailing_bytes ? "is cut in the middle of a record"
                                              : "ends early, as after a crash");
    note_tally(reading, reading->skipped,
               "records that are skipped, being damaged or not defined in ", edf->path);
    note_tally(reading, reading->misnested,
               "leaves of regions that were not the innermost open one", "");
    note_tally(reading, reading->backward,
               "records that go back in time, and get the time of the one before", "");
}

static void take_records(struct reading *reading)
{
    size_t size = ut_trc_record_size(&reading->trc);
    uint64_t read = 0;

    while (read < WITNESSES && ut_trc_next(&reading->trc, &reading->ahead[read]))
        read++;

    bool has_more = read == WITNESSES;

    for (uint64_t taken = 0; taken < read; taken++) {
        struct ut_trc_record *place = &reading->ahead[taken % WITNESSES], record = *place;

        place->event = NULL;
        has_more = has_more && ut_trc_next(&reading->trc, place);
        read += has_more;
        reading->offset = taken * size;
        take_record(reading, &record);
    }
}

void ut_tau_read_records(struct ut_tau_import *import, const struct ut_tau_file *file,
                         const struct ut_edf *edf)
{
    struct reading reading = { .import = import, .file = file };
    const char *cause = ut_trc_open(&reading.trc, file->path, edf);

    if (cause) {
        UT_BYTES_ADD_TEXT(import->problems, "%s cannot be read: %s", file->path, cause);
        mark_gaps(&reading, true);
    } else {
        take_records(&reading);
        note_problems(&reading, edf);
    }
    ut_trc_close(&reading.trc);
}
