/* A node's sketch is its first, least, greatest and last reading, encoded like a leaf. */
#include "tool/tracks/readings.h"

enum { FIRST, LEAST, GREATEST, LAST, EXTREMES };

struct extremes {
    uint64_t count;
    struct ut_timed_value of[EXTREMES];
    uint64_t places[EXTREMES]; /* among the readings, since several may have the same time */
};

static char *encode(char *at, struct ut_timed_value reading, uint64_t base_ns)
{
    at = ut_put_number(at, reading.ns - base_ns);
    memcpy(at, &reading.value, sizeof reading.value);
    return at + sizeof reading.value;
}

static void decode(const char **at, struct ut_timed_value *reading)
{
    reading->ns += ut_take_number(at);
    memcpy(&reading->value, *at, sizeof reading->value);
    *at += sizeof reading->value;
}

#define EACH_READING(reading, encoded)                                                             \
    struct ut_timed_value reading = { 0 };                                                         \
    for (struct ut_encoded left = (encoded);                                                       \
         left.at != left.end && (decode(&left.at, &(reading)), true);)

void ut_reading_put(struct ut_track_writer *writer, struct ut_timed_value reading)
{
    struct ut_time_range own = { reading.ns, reading.ns };

    ut_track_end_record(writer, encode(ut_track_room(writer), reading, writer->last_ns), own, own);
}

static void add(struct extremes *extremes, struct ut_timed_value reading)
{
    bool replaces[EXTREMES] = {
        [LEAST] = reading.value<extremes->of[LEAST].value, [GREATEST] = reading.value> extremes
                      ->of[GREATEST]
                      .value,
        [LAST] = true
    };

    for (int i = 0; i < EXTREMES; i++) {
        if (replaces[i] || extremes->count == 0) {
            extremes->of[i] = reading;
            extremes->places[i] = extremes->count;
        }
    }
    extremes->count++;
}

/* Moves them to a list in their order, each only once. Returns whether that leaves any out. */
static bool take_all(struct extremes *extremes, struct ut_timed_values *readings)
{
    bool falls = extremes->places[GREATEST] < extremes->places[LEAST];
    int order[EXTREMES] = { FIRST, falls ? GREATEST : LEAST, falls ? LEAST : GREATEST, LAST };
    uint64_t left = extremes->count;

    for (int i = 0; i < EXTREMES && left > 0; i++) {
        if (i == 0 || extremes->places[order[i]] > extremes->places[order[i - 1]]) {
            *UT_NEXT(readings) = extremes->of[order[i]];
            left--;
        }
    }
    extremes->count = 0;
    return left > 0;
}

static void add_all(struct extremes *extremes, struct ut_encoded encoded)
{
    EACH_READING(reading, encoded)
        add(extremes, reading);
}

static void sketch(const struct ut_node *node, struct ut_bytes *bytes)
{
    struct extremes extremes = { 0 };
    struct ut_timed_values kept = { 0 };
    struct ut_encoded children = node->new_children;
    char record[UT_MOST_RECORD_BYTES];
    uint64_t base_ns = 0;

    add_all(&extremes, ut_records_of(node));
    for (struct ut_node child; ut_node_take(&children, &child);)
        add_all(&extremes, child.sketch);
    take_all(&extremes, &kept);
    UT_FOR_EACH(reading, kept) {
        ut_bytes_put(bytes, record, (size_t)(encode(record, *reading, base_ns) - record));
        base_ns = reading->ns;
    }
    UT_VECTOR_FREE(&kept);
}

const struct ut_track_type ut_readings_track = { .sketch = sketch };

struct reader {
    struct ut_resolution resolution;
    struct ut_timed_values *readings;
    struct extremes cell;
    uint64_t cell_until;
    bool is_thinned, has_ended;
};

static void take(struct reader *reader, struct ut_timed_value reading)
{
    uint64_t cell_ns = reader->resolution.cell_ns;

    if (reading.ns < reader->resolution.range.from_ns) {
        reader->cell.count = 0;
    } else if (reading.ns >= reader->cell_until) {
        reader->is_thinned |= take_all(&reader->cell, reader->readings);
        reader->cell_until = cell_ns > 0 ? reading.ns - reading.ns % cell_ns + cell_ns : 0;
    }
    add(&reader->cell, reading);
    reader->has_ended = reading.ns > reader->resolution.range.to_ns;
}

static bool read_node(void *context, const struct ut_node *node)
{
    struct reader *reader = context;
    struct ut_time_range range = reader->resolution.range;
    bool is_outside = !ut_ranges_meet(node->own, range);
    bool is_narrow = ut_range_is_within(node->own, range) &&
                     node->own.to_ns - node->own.from_ns < reader->resolution.cell_ns &&
                     node->count > EXTREMES;
    struct ut_encoded records = is_outside || is_narrow ? node->sketch : ut_records_of(node);

    reader->is_thinned |= is_narrow;

    EACH_READING(reading, records) {
        if (!reader->has_ended)
            take(reader, reading);
    }
    return !is_outside && !is_narrow;
}

bool ut_readings_read(struct ut_track track, struct ut_resolution resolution,
                      struct ut_timed_values *readings)
{
    struct reader reader = { resolution, .readings = readings };

    ut_track_visit(track, read_node, &reader);
    return take_all(&reader.cell, readings) || reader.is_thinned;
}
