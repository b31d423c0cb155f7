#include "results/finalize/warnings.h"

#include "base/say.h"
#include "base/text.h"
#include "results/profile/encode.h"
#include "results/unify/current_call.h"

#include <inttypes.h>

enum { MOST_NAMES = 5, MOST_PLACES = 8, MOST_PRINTED = 20 };

/* Takes the text, and leaves its buffer empty. */
static void add(struct ut_bytes *sections, struct ut_bytes *text, enum ut_loudness loudness)
{
    if (loudness == UT_WARNING_PRINTED)
        ut_say("warning: %s", ut_bytes_text(text));
    ut_profile_encode_warning(sections, ut_bytes_text(text));
    ut_bytes_free(text);
}

static void add_reported(struct ut_bytes *sections, const struct ut_catalog *catalog, bool prints)
{
    int printed = 0;

    for (uint32_t id = 0; (id = ut_catalog_next(catalog, UT_KIND_WARNING, id));) {
        const struct ut_entry *entry = ut_catalog_entry(catalog, id);

        if (prints && entry->key.warning.loudness == UT_WARNING_PRINTED && entry->value_size == 0 &&
            printed++ < MOST_PRINTED)
            ut_say("warning: %s", ut_catalog_bytes(catalog, id));
        ut_profile_encode_warning(sections, ut_catalog_bytes(catalog, id));
    }
    if (printed > MOST_PRINTED)
        ut_say("warning: %d more warnings are in the report", printed - MOST_PRINTED);
}

/* The mode of a process, as further bits beside its gaps. */
enum { WAS_OFF = 1 << 29, WAS_UNTRACED = 1 << 30 };

static const struct {
    uint32_t gap, unless;
    enum ut_loudness loudness;
    const char *text;
} omissions[] = {
    { WAS_OFF, 0, UT_WARNING_PRINTED, "nothing was recorded, since UNITRACE_MODE was off" },
    { UT_GAP_MISSING, 0, UT_WARNING_PRINTED,
      "nothing is known, since no readable events were found" },
    { UT_GAP_NO_LIBRARY, 0, UT_WARNING_PRINTED,
      "nothing was recorded, since the library was missing or off there, or saw none of this run's "
      "directories" },
    { UT_GAP_KILLED, 0, UT_WARNING_NOTED,
      "recording ended abruptly, so what was open ends with the last sign of life of the job" },
    { UT_GAP_CHECKPOINT, 0, UT_WARNING_PRINTED,
      "the events end with the last checkpoint, since the rest was on a node that is not this one, "
      "or is gone" },
    { WAS_UNTRACED, 0, UT_WARNING_PRINTED,
      "there is a profile but no trace, so messages to and from there lack their other end" },
    { UT_GAP_PAUSED, 0, UT_WARNING_NOTED,
      "recording was paused; that time counts for the region that was open, and communication in "
      "it is missing" },
    { UT_GAP_MESSAGES,
      UT_GAP_EXPLAINED | UT_GAP_PAUSED | UT_GAP_TRACE_CUT | UT_GAP_NO_MEMORY | WAS_OFF,
      UT_WARNING_NOTED,
      "the trace lacks some communication: a receive failed or never ended, MPI was not wrapped, a "
      "call was made inside another, or its communicator was unknown" },
    { UT_GAP_TRACE_CUT, 0, UT_WARNING_NOTED, "the trace ends early" },
    { UT_GAP_OVERWRITTEN, 0, UT_WARNING_PRINTED,
      "the trace reached UNITRACE_MAX_SIZE, so it keeps only the beginning and the end of the run; "
      "the profile has all of it" },
    { UT_GAP_INTERRUPTED, 0, UT_WARNING_NOTED,
      "events from a signal handler were dropped, since it interrupted the recording of another" },
    { UT_GAP_NO_MEMORY, 0, UT_WARNING_PRINTED,
      "events were dropped, since memory or the 16 million definitions of a process ran out" },
    { UT_GAP_SHARED_LOCATION, 0, UT_WARNING_NOTED,
      "there were more than 256 threads, so later ones share the time lines of ended ones" },
    { UT_GAP_STATE_CUT, 0, UT_WARNING_NOTED,
      "the disk was full, so the spool was kept in memory for part of the run" },
};

