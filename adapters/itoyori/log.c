/* The records of ended intervals, from their events to their decoders. */
#include "base/bytes.h"
#include "begins.h"
#include "results.h"
#include "support.h"
#include "unitrace_itoyori/library.h"

#include <stdlib.h>
#include <string.h>

/* Followed by the begin values and the end values. Records are not aligned. */
struct record {
    unitrace_ityr_decoder *decoder; /* NULL once its event is gone */
    uint32_t begin_size;
    uint32_t end_size : 31, is_phase : 1;
};

struct unitrace_ityr_log {
    struct ityr_begins begins;
    struct ut_bytes records;
    size_t decoded; /* the offset of the first record that has not been decoded */
    FILE *lines;    /* in memory: what the decoders have printed since the last write */
    char *text;
    size_t text_length;
    uint64_t clock_offset;
    bool is_phase;
};

static void warn_of_memory(void)
{
    unitrace_ityr_warn("there is not enough memory; some intervals are missing");
}

struct unitrace_ityr_log *unitrace_ityr_open(void)
{
    KEEP_ERRNO;
    struct unitrace_ityr_log *log = calloc(1, sizeof *log);

    if (log && (log->lines = open_memstream(&log->text, &log->text_length)))
        return log;
    free(log);
    warn_of_memory();
    return NULL;
}

void unitrace_ityr_close(struct unitrace_ityr_log *log)
{
    KEEP_ERRNO;

    if (!log)
        return;
    fclose(log->lines);
    ityr_begins_free(&log->begins);
    free(log->text);
    ut_bytes_free(&log->records);
    free(log);
}

void unitrace_ityr_set_clock(struct unitrace_ityr_log *log, uint64_t (*clock)(void))
{
    if (log)
        log->clock_offset = ityr_clock_offset(clock);
}

void unitrace_ityr_set_phase(struct unitrace_ityr_log *log, int is_phase)
{
    if (log)
        log->is_phase = is_phase;
}

void *unitrace_ityr_begin(struct unitrace_ityr_log *log, const void *values, size_t size)
{
    KEEP_ERRNO;
    void *stored = log ? ityr_begins_store(&log->begins, values, size) : NULL;

    if (log && !stored)
        warn_of_memory();
    return stored;
}

void unitrace_ityr_end(struct unitrace_ityr_log *log, void *begin_values,
                       unitrace_ityr_decoder *decoder, const void *values, size_t size)
{
    KEEP_ERRNO;
    size_t begin_size;

    if (!log)
        return;
    if (!ityr_begins_close(&log->begins, begin_values, &begin_size)) {
        unitrace_ityr_warn("interval_end got data that did not come from interval_begin; it was "
                           "ignored");
        return;
    }

    struct record record = { decoder, (uint32_t)begin_size, (uint32_t)size, log->is_phase };
    char *place = ut_bytes_extend(&log->records, sizeof record + begin_size + size);

    if (!place) {
        log->records.failed = false; /* the next record may find memory again */
        warn_of_memory();
        return;
    }
    place = mempcpy(place, &record, sizeof record);
    memcpy(mempcpy(place, begin_values, begin_size), values, size);
}

void unitrace_ityr_abandon(struct unitrace_ityr_log *log, void *begin_values)
{
    size_t size;

    if (log)
        ityr_begins_close(&log->begins, begin_values, &size);
}

uint64_t unitrace_ityr_put_aside(struct unitrace_ityr_log *log, const void *event, uint64_t time,
                                 void *begin_values)
{
    KEEP_ERRNO;

    return log ? ityr_begins_save(&log->begins, event, time, begin_values) : time;
}

void *unitrace_ityr_take_back(struct unitrace_ityr_log *log, const void *event, uint64_t time)
{
    KEEP_ERRNO;

    return log ? ityr_begins_restore(&log->begins, event, time) : NULL;
}

/* Gives the place of the begin values, and moves the offset to the next record. */
static char *read_record(const struct unitrace_ityr_log *log, size_t *offset, struct record *record)
{
    char *place = log->records.data + *offset;

    memcpy(record, place, sizeof *record);
    *offset += sizeof *record + record->begin_size + record->end_size;
    return place + sizeof *record;
}

void unitrace_ityr_decode(struct unitrace_ityr_log *log)
{
    KEEP_ERRNO;

    while (log && log->decoded < log->records.size) {
        struct record record;
        char *values = read_record(log, &log->decoded, &record);
        size_t start = log->text_length;

        if (!record.decoder)
            continue;
        record.decoder(log->lines, 0, 0, values, values + record.begin_size);
        if (fflush(log->lines) != 0 || ferror(log->lines))
            warn_of_memory();
        else if (log->text_length > start)
            ityr_add_lines(record.is_phase, log->clock_offset, log->text + start,
                           log->text_length - start);
    }
}

static void drop_lines(struct unitrace_ityr_log *log)
{
    rewind(log->lines);
    log->text_length = 0;
}

void unitrace_ityr_write(struct unitrace_ityr_log *log, FILE *file)
{
    KEEP_ERRNO;

    if (!log || log->text_length == 0)
        return;
    if (file && (fwrite(log->text, log->text_length, 1, file) != 1 || fflush(file) != 0))
        unitrace_ityr_warn("cannot write all of ityr_log_RANK.ignore");
    drop_lines(log);
}

void unitrace_ityr_clear(struct unitrace_ityr_log *log)
{
    KEEP_ERRNO;

    if (!log)
        return;
    log->records.size = log->decoded = 0;
    drop_lines(log);
    ityr_begins_clear(&log->begins);
}

/* The first end value of an event's record is the event. */
void unitrace_ityr_forget(struct unitrace_ityr_log *log, const void *event)
{
    for (size_t offset = log ? log->decoded : 0; log && offset < log->records.size;) {
        struct record record;
        char *values = read_record(log, &offset, &record);

        if (record.end_size >= sizeof event &&
            memcmp(values + record.begin_size, &event, sizeof event) == 0) {
            record.decoder = NULL;
            memcpy(values - sizeof record, &record, sizeof record);
        }
    }
}

void unitrace_ityr_add(struct unitrace_ityr_log *log, uint32_t region, uint64_t begin, uint64_t end)
{
    if (log)
        ityr_add(log->is_phase, region, 0, begin + log->clock_offset, end + log->clock_offset);
}
