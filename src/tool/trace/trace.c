#include "tool/trace/trace.h"

#include "base/files.h"
#include "base/text.h"
#include "results/archive/ids.h"
#include "tool/trace/files.h"
#include "tool/trace/records.h"

#include <errno.h>
#include <inttypes.h>
#include <otf2/otf2.h>
#include <unistd.h>

/* OTF2's look-ups slow down with the number of locations that a reader has seen. */
enum { MOST_SELECTED = 64 };

/* The calls' results say enough, and OTF2 would print to stderr. */
static OTF2_ErrorCode keep_quiet(UT_UNUSED void *context, UT_UNUSED const char *file,
                                 UT_UNUSED uint64_t line, UT_UNUSED const char *function,
                                 OTF2_ErrorCode code, UT_UNUSED const char *format,
                                 UT_UNUSED va_list arguments)
{
    return code;
}

static bool denies(const struct ut_trace *trace, const char *property)
{
    bool holds = true;

    return OTF2_Reader_GetBoolProperty(trace->reader, property, &holds) == OTF2_SUCCESS && !holds;
}

uint32_t ut_trace_find_in_map(const struct ut_trace *trace, enum ut_trace_space space, uint32_t ref)
{
    const struct ut_map_slot *slot = ut_map_find(&trace->by_ref, UT_PAIR(space, ref));

    return slot ? (uint32_t)slot->number : UT_NONE;
}

/* Most tools number their definitions from 0, with few gaps. */
static void list_small_refs(const struct ut_records *records, enum ut_record_kind kind,
                            enum ut_trace_space space)
{
    struct ut_trace *trace = records->trace;

    for (uint32_t ref = 0; ref < 2 * records->of_kind[kind].count; ref++)
        *UT_APPEND(&trace->by_small_ref[space]) = ut_trace_find_in_map(trace, space, ref);
}

static const char *read_definitions(struct ut_trace *trace)
{
    struct ut_records records = { .trace = trace };
    bool is_sound = ut_sound_definitions_size(trace, ".def") > 0 && ut_records_read(&records);

    if (is_sound) {
        ut_records_resolve_code(&records);
        ut_records_resolve_job(&records);
        list_small_refs(&records, UT_RECORD_REGION, UT_SPACE_REGION);
        list_small_refs(&records, UT_RECORD_CONTEXT, UT_SPACE_CONTEXT);
        list_small_refs(&records, UT_RECORD_SOURCE, UT_SPACE_SOURCE);
        list_small_refs(&records, UT_RECORD_CLASS, UT_SPACE_CLASS);
        list_small_refs(&records, UT_RECORD_COMM, UT_SPACE_COMM);
    }
    ut_records_free(&records);
    if (!is_sound)
        return "its file of definitions is missing or damaged";
    if (trace->ticks_per_second == 0)
        return "it does not say how fast its clock runs";
    return trace->locations.count == 0 ? "it defines no location" : NULL;
}

static bool open_reader(struct ut_trace *trace)
{
    trace->reader = OTF2_Reader_Open(trace->anchor);
    return trace->reader && OTF2_Reader_SetSerialCollectiveCallbacks(trace->reader) == OTF2_SUCCESS;
}

static uint64_t allowed_chunk(uint64_t bytes)
{
    return bytes >= OTF2_CHUNK_SIZE_MIN && bytes <= OTF2_CHUNK_SIZE_MAX ? bytes : 0;
}

static void read_format(struct ut_trace *trace)
{
    OTF2_FileSubstrate substrate = OTF2_SUBSTRATE_POSIX;
    uint64_t event_chunk = 0, definition_chunk = 0;
    uint8_t major = 0, minor, bugfix;

    OTF2_Reader_GetFileSubstrate(trace->reader, &substrate);
    OTF2_Reader_GetVersion(trace->reader, &major, &minor, &bugfix);
    OTF2_Reader_GetChunkSize(trace->reader, &event_chunk, &definition_chunk);
    trace->has_plain_files = substrate == OTF2_SUBSTRATE_POSIX;
    trace->prefers_otf2_reader = !trace->has_plain_files || major < 2;
    trace->event_chunk_bytes = allowed_chunk(event_chunk);
    trace->definition_chunk_bytes = allowed_chunk(definition_chunk);
}

const char *ut_trace_open(struct ut_trace *trace, const char *anchor)
{
    memset(trace, 0, sizeof *trace);
    if (!ut_path_format(trace->anchor, "%s", anchor) || access(anchor, R_OK) != 0)
        return strerror(errno);
    OTF2_Error_RegisterCallback(keep_quiet, NULL);
    if (!open_reader(trace))
        return "it is not the anchor file of an OTF2 archive";
    trace->lacks_messages = denies(trace, "OTF2::MPI_COMMUNICATION_COMPLETE");
    trace->lacks_locks = denies(trace, "OTF2::THREAD_LOCK_EVENT_COMPLETE");
    trace->ends_early = denies(trace, UT_COMPLETE_PROPERTY);

    char *error = NULL, *creator = NULL;

    OTF2_Reader_GetCreator(trace->reader, &creator);
    trace->is_ours = creator && strncmp(creator, "unitrace ", strlen("unitrace ")) == 0;
    free(creator);
    OTF2_Reader_GetProperty(trace->reader, UT_CLOCK_ERROR_PROPERTY, &error);
    trace->clock_error_ns = error ? UT_MIN(strtoull(error, NULL, 10), UT_LONGEST_NS) : 0;
    free(error);
    read_format(trace);
    ut_trace_read_checksums(trace);
    return read_definitions(trace);
}

