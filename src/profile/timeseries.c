#include "profile/timeseries.h"

#include "profile/sections.h"

static bool has_sound_bins(struct ut_cursor bins, struct ut_cursor rows, size_t path_count)
{
    struct ut_timeseries timeseries = { .bins = bins, .rows = rows };
    struct ut_timeseries_bin bin;
    struct ut_timeseries_row row;

    for (uint64_t end_ns = 0; ut_timeseries_next_bin(&timeseries, &bin); end_ns = bin.to_ns) {
        if (bin.from_ns < end_ns || bin.to_ns <= bin.from_ns || bin.to_ns > UT_LATEST_NS)
            return false;
        while (ut_timeseries_next_row(&bin, &row)) {
            if (row.path >= path_count)
                return false;
        }
    }
    return !timeseries.bins.failed && !timeseries.rows.failed;
}

static bool has_sound_loop(const struct ut_timeseries *timeseries, size_t path_count)
{
    struct ut_loop loop;

    if (!ut_timeseries_read_loop(timeseries, &loop) || loop.about.path >= path_count)
        return false;
    for (uint32_t i = 1; i < loop.about.point_count; i++) {
        if (loop.points[i].visit <= loop.points[i - 1].visit ||
            loop.points[i].ns <= loop.points[i - 1].ns || loop.points[i].ns > UT_LATEST_NS)
            return false;
    }
    for (uint32_t i = 0; i < loop.about.stall_count; i++) {
        if (loop.stalls[i].to_ns <= loop.stalls[i].from_ns || loop.stalls[i].to_ns > UT_LATEST_NS)
            return false;
    }
    return loop.about.is_region <= 1 && loop.points[0].visit > loop.about.first &&
           loop.points[loop.about.point_count - 1].visit <= loop.about.end;
}

bool ut_timeseries_add_section(struct ut_timeseries *timeseries, const struct ut_section *section,
                               size_t path_count)
{
    if (section->tag == UT_SECTION_BINS) {
        *timeseries = (struct ut_timeseries){ .bins = section->body };
        return true;
    }
    if (section->tag == UT_SECTION_BIN_ROWS) {
        timeseries->rows = section->body;
        return has_sound_bins(timeseries->bins, timeseries->rows, path_count);
    }
    timeseries->loop = section->body;
    return has_sound_loop(timeseries, path_count);
}

bool ut_timeseries_next_bin(struct ut_timeseries *timeseries, struct ut_timeseries_bin *bin)
{
    struct ut_profile_bin stored;

    if (timeseries->bins.left == 0 || !timeseries->rows.at)
        return false;
    ut_cursor_copy(&timeseries->bins, &stored, sizeof stored);

    size_t size = stored.row_count * sizeof(struct ut_profile_bin_row);

    *bin = (struct ut_timeseries_bin){ stored.from_ns,
                                       stored.to_ns,
                                       ut_unpack(stored.cpu_ns),
                                       ut_unpack(stored.recording_ns),
                                       { ut_cursor_take(&timeseries->rows, size), size, false } };
    return !timeseries->bins.failed && !timeseries->rows.failed;
}

bool ut_timeseries_next_row(struct ut_timeseries_bin *bin, struct ut_timeseries_row *row)
{
    struct ut_profile_bin_row stored;

    if (bin->rows.left == 0)
        return false;
    ut_cursor_copy(&bin->rows, &stored, sizeof stored);
    *row = (struct ut_timeseries_row){ .path = stored.path,
                                       .visits = ut_unpack(stored.visits),
                                       .ns = ut_unpack(stored.ns) };
    row->asleep_ns = UT_MIN(ut_unpack(stored.asleep_ns), row->ns);
    row->no_core_ns = UT_MIN(ut_unpack(stored.no_core_ns), row->ns - row->asleep_ns);
    return true;
}

struct ut_timeseries_extent ut_timeseries_extent_of(struct ut_timeseries timeseries)
{
    struct ut_timeseries_extent extent = { 0 };

    for (struct ut_timeseries_bin bin; ut_timeseries_next_bin(&timeseries, &bin);
         extent.to_ns = bin.to_ns)
        extent.from_ns = extent.to_ns > 0 ? extent.from_ns : bin.from_ns;
    return extent;
}

bool ut_timeseries_read_loop(const struct ut_timeseries *timeseries, struct ut_loop *loop)
{
    struct ut_cursor body = timeseries->loop;

    ut_cursor_copy(&body, &loop->about, sizeof loop->about);
    if (loop->about.point_count < 2 || loop->about.point_count > UT_MOST_LOOP_POINTS ||
        loop->about.stall_count > UT_MOST_LOOP_STALLS)
        return false;
    ut_cursor_copy(&body, loop->points, loop->about.point_count * sizeof *loop->points);
    ut_cursor_copy(&body, loop->stalls, loop->about.stall_count * sizeof *loop->stalls);
    return !body.failed;
}

uint64_t ut_loop_visits_by(const struct ut_loop *loop, uint64_t ns)
{
    const struct ut_profile_loop_point *points = loop->points;
    uint32_t next = 0;

    while (next < loop->about.point_count && points[next].ns <= ns)
        next++;
    if (next == 0 || next == loop->about.point_count)
        return next == 0 ? loop->about.first : loop->about.end;
    return points[next - 1].visit + ut_scaled(points[next].visit - points[next - 1].visit,
                                              ns - points[next - 1].ns,
                                              points[next].ns - points[next - 1].ns);
}

