#include "profile/reader.h"

#include "profile/header.h"
#include "profile/sums.h"
#include "profile/timeseries.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct reading {
    struct ut_profile *profile;
    struct ut_selection selection;
    struct ut_adder adder; /* started at the first process */
    struct ut_profile_process process;
    uint32_t number; /* of the current process within that rank */
    const char *host;
    uint32_t flags;        /* of the next location */
    struct ut_cursor rest; /* the file from the current section on */
    struct ut_cursor rows; /* the last location's section */
    bool process_selected, process_counted, location_selected, ended;
};

static bool read_job(struct ut_profile *profile, struct ut_cursor *body)
{
    ut_cursor_copy(body, &profile->job, sizeof profile->job);
    profile->program = ut_cursor_text(body);
    profile->run_id = ut_cursor_text(body);
    return true;
}

static bool read_region(struct ut_profile *profile, struct ut_cursor *body)
{
    struct ut_region region;

    region.line = ut_cursor_u32(body);
    region.region_class = ut_cursor_u32(body);
    region.name = ut_cursor_text(body);
    region.file = ut_cursor_text(body);
    region.group = body->left > 0 ? ut_cursor_text(body) : "";
    return UT_PUSH(&profile->regions, region);
}

static bool is_site_or_none(const struct ut_profile *profile, uint32_t site)
{
    return site == UT_NO_SITE || site < profile->sites.count;
}

static bool read_site(struct ut_profile *profile, struct ut_cursor *body)
{
    struct ut_site site = { 0 };

    site.line = ut_cursor_u32(body);
    site.host = ut_cursor_u32(body);
    site.function = ut_cursor_text(body);
    site.place = ut_cursor_text(body);
    return is_site_or_none(profile, site.host) && UT_PUSH(&profile->sites, site);
}

static bool read_metric(struct ut_profile *profile, struct ut_cursor *body)
{
    struct ut_metric metric = { .type = ut_cursor_u32(body) };

    metric.name = ut_cursor_text(body);
    metric.unit = ut_cursor_text(body);
    metric.quantity = body->left > 0 ? ut_cursor_u32(body) : 0;
    return UT_PUSH(&profile->metrics, metric);
}

static bool read_path(struct ut_profile *profile, struct ut_cursor *body)
{
    struct ut_path path = { 0 };

    path.parent = ut_cursor_u32(body);
    path.region = ut_cursor_u32(body);
    path.site = body->left > 0 ? ut_cursor_u32(body) : UT_NO_SITE;
    return is_site_or_none(profile, path.site) &&
           (path.parent == UT_NO_PARENT || path.parent < profile->paths.count) &&
           path.region < profile->regions.count && UT_PUSH(&profile->paths, path);
}

static bool read_counter(struct ut_profile *profile, struct ut_cursor *body)
{
    struct ut_counter counter = { .totals = { .min = INFINITY, .max = -INFINITY } };

    counter.name = ut_cursor_text(body);
    counter.unit = ut_cursor_text(body);
    counter.is_monitor_s = body->left > 0 && ut_cursor_u32(body);
    counter.quantity = body->left > 0 ? ut_cursor_u32(body) : 0;
    return UT_PUSH(&profile->counters, counter);
}

static bool read_file(struct ut_profile *profile, struct ut_cursor *body)
{
    struct ut_file file = { .name = ut_cursor_text(body) };

    return UT_PUSH(&profile->files, file);
}

static bool end_process(struct reading *reading)
{
    if (!reading->adder.profile)
        return ut_adder_start(&reading->adder, reading->profile);
    ut_adder_end_process(&reading->adder, reading->process.rank);
    return true;
}

static void begin_process(struct reading *reading, uint32_t number)
{
    reading->number = number;
    reading->process_selected =
        ut_selects(reading->selection, reading->process.rank, number, reading->selection.thread);
    reading->location_selected = false;
}

static bool read_process(struct reading *reading, struct ut_cursor *body)
{
    if (!end_process(reading))
        return false;
    ut_cursor_copy(body, &reading->process, sizeof reading->process);
    reading->host = ut_cursor_text(body);

    struct ut_ending ending = { reading->process.rank, reading->process.gaps,
                                .was_off = reading->process.mode == UT_MODE_OFF,
                                .uses_mpi = reading->process.uses_mpi != 0 };

    if (body->left >= sizeof ending.exit_status)
        ut_cursor_copy(body, &ending.exit_status, sizeof ending.exit_status);
    begin_process(reading, 0);
    reading->process_counted = false;
    reading->profile->stored_ranks =
        UT_MAX(reading->profile->stored_ranks, reading->process.rank + 1);
    return ending.rank < reading->profile->job.ranks && UT_PUSH(&reading->profile->endings, ending);
}

