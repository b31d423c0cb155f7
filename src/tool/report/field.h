/* The typed values that a report is made of. Sections build trees of fields, and each format
 * renders those trees. A field owns the fields inside it. If memory runs out, the command ends. */
#ifndef UT_FIELD_H
#define UT_FIELD_H

#include "base/must.h"

/* The renderers test ranges: flag to duration are in `number`, and share to integer in `real`. */
enum ut_field_type {
    UT_FIELD_NULL, /* an unknown or absent value */
    UT_FIELD_FLAG,
    UT_FIELD_COUNT,
    UT_FIELD_ID, /* the number of a rank, thread or row */
    UT_FIELD_BYTES,
    UT_FIELD_DURATION, /* in nanoseconds */
    UT_FIELD_SHARE,    /* 1 is the whole */
    UT_FIELD_REAL,
    UT_FIELD_INTEGER, /* a real without a fraction, which may be negative */
    UT_FIELD_TEXT,
    UT_FIELD_PROSE,
    UT_FIELD_INTEGERS, /* a compact list, for the viewer's data */
    UT_FIELD_RECORD,   /* holds fields with keys */
    UT_FIELD_LIST,     /* holds fields whose keys are not rendered */
    UT_FIELD_TABLE,    /* a list that may be long; JSON gives each row a line */
    UT_FIELD_STREAM,   /* a table of unknown length, which only JSON renders */
    UT_FIELD_END,      /* ends an array of fields */
};

struct ut_report;
typedef struct ut_field ut_row_maker(const struct ut_report *report, size_t index);

/* Gives rows once, from the first to the last. */
struct ut_row_stream {
    bool (*next)(struct ut_row_stream *self, struct ut_field *row); /* false after the last */
    void (*close)(struct ut_row_stream *self);
};

struct ut_field {
    const char *key;
    uint8_t type;    /* enum ut_field_type */
    bool skips_json; /* JSON leaves it out, but prose and columns can refer to it */
    bool is_owner;   /* of `memory` */
    uint32_t count;  /* of the fields inside it */
    union {
        struct {
            uint32_t *order;        /* the index to make each row from, or NULL for 0, 1, 2... */
            ut_row_maker *make_row; /* NULL if the rows are in `items` */
        };
        struct ut_field *items;
        struct ut_row_stream *stream;
        int64_t *integers;
        uint64_t number;
        long double real;
        const char *text;
        void *memory;
    };
};

#define UT_FIELD(name, kind, ...) ((struct ut_field){ name, UT_FIELD_##kind, __VA_ARGS__ })
#define UT_NULL(key) UT_FIELD(key, NULL, .count = 0)
#define UT_FLAG(key, value) UT_FIELD(key, FLAG, .number = (value) != 0)
#define UT_COUNT(key, value) UT_FIELD(key, COUNT, .number = (value))
#define UT_ID(key, value) ut_known_if((value) != UINT32_MAX, UT_FIELD(key, ID, .number = (value)))
#define UT_SIZE(key, bytes) UT_FIELD(key, BYTES, .number = (bytes))
#define UT_DURATION(key, ns) UT_FIELD(key, DURATION, .number = (ns))
#define UT_SHARE(key, value) UT_FIELD(key, SHARE, .real = (value))
#define UT_REAL(key, value) UT_FIELD(key, REAL, .real = (value))
#define UT_INTEGER(key, value) UT_FIELD(key, INTEGER, .real = (value))

/* The first borrows its text, which may be NULL. The others own theirs: a formatted one, the start
 * of a long one, and one that is taken from a buffer. */
struct ut_field ut_field_text(const char *key, const char *text);
struct ut_field ut_field_printf(const char *key, const char *format, ...) UT_PRINTF(2);
struct ut_field ut_field_cut(const char *key, const char *text, size_t most);
struct ut_field ut_field_take(const char *key, struct ut_bytes *text);

/* Words for the text report. The prose in one record forms one paragraph, unless a newline splits
 * it. {key} stands for the record's field of that key, and {>key} also aligns it to the right.
 * {s} is the plural ending for the count before it. */
#define UT_PROSE(words) UT_FIELD(NULL, PROSE, .skips_json = true, .text = (words))
#define UT_PROSE_IF(condition, words) ut_known_if(condition, UT_PROSE(words))

#define UT_EMPTY(key, kind) UT_FIELD(key, kind, .count = 0)
#define UT_ADD(container, ...)                                                                     \
    ut_field_add(container, (struct ut_field[]){ __VA_ARGS__, UT_EMPTY(NULL, END) })
#define UT_FIELDS(key, ...) (*UT_ADD(&UT_EMPTY(key, RECORD), __VA_ARGS__))
#define UT_LIST(key, ...) (*UT_ADD(&UT_EMPTY(key, LIST), __VA_ARGS__))
struct ut_field *ut_field_add(struct ut_field *container, const struct ut_field *fields);

/* Adds a field to a record, in place of one that has the same key. */
void ut_field_set(struct ut_field *record, struct ut_field field);
struct ut_field ut_field_ids(const char *key, const struct ut_ids *ids);

struct ut_integers UT_VECTOR(int64_t);

/* Takes the vector's memory. */
struct ut_field ut_field_integers(const char *key, struct ut_integers *integers);

/* A table whose rows are made one at a time, while they are rendered. */
#define UT_TABLE(key, rows, maker) UT_FIELD(key, TABLE, .count = (rows), .make_row = (maker))

/* Takes a stream that malloc has given. */
#define UT_STREAM(key, rows) UT_FIELD(key, STREAM, .is_owner = true, .stream = (rows))

/* Where the condition is false, these give the field as null, as left out of JSON, and as both. */
struct ut_field ut_known_if(bool condition, struct ut_field field);
struct ut_field ut_in_json_if(bool condition, struct ut_field field);
#define UT_ONLY_IF(condition, field) ut_in_json_if(condition, ut_known_if(condition, field))
#define UT_NO_JSON(field) ut_in_json_if(false, field)

/* Gives one of the fields inside a record, list or table. Free it after use. */
struct ut_field ut_field_item(const struct ut_report *report, const struct ut_field *container,
                              size_t index);

/* Borrows a record's field, or gives a null. "site.line" looks into the record `site`. */
struct ut_field ut_field_find(const struct ut_field *record, const char *key);

/* Likewise for a single value, but the result is in JSON and outlives the record. */
struct ut_field ut_field_copy(const struct ut_field *record, const char *key);
void ut_field_free(struct ut_field *field);

#endif
