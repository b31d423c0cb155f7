#include "tool/trace/otf2_reader.h"

#include "tool/trace/decode.h"
#include "tool/trace/local_definitions.h"

#include <otf2/otf2.h>

struct ut_otf2_reader {
    OTF2_EvtReader *events;
    uint64_t records_left;
};

#define RECORD                                                                                     \
    UT_UNUSED OTF2_LocationRef location, OTF2_TimeStamp ticks, UT_UNUSED uint64_t position,        \
        void *stream, UT_UNUSED OTF2_AttributeList *attributes
#define GO_ON(...) ((__VA_ARGS__), OTF2_CALLBACK_SUCCESS)

#define DEFINE_CALLBACK(id, record, name, FIELDS)                                                  \
    static OTF2_CallbackCode on_##record(RECORD FIELDS(UT_FIELD_PARAMETER))                        \
    {                                                                                              \
        return GO_ON(ut_decode_##name(stream, ticks FIELDS(UT_FIELD_ARGUMENT)));                   \
    }

UT_EVENT_RECORDS(DEFINE_CALLBACK)

static struct ut_caller caller_in(const struct ut_stream *stream, const OTF2_AttributeList *list)
{
    struct ut_caller caller = UT_NO_CALLER;

    for (uint32_t i = OTF2_AttributeList_GetNumberOfElements(list); i-- > 0;) {
        OTF2_AttributeRef attribute;
        OTF2_AttributeValue value;
        OTF2_Type type;

        OTF2_AttributeList_GetAttributeByIndex(list, i, &attribute, &type, &value);
        ut_decode_attribute(stream->trace, attribute, type, value.uint32, &caller);
    }
    return caller;
}

static OTF2_CallbackCode on_enter(RECORD, OTF2_RegionRef region)
{
    return GO_ON(ut_decode_enter(stream, ticks, region, caller_in(stream, attributes)));
}

static OTF2_CallbackCode on_leave(RECORD, OTF2_RegionRef region)
{
    return GO_ON(ut_decode_leave(stream, ticks, region));
}

static OTF2_CallbackCode on_context_enter(RECORD, OTF2_CallingContextRef context,
                                          UT_UNUSED uint32_t distance)
{
    return GO_ON(ut_decode_context_enter(stream, ticks, context, caller_in(stream, attributes)));
}

static OTF2_CallbackCode on_flush(RECORD, OTF2_TimeStamp end_ticks)
{
    return GO_ON(ut_decode_flush(stream, ticks, end_ticks));
}

static OTF2_CallbackCode on_program_begin(RECORD, OTF2_StringRef name, UT_UNUSED uint32_t count,
                                          UT_UNUSED const OTF2_StringRef *arguments)
{
    return GO_ON(ut_decode_program_begin(stream, ticks, name));
}

static OTF2_CallbackCode on_metric(RECORD, OTF2_MetricRef ref, uint8_t count,
                                   const OTF2_Type *types, const OTF2_MetricValue *values)
{
    return GO_ON(ut_decode_metric(stream, ticks, ref, count, types, values));
}

#define ON(record, function) OTF2_EvtReaderCallbacks_Set##record##Callback(callbacks, function)
#define SET_CALLBACK(id, record, name, FIELDS) ON(record, on_##record);

static void set_callbacks(OTF2_EvtReader *events, struct ut_stream *stream)
{
    OTF2_EvtReaderCallbacks *callbacks = ut_must(OTF2_EvtReaderCallbacks_New());

    UT_EVENT_RECORDS(SET_CALLBACK)
    ON(Enter, on_enter);
    ON(Leave, on_leave);
    ON(CallingContextEnter, on_context_enter);
    ON(BufferFlush, on_flush);
    ON(ProgramBegin, on_program_begin);
    ON(Metric, on_metric);
    OTF2_EvtReader_SetCallbacks(events, callbacks, stream);
    OTF2_EvtReaderCallbacks_Delete(callbacks);
}

struct ut_otf2_reader *ut_otf2_reader_open(struct ut_stream *stream, uint64_t most_records)
{
    if (!ut_trace_view_select(stream->trace, stream->location->ref))
        return NULL;
    ut_local_definitions_read(NULL, stream->trace, stream->location->ref);

    OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(stream->trace->reader, stream->location->ref);

    if (!events)
        return NULL;

    struct ut_otf2_reader *reader = UT_NEW(struct ut_otf2_reader, 0);

    *reader = (struct ut_otf2_reader){ events, most_records };
    set_callbacks(events, stream);
    return reader;
}

bool ut_otf2_reader_fill(struct ut_otf2_reader *reader, struct ut_stream *stream, uint32_t wanted)
{
    while (stream->count < wanted) {
        uint64_t count = 0;

        stream->is_damaged = reader->records_left-- == 0 ||
                             OTF2_EvtReader_ReadEvents(reader->events, 1, &count) != OTF2_SUCCESS;
        if (stream->is_damaged || count == 0)
            return false;
    }
    return true;
}

void ut_otf2_reader_close(struct ut_otf2_reader *reader, const struct ut_stream *stream)
{
    OTF2_Reader_CloseEvtReader(stream->trace->reader, reader->events);
    free(reader);
}