/* Its times are added to its rank's. */
static bool read_descendant(struct reading *reading, struct ut_cursor *body)
{
    struct ut_child child = { 0 };

    ut_cursor_copy(body, &child.stored, sizeof child.stored);
    reading->host = child.host = ut_cursor_text(body);
    child.command = ut_cursor_text(body);
    if (!reading->adder.profile || child.stored.rank != reading->process.rank ||
        child.stored.number <= reading->number || child.stored.parent >= child.stored.number)
        return false;
    begin_process(reading, child.stored.number);
    return !reading->process_selected || UT_PUSH(&reading->profile->children, child);
}

static bool read_resources(struct reading *reading, struct ut_cursor *body)
{
    struct ut_profile_resources resources;

    ut_cursor_copy(body, &resources, sizeof resources);

    struct ut_process process = { reading->process.rank,     reading->host,
                                  ut_cursor_text(body),      resources.peak_bytes,
                                  resources.host_processors, resources.launcher };

    if (reading->process_selected && reading->number > 0)
        UT_LAST(reading->profile->children).peak_bytes = resources.peak_bytes;
    return !reading->process_selected || reading->number > 0 ||
           UT_PUSH(&reading->profile->processes, process);
}

static bool read_metadata(struct reading *reading, struct ut_cursor *body)
{
    struct ut_metadata metadata = { .rank = reading->process.rank, .process = reading->number };

    metadata.key = ut_cursor_text(body);
    metadata.value = ut_cursor_text(body);
    return !reading->process_selected || UT_PUSH(&reading->profile->metadata, metadata);
}

static bool read_location(struct reading *reading, struct ut_cursor *body)
{
    struct ut_profile_location stored;
    struct ut_profile_row row;

    reading->rows = *body;
    ut_cursor_copy(body, &stored, sizeof stored);

    struct ut_location location = { reading->process.rank, reading->number,        stored.thread,
                                    stored.kind,           reading->host,          reading->rest,
                                    .root = UT_NO_PARENT,  .flags = reading->flags };

    if (reading->selection.thread != UT_SELECT_ALL)
        location.flags &= ~(uint32_t)UT_LOCATION_IS_IDLE;
    reading->flags = 0;
    reading->location_selected =
        reading->process_selected &&
        ut_selects(reading->selection, reading->process.rank, reading->number, stored.thread);
    if (!reading->location_selected)
        return true;
    reading->profile->selected_ranks += !reading->process_counted;
    reading->profile->selected_threads += UT_IS_THREAD(stored.kind);
    reading->process_counted = true;
    while (ut_section_row(body, &stored, &row)) {
        if (row.path >= reading->profile->paths.count)
            return false;
        if (reading->profile->paths.items[row.path].parent == UT_NO_PARENT)
            location.root = row.path;
        ut_adder_add_row(&reading->adder, &row, &location);
    }
    return UT_PUSH(&reading->profile->locations, location);
}

static bool read_totals(struct reading *reading, struct ut_cursor *body)
{
    struct ut_profile_totals part;

    ut_cursor_copy(body, &part, sizeof part);
    if (part.counter >= reading->profile->counters.count)
        return false;
    if (reading->location_selected) {
        struct ut_profile_totals *totals = &reading->profile->counters.items[part.counter].totals;

        totals->count += part.count;
        ut_totals_add_not_finite(totals, part.not_finite);
        totals->sum += part.sum;
        totals->min = UT_MIN(totals->min, part.min);
        totals->max = UT_MAX(totals->max, part.max);
    }
    return true;
}

static bool read_transfers(struct reading *reading, struct ut_cursor *body)
{
    struct ut_profile *profile = reading->profile;

    while (body->left > 0 && !body->failed) {
        struct ut_transfers transfers = { .rank = reading->process.rank,
                                          .process = reading->number };

        ut_cursor_copy(body, &transfers.of, sizeof transfers.of);
        if (transfers.of.file >= profile->files.count ||
            transfers.of.path >= profile->paths.count || !UT_PUSH(&profile->transfers, transfers))
            return false;

        struct ut_file *file = &profile->files.items[transfers.of.file];

        ut_file_counts_add(&file->counts, &transfers.of.counts);
        file->ns += transfers.of.ns;
        file->ranks += file->ranks == 0 || file->last_rank != transfers.rank;
        file->last_rank = transfers.rank;
    }
    return true;
}

static bool read_lines(struct ut_profile *profile, struct ut_cursor *body)
{
    while (body->left > 0 && !body->failed) {
        struct ut_profile_line line;

        ut_cursor_copy(body, &line, sizeof line);
        if (line.site >= profile->sites.count)
            return false;
        profile->sites.items[line.site].sampled_ns += line.ns;
    }
    return true;
}

