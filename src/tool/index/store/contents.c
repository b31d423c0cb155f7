#include "tool/index/store/contents.h"

#include "tool/index/store/cache.h"

void ut_index_contents_start(struct ut_index_contents *contents)
{
    memset(contents, 0, sizeof *contents);
    contents->facts.first_ticks = contents->facts.cut_ns = UINT64_MAX;
    contents->facts.program_location = UT_NONE;
}

static void add_facts(struct ut_index_facts *sum, const struct ut_index_facts *part)
{
    sum->first_ticks = UT_MIN(sum->first_ticks, part->first_ticks);
    sum->last_ticks = UT_MAX(sum->last_ticks, part->last_ticks);
    if (part->cut_ns < sum->cut_ns ||
        (part->cut_ns == sum->cut_ns && part->cut_rank < sum->cut_rank)) {
        sum->cut_ns = part->cut_ns;
        sum->cut_rank = part->cut_rank;
    }
    if (ut_range_length(part->gap) > ut_range_length(sum->gap))
        sum->gap = part->gap;
    sum->resumes_region |= part->resumes_region;
    sum->ends_early |= part->ends_early;
    sum->has_pauses |= part->has_pauses;
    sum->has_cuts |= part->has_cuts;
    for (int fault = 0; fault < UT_FAULTS; fault++)
        sum->faults[fault] += part->faults[fault];
    if (part->program_location < sum->program_location) {
        sum->program_location = part->program_location;
        memcpy(sum->program, part->program, sizeof sum->program);
    }
    for (size_t i = 0; i < UT_BALANCES; i++)
        sum->balances[i] += part->balances[i];
}

void ut_index_contents_take(struct ut_index_contents *contents, struct ut_index_contents *part)
{
    uint32_t first_path = (uint32_t)contents->paths.count;

    add_facts(&contents->facts, &part->facts);
    UT_FOR_EACH(path, part->paths) {
        path->parent += path->parent == UT_NONE ? 0 : first_path;
        *UT_APPEND(&contents->paths) = *path;
    }
    UT_FOR_EACH(location, part->locations) {
        location->shard += (uint32_t)contents->seals.count;
        location->first_path += first_path;
        for (int column = 0; column <= UT_COLUMNS; column++)
            location->extents[column] += contents->extents.count;
        *UT_APPEND(&contents->locations) = *location;
    }
    UT_FOR_EACH(extent, part->extents)
        *UT_APPEND(&contents->extents) = *extent;
    UT_FOR_EACH(seal, part->seals)
        *UT_APPEND(&contents->seals) = *seal;
    ut_index_contents_free(part);
}

void ut_index_contents_store(const struct ut_index_contents *contents, struct ut_bytes *bytes)
{
    ut_bytes_put(bytes, &contents->facts, sizeof contents->facts);
    UT_STORE_VECTOR(bytes, contents->paths);
    UT_STORE_VECTOR(bytes, contents->locations);
    UT_STORE_VECTOR(bytes, contents->extents);
    UT_STORE_VECTOR(bytes, contents->seals);
}

void ut_index_contents_load(struct ut_index_contents *contents, const struct ut_bytes *bytes)
{
    struct ut_cursor cursor = ut_cursor_over(bytes);

    ut_cursor_copy(&cursor, &contents->facts, sizeof contents->facts);
    UT_LOAD_VECTOR(&cursor, &contents->paths);
    UT_LOAD_VECTOR(&cursor, &contents->locations);
    UT_LOAD_VECTOR(&cursor, &contents->extents);
    UT_LOAD_VECTOR(&cursor, &contents->seals);
}

void ut_index_contents_free(struct ut_index_contents *contents)
{
    UT_VECTOR_FREE(&contents->paths);
    UT_VECTOR_FREE(&contents->locations);
    UT_VECTOR_FREE(&contents->extents);
    UT_VECTOR_FREE(&contents->seals);
}
