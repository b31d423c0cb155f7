#include "tool/runs/merge.h"

#include "base/must.h"
#include "profile/sections.h"
#include "profile/timeseries.h"
#include "results/profile/encode.h"

enum { TAGS = UT_SECTION_LOOP + 1, MOST_REFS = 3 };

/* Where a section names definitions: each of its records starts with these numbers of 32 bits. */
static const struct layout {
    bool is_definition;
    uint8_t refs[MOST_REFS]; /* the tags of their definitions; 0 for any other number */
    uint32_t record_size;    /* 0 if the section is one record */
} layouts[TAGS] = {
    [UT_SECTION_REGION] = { .is_definition = true },
    [UT_SECTION_COUNTER] = { .is_definition = true },
    [UT_SECTION_METRIC] = { .is_definition = true },
    [UT_SECTION_FILE] = { .is_definition = true },
    [UT_SECTION_SITE] = { true, { 0, UT_SECTION_SITE }, 0 },
    [UT_SECTION_PATH] = { true, { UT_SECTION_PATH, UT_SECTION_REGION, UT_SECTION_SITE }, 0 },
    [UT_SECTION_LOCATION] = { .refs = { UT_SECTION_PATH } }, /* its head gives the size */
    [UT_SECTION_TOTALS] = { .refs = { UT_SECTION_COUNTER } },
    [UT_SECTION_LAST_PLACE] = { .refs = { UT_SECTION_PATH } },
    [UT_SECTION_CELLS] = { false,
                           { UT_SECTION_PATH, UT_SECTION_METRIC },
                           sizeof(struct ut_profile_cell) },
    [UT_SECTION_TRANSFERS] = { false,
                               { UT_SECTION_PATH, UT_SECTION_FILE },
                               sizeof(struct ut_profile_transfers) },
    [UT_SECTION_LINES] = { false, { UT_SECTION_SITE }, sizeof(struct ut_profile_line) },
    [UT_SECTION_BIN_ROWS] = { false, { UT_SECTION_PATH }, sizeof(struct ut_profile_bin_row) },
    [UT_SECTION_LOOP] = { .refs = { UT_SECTION_PATH } },
};

/* The profile that is being added. */
struct part {
    struct ut_profile_merge *merge;
    bool is_late;
    struct ut_profile_job job;
    uint32_t rank;           /* of the current process */
    uint64_t shift_ns;       /* turns the times of that process into the job's */
    struct ut_ids ids[TAGS]; /* its numbers of definitions -> the merged ones */
    struct ut_map numbers;   /* its number of a descendant -> the merged one */
    struct ut_bytes *target; /* of the current process; NULL if that is passed over */
    struct ut_bytes scratch;
};

static bool renumber_record(const struct part *part, const struct layout *layout, char *record,
                            size_t size)
{
    for (size_t i = 0; i < MOST_REFS && (i + 1) * sizeof(uint32_t) <= size; i++) {
        const struct ut_ids *ids = &part->ids[layout->refs[i]];
        uint32_t id;

        memcpy(&id, record + i * sizeof id, sizeof id);
        if (!layout->refs[i] || id == UINT32_MAX)
            continue;
        if (id >= ids->count)
            return false;
        memcpy(record + i * sizeof id, &ids->items[id], sizeof id);
    }
    return true;
}

/* Leaves the section's body in the scratch buffer, with the merged numbers. */
static bool renumber(struct part *part, struct ut_section section)
{
    const struct layout *layout = &layouts[section.tag < TAGS ? section.tag : 0];
    size_t size = section.body.left, start = 0;
    size_t step = layout->record_size ? layout->record_size : size;

    part->scratch.size = 0;
    ut_bytes_put(&part->scratch, section.body.at, size);
    if (section.tag == UT_SECTION_LOCATION) {
        struct ut_profile_location head;

        ut_cursor_copy(&section.body, &head, sizeof head);
        start = sizeof head;
        step = head.row_size;
    }
    if (part->scratch.failed || section.body.failed)
        return false;
    for (size_t at = start; step > 0 && at + step <= size; at += step) {
        if (!renumber_record(part, layout, part->scratch.data + at, step))
            return false;
    }
    return true;
}