static uint32_t traits_of(const struct ut_process_totals *process, bool any_traced)
{
    if (process->mode == UT_MODE_OFF)
        return process->gaps & UT_GAPS_OF_PLACEHOLDER ? process->gaps : WAS_OFF;
    return process->gaps | (any_traced && process->mode == UT_MODE_PROFILE ? WAS_UNTRACED : 0);
}

static void add_omissions(struct ut_bytes *sections, const struct ut_job_totals *totals)
{
    struct ut_ids ranks = { 0 };
    struct ut_bytes text = { 0 };
    bool any_traced = false;

    for (uint32_t rank = 0; rank < totals->ranks; rank++)
        any_traced |= totals->processes[rank].mode == UT_MODE_TRACE;
    for (size_t i = 0; i < UT_COUNT_OF(omissions); i++) {
        ranks.count = 0;
        for (uint32_t rank = 0; rank < totals->ranks; rank++) {
            uint32_t traits = traits_of(&totals->processes[rank], any_traced);

            if (traits & omissions[i].gap && !(traits & omissions[i].unless))
                UT_PUSH(&ranks, rank);
        }
        if (ranks.count == 0)
            continue;
        if (totals->ranks > 1) {
            ut_bytes_printf(&text, "on ");
            ut_text_put_numbers(&text, "rank", &ranks);
            ut_bytes_printf(&text, " ");
        }
        ut_bytes_printf(&text, "%s", omissions[i].text);
        add(sections, &text, totals->is_silent ? UT_WARNING_NOTED : omissions[i].loudness);
    }
    UT_VECTOR_FREE(&ranks);
}

static void add_shared_cores(struct ut_bytes *sections, const struct ut_job_totals *totals)
{
    struct ut_map ranks_on = { 0 };
    struct ut_ids ranks = { 0 };
    struct ut_bytes text = { 0 };
    struct ut_map_slot *slot;

    for (uint32_t rank = 0; rank < totals->ranks; rank++) {
        if (totals->processes[rank].core &&
            (slot = ut_map_obtain(&ranks_on, totals->processes[rank].core)))
            slot->number++;
    }
    for (uint32_t rank = 0; rank < totals->ranks; rank++) {
        if ((slot = ut_map_find(&ranks_on, totals->processes[rank].core)) && slot->number > 1)
            UT_PUSH(&ranks, rank);
    }
    if (ranks.count > 0) {
        ut_text_put_numbers(&text, "rank", &ranks);
        ut_bytes_printf(&text, " are bound to the same core as another rank, and so take turns; "
                               "check the launcher's binding and OMP_PROC_BIND");
        add(sections, &text, totals->is_silent ? UT_WARNING_NOTED : UT_WARNING_PRINTED);
    }
    ut_map_free(&ranks_on);
    UT_VECTOR_FREE(&ranks);
}

/* The smallest groups come first: the odd one out is often the cause. */
static void add_last_places(struct ut_bytes *sections, const struct ut_job_totals *totals)
{
    struct ut_ids paths = { 0 }, ranks = { 0 };
    struct ut_bytes text = { 0 };
    struct ut_map sizes = { 0 };
    struct ut_map_slot *slot;

    for (uint32_t rank = 0; rank < totals->ranks; rank++) {
        if (totals->processes[rank].last_path &&
            (slot = ut_map_obtain(&sizes, totals->processes[rank].last_path)))
            slot->number = slot->number ? slot->number + UT_PAIR(1, 0) : UT_PAIR(1, rank);
    }
    if (sizes.count > 0)
        ut_catalog_list(totals->catalog, UT_KIND_PATH, &paths);
    for (int shown = 0; sizes.count > 0 && shown < MOST_PLACES && !paths.failed; shown++) {
        slot = NULL;
        for (size_t i = 0; i < sizes.capacity; i++) {
            if (sizes.slots[i].key && (!slot || sizes.slots[i].number < slot->number))
                slot = &sizes.slots[i];
        }
        if (!slot)
            break;
        ranks.count = 0;
        for (uint32_t rank = 0; rank < totals->ranks; rank++) {
            if (totals->processes[rank].last_path == slot->key)
                UT_PUSH(&ranks, rank);
        }
        ut_bytes_printf(&text, "at the end, ");
        ut_text_put_numbers(&text, "rank", &ranks);
        ut_bytes_printf(&text, UT_HIGH(slot->number) > 1 ? " were in " : " was in ");
        ut_current_call_put_path(&text, totals->catalog, paths.items[slot->key - 1]);
        ut_map_remove(&sizes, slot);
        add(sections, &text, totals->is_silent ? UT_WARNING_NOTED : UT_WARNING_PRINTED);
    }
    if (sizes.count > 0) {
        ut_bytes_printf(&text, "ranks ended in %zu more places; 'report --all' shows each",
                        sizes.count);
        add(sections, &text, totals->is_silent ? UT_WARNING_NOTED : UT_WARNING_PRINTED);
    }
    ut_map_free(&sizes);
    UT_VECTOR_FREE(&paths);
    UT_VECTOR_FREE(&ranks);
}