static void put_loop_body(struct ut_bytes *target, const struct ut_loop *loop)
{
    ut_bytes_put(target, &loop->about, sizeof loop->about);
    ut_bytes_put(target, loop->points, loop->about.point_count * sizeof *loop->points);
    ut_bytes_put(target, loop->stalls, loop->about.stall_count * sizeof *loop->stalls);
}

void ut_timeseries_put_loop(struct ut_bytes *target, const struct ut_loop *loop)
{
    size_t body = ut_section_begin(target, UT_SECTION_LOOP);

    put_loop_body(target, loop);
    ut_section_end(target, body);
}

void ut_timeseries_shift_section(uint32_t tag, struct ut_bytes *body, uint64_t ns)
{
    struct ut_profile_bin bin;
    struct ut_loop loop;

    for (size_t at = 0; tag == UT_SECTION_BINS && at + sizeof bin <= body->size; at += sizeof bin) {
        memcpy(&bin, body->data + at, sizeof bin);
        bin.from_ns += ns;
        bin.to_ns += ns;
        memcpy(body->data + at, &bin, sizeof bin);
    }
    if (tag != UT_SECTION_LOOP ||
        !ut_timeseries_read_loop(&(struct ut_timeseries){ .loop = ut_cursor_over(body) }, &loop))
        return;
    for (uint32_t i = 0; i < loop.about.point_count; i++)
        loop.points[i].ns += ns;
    for (uint32_t i = 0; i < loop.about.stall_count; i++) {
        loop.stalls[i].from_ns += ns;
        loop.stalls[i].to_ns += ns;
    }
    body->size = 0;
    put_loop_body(body, &loop);
}

static void put_part_of_loop(struct ut_bytes *target, const struct ut_loop *whole, uint64_t from_ns,
                             uint64_t to_ns)
{
    struct ut_loop part = { .about = whole->about };

    part.about.point_count = part.about.stall_count = 0;
    part.about.first = ut_loop_visits_by(whole, from_ns);
    part.about.end = ut_loop_visits_by(whole, to_ns);
    for (uint32_t i = 0; i < whole->about.point_count; i++) {
        if (whole->points[i].ns > from_ns && whole->points[i].ns <= to_ns)
            part.points[part.about.point_count++] = whole->points[i];
    }
    for (uint32_t i = 0; i < whole->about.stall_count; i++) {
        if (whole->stalls[i].from_ns >= from_ns && whole->stalls[i].to_ns <= to_ns)
            part.stalls[part.about.stall_count++] = whole->stalls[i];
    }
    if (part.about.point_count >= 2)
        ut_timeseries_put_loop(target, &part);
}

static void put_part_of_bin(struct ut_bytes *bins, struct ut_bytes *rows,
                            struct ut_timeseries_bin bin, uint64_t from_ns, uint64_t to_ns)
{
    uint64_t ns = to_ns - from_ns, whole_ns = bin.to_ns - bin.from_ns;
    struct ut_profile_bin part = { from_ns, to_ns, ut_pack(ut_scaled(bin.cpu_ns, ns, whole_ns)),
                                   .recording_ns =
                                       ut_pack(ut_scaled(bin.recording_ns, ns, whole_ns)) };

    for (struct ut_timeseries_row whole; ut_timeseries_next_row(&bin, &whole); part.row_count++) {
        struct ut_profile_bin_row row = {
            whole.path, ut_pack((ut_scaled(2 * whole.visits, ns, whole_ns) + 1) / 2),
            ut_pack(ut_scaled(whole.ns, ns, whole_ns)),
            ut_pack(ut_scaled(whole.asleep_ns, ns, whole_ns)),
            ut_pack(ut_scaled(whole.no_core_ns, ns, whole_ns))
        };

        ut_bytes_put(rows, &row, sizeof row);
    }
    ut_bytes_put(bins, &part, sizeof part);
}

void ut_timeseries_put_range(struct ut_bytes *target, const struct ut_timeseries *timeseries,
                             uint64_t from_ns, uint64_t to_ns)
{
    struct ut_timeseries rest = *timeseries;
    struct ut_bytes bins = { 0 }, rows = { 0 };
    struct ut_loop loop;

    for (struct ut_timeseries_bin bin; ut_timeseries_next_bin(&rest, &bin);) {
        uint64_t start_ns = UT_MAX(bin.from_ns, from_ns), end_ns = UT_MIN(bin.to_ns, to_ns);

        if (start_ns < end_ns)
            put_part_of_bin(&bins, &rows, bin, start_ns, end_ns);
    }
    if (rows.size > 0) {
        ut_section_put(target, UT_SECTION_BINS, bins.data, bins.size, NULL, NULL);
        ut_section_put(target, UT_SECTION_BIN_ROWS, rows.data, rows.size, NULL, NULL);
    }
    if (rows.size > 0 && ut_timeseries_read_loop(timeseries, &loop))
        put_part_of_loop(target, &loop, from_ns, to_ns);
    target->failed |= bins.failed || rows.failed;
    ut_bytes_free(&bins);
    ut_bytes_free(&rows);
}