static bool read_cost(struct reading *reading, struct ut_cursor *body)
{
    struct ut_profile_cost cost;

    ut_cursor_copy(body, &cost, sizeof cost);
    ut_adder_add_cost(&reading->adder, &cost, &UT_LAST(reading->profile->locations));
    return true;
}

static bool read_last_place(struct reading *reading, struct ut_cursor *body)
{
    struct ut_location *location = &UT_LAST(reading->profile->locations);

    location->last_path = ut_cursor_u32(body);
    location->last_waits = ut_cursor_text(body);
    return location->last_path < reading->profile->paths.count;
}

static bool read_timeseries(struct reading *reading, const struct ut_section *section)
{
    return ut_timeseries_add_section(&UT_LAST(reading->profile->locations).timeseries, section,
                                     reading->profile->paths.count);
}

static bool read_section(struct reading *reading, struct ut_section *section)
{
    struct ut_profile *profile = reading->profile;
    bool defining = !reading->adder.profile;

    switch (section->tag) {
    case UT_SECTION_JOB:
        return defining && read_job(profile, &section->body);
    case UT_SECTION_REGION:
        return defining && read_region(profile, &section->body);
    case UT_SECTION_PATH:
        return defining && read_path(profile, &section->body);
    case UT_SECTION_COUNTER:
        return defining && read_counter(profile, &section->body);
    case UT_SECTION_SITE:
        return defining && read_site(profile, &section->body);
    case UT_SECTION_METRIC:
        return defining && read_metric(profile, &section->body);
    case UT_SECTION_FILE:
        return defining && read_file(profile, &section->body);
    case UT_SECTION_TRANSFERS:
        return !reading->location_selected || read_transfers(reading, &section->body);
    case UT_SECTION_LINES:
        return !reading->location_selected || read_lines(profile, &section->body);
    case UT_SECTION_RESOURCES:
        return read_resources(reading, &section->body);
    case UT_SECTION_CELLS:
        return !reading->location_selected ||
               ut_profile_add_cells(profile, &section->body, reading->rows);
    case UT_SECTION_PROCESS:
        return !reading->ended && read_process(reading, &section->body);
    case UT_SECTION_DESCENDANT:
        return !reading->ended && read_descendant(reading, &section->body);
    case UT_SECTION_METADATA:
        return read_metadata(reading, &section->body);
    case UT_SECTION_THREAD:
        reading->flags = ut_cursor_u32(&section->body);
        return true;
    case UT_SECTION_LOCATION:
        return !reading->ended && read_location(reading, &section->body);
    case UT_SECTION_TOTALS:
        return read_totals(reading, &section->body);
    case UT_SECTION_LAST_PLACE:
        return !reading->location_selected || read_last_place(reading, &section->body);
    case UT_SECTION_COST:
        return !reading->location_selected || read_cost(reading, &section->body);
    case UT_SECTION_BINS:
    case UT_SECTION_BIN_ROWS:
    case UT_SECTION_LOOP:
        return !reading->location_selected || read_timeseries(reading, section);
    case UT_SECTION_WARNING:
        return UT_PUSH(&profile->warnings, ut_cursor_text(&section->body));
    case UT_SECTION_END:
        reading->ended = true;
        profile->size_to_end =
            (size_t)(section->body.at - profile->sections.at) + section->body.left;
        return profile->program && end_process(reading);
    default:
        return true;
    }
}

static int by_place(const void *one, const void *other)
{
    const struct ut_location *a = one, *b = other;

    return UT_COMPARE_LOCATIONS(a, b);
}

static int by_rank(const void *one, const void *other)
{
    return UT_COMPARE(((const struct ut_process *)one)->rank,
                      ((const struct ut_process *)other)->rank);
}

static int by_rank_and_number(const void *one, const void *other)
{
    const struct ut_child *a = one, *b = other;

    return UT_COMPARE(UT_PAIR(a->stored.rank, a->stored.number),
                      UT_PAIR(b->stored.rank, b->stored.number));
}

static const char *read_sections(struct reading *reading, struct ut_cursor *cursor)
{
    struct ut_section section;
    bool sound = true;

    errno = 0;
    for (reading->rest = *cursor; sound && ut_section_next(cursor, &section);
         reading->rest = *cursor)
        sound = read_section(reading, &section) && !section.body.failed;
    if (reading->adder.profile && !ut_adder_finish(&reading->adder))
        return ut_profile_has_too_many_metrics(reading->profile)
                   ? "it has more metrics times call paths than its size allows"
                   : strerror(ENOMEM);
    if (!sound)
        return errno == ENOMEM ? strerror(errno) : "it is damaged";
    if (cursor->failed || !reading->ended)
        return "it is cut short";
    UT_VECTOR_SORT(&reading->profile->locations, by_place);
    UT_VECTOR_SORT(&reading->profile->children, by_rank_and_number);
    UT_VECTOR_SORT(&reading->profile->processes, by_rank);
    return NULL;
}