static void add_throttled(struct ut_bytes *sections, const struct ut_job_totals *totals,
                          uint32_t paradigm)
{
    const char *note = ut_paradigm(paradigm)->throttling_note;
    struct ut_bytes text = { 0 };
    int names = 0;

    for (uint32_t i = 0; note && i < totals->catalog->counts[UT_KIND_REGION]; i++) {
        const struct ut_region_totals *region = &totals->regions[i];

        if (region->throttled && region->paradigm == paradigm && names++ <= MOST_NAMES)
            ut_bytes_printf(&text, "%s%.200s", names == 1 ? "throttled: " : ", ",
                            names > MOST_NAMES ? "..."
                                               : ut_catalog_bytes(totals->catalog, region->id));
    }
    if (names == 0)
        return;
    ut_bytes_printf(&text, ". %s", note);
    add(sections, &text, UT_WARNING_NOTED);
}

void ut_warnings_of_job(struct ut_bytes *sections, const struct ut_job_totals *totals,
                        bool prints_reported)
{
    add_reported(sections, totals->catalog, prints_reported);
    add_omissions(sections, totals);
    add_last_places(sections, totals);
    add_shared_cores(sections, totals);
    add_throttled(sections, totals, UT_PARADIGM_COMPILER);
    for (uint32_t paradigm = 0; paradigm < UT_PARADIGMS; paradigm++) {
        if (paradigm != UT_PARADIGM_COMPILER)
            add_throttled(sections, totals, paradigm);
    }
}

void ut_warnings_of_clocks(struct ut_bytes *sections, const struct ut_causality *causality)
{
    struct ut_bytes text = { 0 };
    char worst[UT_NUMBER_SIZE];

    if (causality->one_in == 0) {
        ut_bytes_printf(&text, "the trace lacks messages, so it was not checked whether any "
                               "between hosts arrive before they are sent");
        add(sections, &text, UT_WARNING_NOTED);
    } else if (causality->reversed > 0) {
        ut_bytes_printf(&text, "%" PRIu64 " of %" PRIu64 " messages", causality->reversed,
                        causality->checked);
        if (causality->one_in > 1)
            ut_bytes_printf(&text, " (a sample of one in %" PRIu64 ")", causality->one_in);
        ut_bytes_printf(&text,
                        " arrive before they are sent, by up to %s: the hosts' clocks could not be "
                        "aligned better",
                        ut_text_duration(worst, causality->worst_ns));
        add(sections, &text, UT_WARNING_PRINTED);
    }
}

void ut_warnings_of_archive(struct ut_bytes *sections, const struct ut_archive_outcome *outcome,
                            const char *shown_directory)
{
    struct ut_bytes text = { 0 };

    if (!outcome->problem[0])
        return;
    if (outcome->exists) {
        ut_bytes_printf(&text, "the archive lacks the events of ");
        ut_text_put_numbers(&text, "rank", &outcome->failed_ranks);
        ut_bytes_printf(&text, ", which could not be written");
    } else {
        ut_bytes_printf(&text, "the archive could not be written");
    }
    ut_bytes_printf(&text, " (%s); the events stay in %s/%s, for 'unitrace recover'",
                    outcome->problem, shown_directory, UT_SPOOL_NAME);
    add(sections, &text, UT_WARNING_PRINTED);
}