static void put_scratch(struct ut_bytes *target, const struct part *part, uint32_t tag)
{
    ut_section_put(target, tag, part->scratch.data, part->scratch.size, NULL, NULL);
}

static void add_definition(struct part *part, uint32_t tag)
{
    struct ut_profile_merge *merge = part->merge;
    struct ut_map_slot *slot =
        ut_map_slot(&merge->ids, ut_hash_bytes(tag, part->scratch.data, part->scratch.size) | 1);

    if (slot->number == 0 || !part->is_late) {
        put_scratch(&merge->definitions, part, tag);
        slot->number = ++merge->counts[tag];
    }
    *UT_APPEND(&part->ids[tag]) = (uint32_t)slot->number - 1;
}

static void add_job(struct part *part, struct ut_cursor *body)
{
    ut_cursor_copy(body, &part->job, sizeof part->job);
    if (!part->is_late) {
        part->merge->job = part->job;
        part->merge->job_texts = *body;
    }
}

static struct ut_merged_process *obtain_process(struct ut_profile_merge *merge, uint64_t key)
{
    uint32_t index =
        UT_INDEX_IN(&merge->processes, &merge->places, key,
                    (struct ut_merged_process){ .job_start_real_ns = merge->job.start_real_ns });

    return &merge->processes.items[index];
}

static struct ut_merged_process *current_rank(const struct part *part)
{
    return obtain_process(part->merge, part->rank + UINT64_C(1));
}

/* Makes the job last until the part's end, and returns what turns the part's times into the job's.
 * Hosts may disagree on the time of day, so both starts are taken from the rank's own. */
static uint64_t align_with_job(const struct part *part)
{
    uint64_t start_ns = part->job.start_real_ns;
    uint64_t shift_ns =
        part->is_late ? start_ns - UT_MIN(current_rank(part)->job_start_real_ns, start_ns) : 0;

    part->merge->job.wall_ns = UT_MAX(part->merge->job.wall_ns, part->job.wall_ns + shift_ns);
    return shift_ns;
}

/* The rank's section is in the scratch buffer. What the job's results lacked of it stays known. */
static bool begin_rank(struct part *part)
{
    struct ut_cursor body = ut_cursor_over(&part->scratch);
    struct ut_profile_process about;

    ut_cursor_copy(&body, &about, sizeof about);
    if (body.failed || about.rank >= part->merge->job.ranks)
        return false;
    part->rank = about.rank;

    struct ut_merged_process *process = current_rank(part);

    process->about.rank = about.rank;
    about.gaps = process->about.gaps |= about.gaps;
    memcpy(part->scratch.data, &about, sizeof about);
    process->sections.size = 0;
    part->target = &process->sections;
    part->shift_ns = align_with_job(part);
    if (about.gaps & UT_GAP_LATE_WORK)
        *UT_APPEND(&part->merge->late_ranks) = about.rank;
    return true;
}

/* One that is known keeps its number and its parent, and is only replaced if it had not ended. */
static bool begin_descendant(struct part *part, struct ut_cursor *body)
{
    struct ut_profile_merge *merge = part->merge;
    struct ut_profile_descendant about;

    ut_cursor_copy(body, &about, sizeof about);
    if (about.number == 0 || !ut_map_find(&merge->places, about.rank + UINT64_C(1)))
        return false;
    part->rank = about.rank;

    part->shift_ns = align_with_job(part);

    struct ut_merged_process *process = obtain_process(merge, about.key | UINT64_C(1) << 63);
    const struct ut_map_slot *parent = ut_map_find(&part->numbers, about.parent);
    uint32_t own_number = about.number;
    bool is_known = process->about.number > 0;

    about.parent = is_known ? process->about.parent : parent ? (uint32_t)parent->number : 0;
    about.number =
        is_known ? process->about.number
                 : (uint32_t)++ut_map_slot(&merge->last_numbers, about.rank + UINT64_C(1))->number;
    about.start_ns += part->shift_ns;
    about.end_ns += part->shift_ns;
    ut_map_slot(&part->numbers, own_number)->number = about.number;
    part->target = NULL;
    if (is_known && process->about.end != UT_PROCESS_RUNNING)
        return true;
    merge->late_descendants += part->is_late;
    process->about = about;
    process->host = ut_cursor_text(body);
    process->command = ut_cursor_text(body);
    process->sections.size = 0;
    part->target = &process->sections;
    return true;
}