static const char *map_file(struct ut_profile *profile, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const char *problem = NULL;
    struct stat status;

    if (fd < 0)
        return strerror(errno);
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) {
        problem = "it is not a unitrace profile";
    } else {
        void *mapping = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

        problem = mapping == MAP_FAILED ? strerror(errno) : NULL;
        profile->mapping = problem ? NULL : mapping;
        profile->mapping_size = (size_t)status.st_size;
    }
    close(fd);
    return problem;
}

const char *ut_profile_read(struct ut_profile *profile, const char *path,
                            struct ut_selection selection)
{
    struct reading reading = { .profile = profile, .selection = selection };

    memset(profile, 0, sizeof *profile);

    const char *problem = map_file(profile, path);

    if (problem)
        return problem;

    profile->sections = (struct ut_cursor){ profile->mapping, profile->mapping_size, false };
    problem = ut_profile_header_check(&profile->sections);

    struct ut_cursor cursor = profile->sections;

    return problem ? problem : read_sections(&reading, &cursor);
}

void ut_profile_close(struct ut_profile *profile)
{
    for (uint32_t i = 0; i < profile->metrics.count; i++) {
        free(profile->metrics.items[i].of_paths);
        free(profile->metrics.items[i].of_regions);
    }
    UT_VECTOR_FREE(&profile->regions);
    UT_VECTOR_FREE(&profile->region_sums);
    UT_VECTOR_FREE(&profile->paths);
    UT_VECTOR_FREE(&profile->counters);
    UT_VECTOR_FREE(&profile->locations);
    UT_VECTOR_FREE(&profile->metadata);
    UT_VECTOR_FREE(&profile->warnings);
    UT_VECTOR_FREE(&profile->sites);
    UT_VECTOR_FREE(&profile->metrics);
    UT_VECTOR_FREE(&profile->processes);
    UT_VECTOR_FREE(&profile->children);
    UT_VECTOR_FREE(&profile->files);
    UT_VECTOR_FREE(&profile->transfers);
    UT_VECTOR_FREE(&profile->endings);
    if (profile->mapping)
        munmap(profile->mapping, profile->mapping_size);
}

static int by_ending_s_rank(const void *wanted, const void *item)
{
    return UT_COMPARE(*(const uint32_t *)wanted, ((const struct ut_ending *)item)->rank);
}

const struct ut_ending *ut_profile_ending(const struct ut_profile *profile, uint32_t rank)
{
    return profile->endings.count == 0
               ? NULL
               : bsearch(&rank, profile->endings.items, profile->endings.count,
                         sizeof *profile->endings.items, by_ending_s_rank);
}

static void copy_rows(struct ut_profile_rows *rows, struct ut_cursor *body)
{
    struct ut_profile_location stored;
    struct ut_profile_row row;

    ut_cursor_copy(body, &stored, sizeof stored);
    while (ut_section_row(body, &stored, &row))
        UT_PUSH(rows, row);
}

static void copy_totals(struct ut_location_content *content, struct ut_cursor *body)
{
    struct ut_location_totals counter;

    ut_cursor_copy(body, &counter.totals, sizeof counter.totals);
    ut_cursor_copy(body, &counter.sum_of_squares, sizeof counter.sum_of_squares);
    counter.has_squares = !body->failed;
    UT_PUSH(&content->counters, counter);
}

/* ut_profile_read has checked these sections. */
bool ut_location_read(const struct ut_location *location, struct ut_location_content *content)
{
    struct ut_cursor cursor = location->sections;
    struct ut_section section;

    *content = (struct ut_location_content){ 0 };
    if (ut_section_next(&cursor, &section))
        copy_rows(&content->rows, &section.body);
    while (ut_section_next(&cursor, &section) && section.tag != UT_SECTION_LOCATION &&
           section.tag != UT_SECTION_PROCESS && section.tag != UT_SECTION_DESCENDANT) {
        if (section.tag == UT_SECTION_CELLS)
            UT_PUSH_ALL(&content->cells, section.body.at,
                        section.body.left / UT_ITEM_SIZE(content->cells));
        else if (section.tag == UT_SECTION_TOTALS)
            copy_totals(content, &section.body);
        else if (section.tag == UT_SECTION_LINES)
            UT_PUSH_ALL(&content->lines, section.body.at,
                        section.body.left / UT_ITEM_SIZE(content->lines));
    }
    return !content->rows.failed && !content->cells.failed && !content->counters.failed &&
           !content->lines.failed;
}

void ut_location_content_free(struct ut_location_content *content)
{
    UT_VECTOR_FREE(&content->rows);
    UT_VECTOR_FREE(&content->cells);
    UT_VECTOR_FREE(&content->lines);
    UT_VECTOR_FREE(&content->counters);
}
