#include "profile/reader.h"

#include "profile/sums.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char not_a_profile[] = "it is not a unitrace profile";

struct reading {
    struct ut_profile *profile;
    struct ut_selection selection;
    struct ut_adder adder; /* started at the first process */
    struct ut_profile_process process;
    const char *host;
    bool process_selected, process_counted, location_selected, ended;
};

static bool selects(uint32_t wanted, uint32_t number)
{
    return wanted == UT_SELECT_ALL || wanted == number;
}

static bool add(struct ut_bytes *list, const void *item, size_t size)
{
    ut_bytes_put(list, item, size);
    return !list->failed;
}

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
    return add(&profile->regions, &region, sizeof region);
}

static bool read_path(struct ut_profile *profile, struct ut_cursor *body)
{
    struct ut_path path = { 0 };

    path.parent = ut_cursor_u32(body);
    path.region = ut_cursor_u32(body);
    return (path.parent == UT_NO_PARENT || path.parent < ut_profile_path_count(profile)) &&
           path.region < ut_profile_region_count(profile) &&
           add(&profile->paths, &path, sizeof path);
}

static bool read_counter(struct ut_profile *profile, struct ut_cursor *body)
{
    struct ut_counter counter = { .totals = { .min = INFINITY, .max = -INFINITY } };

    counter.name = ut_cursor_text(body);
    counter.unit = ut_cursor_text(body);
    return add(&profile->counters, &counter, sizeof counter);
}

static bool end_process(struct reading *reading)
{
    if (!reading->adder.profile)
        return ut_adder_start(&reading->adder, reading->profile);
    ut_adder_end_process(&reading->adder, reading->process.rank);
    return true;
}

static bool read_process(struct reading *reading, struct ut_cursor *body)
{
    if (!end_process(reading))
        return false;
    ut_cursor_copy(body, &reading->process, sizeof reading->process);
    reading->host = ut_cursor_text(body);
    reading->process_selected = selects(reading->selection.rank, reading->process.rank);
    reading->process_counted = reading->location_selected = false;
    return reading->process.rank < reading->profile->job.ranks;
}

static bool read_metadata(struct reading *reading, struct ut_cursor *body)
{
    struct ut_metadata metadata = { .rank = reading->process.rank };

    metadata.key = ut_cursor_text(body);
    metadata.value = ut_cursor_text(body);
    return !reading->process_selected ||
           add(&reading->profile->metadata, &metadata, sizeof metadata);
}

static bool read_location(struct reading *reading, struct ut_cursor *body)
{
    struct ut_profile_location stored;
    struct ut_profile_row row;

    ut_cursor_copy(body, &stored, sizeof stored);
    reading->location_selected =
        reading->process_selected && selects(reading->selection.thread, stored.thread);
    if (!reading->location_selected)
        return true;
    reading->profile->selected_ranks += !reading->process_counted;
    reading->process_counted = true;
    while (ut_section_row(body, &stored, &row)) {
        if (row.path >= ut_profile_path_count(reading->profile))
            return false;
        ut_adder_add_row(&reading->adder, &row);
    }

    struct ut_location location = { reading->process.rank, stored.thread, reading->host };

    return add(&reading->profile->locations, &location, sizeof location);
}

static bool read_totals(struct reading *reading, struct ut_cursor *body)
{
    struct ut_bytes *counters = &reading->profile->counters;
    struct ut_profile_totals part;

    ut_cursor_copy(body, &part, sizeof part);
    if (part.counter >= UT_ITEM_COUNT(*counters, struct ut_counter))
        return false;
    if (reading->location_selected) {
        struct ut_profile_totals *totals =
            &UT_ITEMS(*counters, struct ut_counter)[part.counter].totals;

        totals->count += part.count;
        totals->sum += part.sum;
        totals->min = UT_MIN(totals->min, part.min);
        totals->max = UT_MAX(totals->max, part.max);
    }
    return true;
}

static bool read_warning(struct ut_profile *profile, struct ut_cursor *body)
{
    const char *text = ut_cursor_text(body);

    return add(&profile->warnings, &text, sizeof text);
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
    case UT_SECTION_PROCESS:
        return !reading->ended && read_process(reading, &section->body);
    case UT_SECTION_METADATA:
        return read_metadata(reading, &section->body);
    case UT_SECTION_LOCATION:
        return !reading->ended && read_location(reading, &section->body);
    case UT_SECTION_TOTALS:
        return read_totals(reading, &section->body);
    case UT_SECTION_WARNING:
        return read_warning(profile, &section->body);
    case UT_SECTION_END:
        reading->ended = true;
        return profile->program && end_process(reading);
    default:
        return true;
    }
}

static int by_rank_and_thread(const void *one, const void *other)
{
    const struct ut_location *a = one, *b = other;

    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->thread > b->thread) - (a->thread < b->thread);
}

static const char *read_sections(struct reading *reading, struct ut_cursor *cursor)
{
    struct ut_bytes *locations = &reading->profile->locations;
    struct ut_section section;
    bool sound = true;

    errno = 0;
    while (sound && ut_section_next(cursor, &section))
        sound = read_section(reading, &section) && !section.body.failed;
    if (reading->adder.profile && !ut_adder_finish(&reading->adder))
        return strerror(ENOMEM);
    if (!sound)
        return errno == ENOMEM ? strerror(errno) : "it is damaged";
    if (cursor->failed || !reading->ended)
        return "it is cut short";
    if (locations->size > 0)
        qsort(locations->data, UT_ITEM_COUNT(*locations, struct ut_location),
              sizeof(struct ut_location), by_rank_and_thread);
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
        problem = not_a_profile;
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
    struct ut_profile_header header;

    memset(profile, 0, sizeof *profile);

    const char *problem = map_file(profile, path);

    if (problem)
        return problem;

    struct ut_cursor cursor = { profile->mapping, profile->mapping_size, false };

    ut_cursor_copy(&cursor, &header, sizeof header);
    if (memcmp(header.magic, UT_PROFILE_MAGIC, sizeof header.magic) != 0)
        return not_a_profile;
    if (header.version > UT_PROFILE_VERSION)
        return "it was written by a later release of unitrace";
    return read_sections(&reading, &cursor);
}

void ut_profile_close(struct ut_profile *profile)
{
    struct ut_bytes *lists[] = { &profile->regions,  &profile->region_sums, &profile->paths,
                                 &profile->counters, &profile->locations,   &profile->metadata,
                                 &profile->warnings };

    for (size_t i = 0; i < UT_COUNT_OF(lists); i++)
        ut_bytes_free(lists[i]);
    if (profile->mapping)
        munmap(profile->mapping, profile->mapping_size);
}