void ut_trace_close(struct ut_trace *trace)
{
    if (trace->reader)
        OTF2_Reader_Close(trace->reader);
    UT_FOR_EACH(memory, trace->owned)
        free(*memory);
    UT_VECTOR_FREE(&trace->regions);
    for (int space = 0; space < UT_SPACES; space++)
        UT_VECTOR_FREE(&trace->by_small_ref[space]);
    UT_VECTOR_FREE(&trace->sources);
    UT_VECTOR_FREE(&trace->metrics);
    UT_VECTOR_FREE(&trace->locations);
    UT_VECTOR_FREE(&trace->hosts);
    UT_VECTOR_FREE(&trace->descendants);
    UT_VECTOR_FREE(&trace->comms);
    UT_VECTOR_FREE(&trace->classes);
    UT_VECTOR_FREE(&trace->owned);
    ut_map_free(&trace->by_ref);
    ut_map_free(&trace->checksums);
}

static void close_reader(struct ut_trace *view)
{
    if (view->reader)
        OTF2_Reader_Close(view->reader);
    view->reader = NULL;
    view->selected = 0;
}

static void open_files(struct ut_trace *view, uint32_t first, uint32_t count)
{
    if (!open_reader(view)) {
        close_reader(view);
        return;
    }
    for (uint32_t i = first; i < first + count; i++)
        OTF2_Reader_SelectLocation(view->reader, view->locations.items[i].ref);
    OTF2_Reader_OpenDefFiles(view->reader);
    OTF2_Reader_OpenEvtFiles(view->reader);
}

/* Where locations share files, OTF2 must know all of them before it opens those. */
void ut_trace_view_open(struct ut_trace *view, const struct ut_trace *trace, uint32_t first,
                        uint32_t count)
{
    *view = *trace;
    view->reader = NULL;
    if (!view->has_plain_files)
        open_files(view, first, count);
}

/* A reader that may be reading events is never replaced. */
bool ut_trace_view_select(struct ut_trace *view, uint64_t location_ref)
{
    if (!view->has_plain_files)
        return view->reader;
    if (view->selected++ == MOST_SELECTED && !view->prefers_otf2_reader)
        close_reader(view);
    if (!view->reader)
        open_files(view, 0, 0);
    return view->reader && OTF2_Reader_SelectLocation(view->reader, location_ref) == OTF2_SUCCESS;
}

void ut_trace_view_close(struct ut_trace *view)
{
    close_reader(view);
    ut_map_free(&view->sides);
}

const char *ut_trace_keep_text(struct ut_trace *trace, const char *text)
{
    struct ut_bytes copy = { 0 };

    ut_text_put_terminated(&copy, text);
    return *UT_APPEND(&trace->owned) = ut_must(copy.failed ? NULL : copy.data);
}

const char *ut_trace_string(const struct ut_trace *trace, uint32_t ref)
{
    const struct ut_map_slot *slot = ut_map_find(&trace->by_ref, UT_PAIR(UT_SPACE_STRING, ref));

    return slot ? slot->pointer : "";
}

void ut_trace_put_faults(const uint64_t faults[UT_FAULTS], struct ut_bytes *texts)
{
    static const char *const sentences[UT_FAULTS] = {
        [UT_FAULT_UNDEFINED] = "records that name something undefined, and are left out",
        [UT_FAULT_CROSSED] = "regions that are left before one inside them",
        [UT_FAULT_STRAY] = "leaves of a region that is not open, which are left out",
        [UT_FAULT_UNCLOSED] = "regions that are never left, and end with their thread",
        [UT_FAULT_DAMAGED] = "locations whose file is missing or damaged, and is read up to there",
        [UT_FAULT_SAMPLES] = "stack samples, which are left out",
        [UT_FAULT_FALLING] = "running totals that fall, which call paths do not count",
        [UT_FAULT_UNRECEIVED] = "sends without a receive, whose waiting is not found",
        [UT_FAULT_UNSENT] = "receives without a send, whose waiting is not found",
        [UT_FAULT_COLLECTIVE] = "collectives on which the ranks do not agree",
        [UT_FAULT_EARLY] = "messages that arrive before they are sent",
        [UT_FAULT_SKEWED] = "collectives that end before all have come, so its clocks disagree",
    };

    for (int fault = 0; fault < UT_FAULTS; fault++) {
        if (faults[fault] > 0)
            UT_BYTES_ADD_TEXT(texts, "the archive has %s: %" PRIu64, sentences[fault],
                              faults[fault]);
    }
}
