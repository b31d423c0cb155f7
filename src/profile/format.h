/* The layout of profile.unitrace: a header, then tagged sections. docs/formats.md describes it.
 * A reader skips unknown sections, and unknown bytes at the end of a section or a row. */
#ifndef UT_PROFILE_FORMAT_H
#define UT_PROFILE_FORMAT_H

#include "base/bytes.h"
#include "spool/records.h"

#define UT_PROFILE_MAGIC "UTPROFL"
#define UT_NO_PARENT UINT32_MAX

enum { UT_PROFILE_VERSION = 1 };

struct ut_profile_header {
    char magic[8];
    uint32_t version, reserved;
};

/* Texts are UTF-8 and end in a NUL. Regions, paths and counters are numbered in file order. */
enum ut_section_tag {
    UT_SECTION_JOB = 1,  /* ut_profile_job, then texts: program, run id, creator */
    UT_SECTION_REGION,   /* u32 line, u32 class, texts: name, file */
    UT_SECTION_PATH,     /* u32 parent, u32 region */
    UT_SECTION_COUNTER,  /* texts: name, unit */
    UT_SECTION_PROCESS,  /* ut_profile_process, then text: host */
    UT_SECTION_METADATA, /* of the last process; texts: key, value */
    UT_SECTION_LOCATION, /* of the last process; ut_profile_location, then its rows */
    UT_SECTION_TOTALS,   /* of the last location; ut_profile_totals */
    UT_SECTION_WARNING,  /* text; may also follow the end */
    UT_SECTION_END,
};

struct ut_section_header {
    uint32_t tag, reserved;
    uint64_t size;
};

struct ut_profile_job {
    uint32_t ranks;
    uint32_t complete;
    uint64_t start_real_ns, wall_ns;
    uint64_t clock_error_ns; /* 0 on one host */
};

struct ut_profile_process {
    uint32_t rank;
    uint32_t mode; /* enum ut_mode */
    uint32_t gaps; /* enum ut_gap */
    uint32_t uses_mpi;
    uint64_t pid;
};

struct ut_profile_location {
    uint32_t thread;
    uint32_t row_size, row_count, reserved;
};

/* One call path on one location. */
struct ut_profile_row {
    uint32_t path, throttled;
    uint64_t visits, inclusive_ns;
    uint64_t min_ns, max_ns; /* of a timed visit; min > max if there is none */
    struct ut_byte_counts bytes;
};

struct ut_profile_totals {
    uint32_t counter, reserved;
    uint64_t count;
    double sum, min, max; /* of the finite values; min > max if there is none */
};

struct ut_section {
    uint32_t tag;
    struct ut_cursor body;
};

/* False at the end of the data; if that cuts a section short, the cursor has failed. */
static inline bool ut_section_next(struct ut_cursor *cursor, struct ut_section *section)
{
    struct ut_section_header header;

    if (cursor->left == 0)
        return false;
    ut_cursor_copy(cursor, &header, sizeof header);
    section->tag = header.tag;
    section->body = (struct ut_cursor){ ut_cursor_take(cursor, header.size), header.size, false };
    return !cursor->failed;
}

/* Reads the next row of a location's section. */
static inline bool ut_section_row(struct ut_cursor *body, struct ut_profile_location *location,
                                  struct ut_profile_row *row)
{
    if (location->row_count == 0)
        return false;
    location->row_count--;
    body->failed |= location->row_size < sizeof *row;
    ut_cursor_copy(body, row, sizeof *row);
    ut_cursor_take(body, location->row_size - sizeof *row);
    return !body->failed;
}

#endif
