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

static const char *read_definitions(struct ut_trace *trace)
{
    struct ut_records records = { .trace = trace };
    bool is_sound = ut_trace_inspect(trace, ".def").is_whole && ut_records_read(&records);

    if (is_sound) {
        ut_records_resolve_code(&records);
        ut_records_resolve_job(&records);
    }
    ut_records_free(&records);
    if (!is_sound)
        return "its file of definitions is missing or damaged";
    if (trace->ticks_per_second == 0)
        return "it does not say how fast its clock runs";
    return trace->locations.count == 0 ? "it defines no location" : NULL;
}

const char *ut_trace_open(struct ut_trace *trace, const char *anchor)
{
    memset(trace, 0, sizeof *trace);
    if (!ut_path_format(trace->anchor, "%s", anchor) || access(anchor, R_OK) != 0)
        return strerror(errno);
    OTF2_Error_RegisterCallback(keep_quiet, NULL);
    trace->reader = OTF2_Reader_Open(anchor);
    if (!trace->reader || OTF2_Reader_SetSerialCollectiveCallbacks(trace->reader) != OTF2_SUCCESS)
        return "it is not the anchor file of an OTF2 archive";
    trace->lacks_messages = denies(trace, "OTF2::MPI_COMMUNICATION_COMPLETE");
    trace->lacks_locks = denies(trace, "OTF2::THREAD_LOCK_EVENT_COMPLETE");
    trace->ends_early = denies(trace, UT_COMPLETE_PROPERTY);

    char *error = NULL;

    OTF2_Reader_GetProperty(trace->reader, UT_CLOCK_ERROR_PROPERTY, &error);
    trace->states_clock_error = error;
    free(error);
    ut_trace_read_checksums(trace);

    const char *problem = read_definitions(trace);

    UT_FOR_EACH(location, trace->locations)
        OTF2_Reader_SelectLocation(trace->reader, location->ref);
    if (!problem) {
        OTF2_Reader_OpenDefFiles(trace->reader);
        OTF2_Reader_OpenEvtFiles(trace->reader);
    }
    return problem;
}

void ut_trace_close(struct ut_trace *trace)
{
    if (trace->reader)
        OTF2_Reader_Close(trace->reader);
    UT_FOR_EACH(memory, trace->owned)
        free(*memory);
    UT_VECTOR_FREE(&trace->regions);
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
    ut_map_free(&trace->sides);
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

void ut_trace_put_faults(const struct ut_trace *trace, struct ut_bytes *texts)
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
        [UT_FAULT_OVERTAKEN] = "long-open receives that may be paired with a later send",
        [UT_FAULT_COLLECTIVE] = "collectives on which the ranks do not agree",
        [UT_FAULT_EARLY] = "messages that arrive before they are sent",
        [UT_FAULT_SKEWED] = "collectives that end before all have come, so its clocks disagree",
    };

    for (int fault = 0; fault < UT_FAULTS; fault++) {
        if (trace->faults[fault] > 0)
            UT_BYTES_ADD_TEXT(texts, "the archive has %s: %" PRIu64, sentences[fault],
                              trace->faults[fault]);
    }
}