void ut_profile_merge_warn(struct ut_profile_merge *merge, const char *text)
{
    UT_FOR_EACH(warning, merge->warnings) {
        if (strcmp(*warning, text) == 0)
            return;
    }
    *UT_APPEND(&merge->warnings) = text;
}

static bool add_section(struct part *part, struct ut_section *section)
{
    switch (section->tag) {
    case UT_SECTION_JOB:
        add_job(part, &section->body);
        return true;
    case UT_SECTION_DESCENDANT:
        return begin_descendant(part, &section->body);
    case UT_SECTION_WARNING:
        ut_profile_merge_warn(part->merge, ut_cursor_text(&section->body));
        return true;
    case UT_SECTION_JOB_START:
        if (!part->is_late && part->target)
            ut_cursor_copy(&section->body, &current_rank(part)->job_start_real_ns,
                           sizeof(uint64_t));
        return true;
    case UT_SECTION_END:
        return true;
    default:
        break;
    }
    if (!renumber(part, *section) || (section->tag == UT_SECTION_PROCESS && !begin_rank(part)))
        return false;
    ut_timeseries_shift_section(section->tag, &part->scratch, part->shift_ns);
    if (section->tag < TAGS && layouts[section->tag].is_definition)
        add_definition(part, section->tag);
    else if (part->target)
        put_scratch(part->target, part, section->tag);
    return true;
}

bool ut_profile_merge_add(struct ut_profile_merge *merge, struct ut_cursor sections)
{
    struct part part = { merge, .is_late = merge->has_job };
    struct ut_section section;
    bool is_sound = true;

    while (is_sound && ut_section_next(&sections, &section))
        is_sound = add_section(&part, &section) && !section.body.failed;
    merge->has_job = true;
    for (size_t tag = 0; tag < TAGS; tag++)
        UT_VECTOR_FREE(&part.ids[tag]);
    ut_map_free(&part.numbers);
    ut_bytes_free(&part.scratch);
    return is_sound && !sections.failed;
}

static int by_rank_and_number(const void *one, const void *other)
{
    const struct ut_merged_process *a = one, *b = other;

    return UT_COMPARE(UT_PAIR(a->about.rank, a->about.number),
                      UT_PAIR(b->about.rank, b->about.number));
}

void ut_profile_merge_encode(struct ut_profile_merge *merge, struct ut_bytes *target)
{
    size_t body = ut_section_begin(target, UT_SECTION_JOB);

    ut_bytes_put(target, &merge->job, sizeof merge->job);
    ut_bytes_put(target, merge->job_texts.at, merge->job_texts.left);
    ut_section_end(target, body);
    ut_bytes_put(target, merge->definitions.data, merge->definitions.size);
    target->failed |= merge->definitions.failed;
    UT_VECTOR_SORT(&merge->processes, by_rank_and_number);
    UT_FOR_EACH(process, merge->processes) {
        if (process->about.number > 0)
            ut_section_put(target, UT_SECTION_DESCENDANT, &process->about, sizeof process->about,
                           process->host, process->command);
        ut_bytes_put(target, process->sections.data, process->sections.size);
        target->failed |= process->sections.failed;
    }
    UT_FOR_EACH(warning, merge->warnings)
        ut_profile_encode_warning(target, *warning);
    ut_profile_encode_end(target);
}

void ut_profile_merge_free(struct ut_profile_merge *merge)
{
    UT_FOR_EACH(process, merge->processes)
        ut_bytes_free(&process->sections);
    UT_VECTOR_FREE(&merge->processes);
    UT_VECTOR_FREE(&merge->warnings);
    UT_VECTOR_FREE(&merge->late_ranks);
    ut_bytes_free(&merge->definitions);
    ut_map_free(&merge->ids);
    ut_map_free(&merge->places);
    ut_map_free(&merge->last_numbers);
}
