/* Gives OTF2's event records their meaning: turns them into a stream's events. Their refs and times
 * are the archive's, and no longer the location's own. */
#ifndef UT_TRACE_DECODE_H
#define UT_TRACE_DECODE_H

#include "model/otf2_records.h"
#include "tool/trace/stream.h"

#include <otf2/OTF2_Events.h>

#define UT_DECLARE_DECODER(id, record, name, FIELDS)                                               \
    void ut_decode_##name(struct ut_stream *stream, uint64_t ticks FIELDS(UT_FIELD_PARAMETER));

UT_EVENT_RECORDS(UT_DECLARE_DECODER)

void ut_decode_flush(struct ut_stream *stream, uint64_t ticks, uint64_t end_ticks);
void ut_decode_program_begin(struct ut_stream *stream, uint64_t ticks, uint32_t name);
void ut_decode_metric(struct ut_stream *stream, uint64_t ticks, uint32_t ref, uint8_t count,
                      const OTF2_Type *types, const OTF2_MetricValue *values);
void ut_decode_context_enter(struct ut_stream *stream, uint64_t ticks, uint32_t context,
                             struct ut_caller caller);

/* For each attribute of a record. Only values of 32 bits matter. */
UT_INLINE void ut_decode_attribute(const struct ut_trace *trace, uint32_t attribute, OTF2_Type type,
                                   uint32_t value, struct ut_caller *caller)
{
    if (attribute == trace->source_attribute && type == OTF2_TYPE_SOURCE_CODE_LOCATION)
        caller->source = ut_trace_find(trace, UT_SPACE_SOURCE, value);
    if (attribute == trace->stack_attribute && type == OTF2_TYPE_UINT32)
        caller->stack = value;
}

/* Like ut_trace_find, and counts a fault for what is not defined. */
UT_INLINE uint32_t ut_decode_ref(struct ut_stream *stream, enum ut_trace_space space, uint32_t ref)
{
    uint32_t index = ut_trace_find(stream->trace, space, ref);

    if (UT_UNLIKELY(index == UT_NONE))
        stream->trace->faults[UT_FAULT_UNDEFINED]++;
    return index;
}

UT_INLINE void ut_decode_enter(struct ut_stream *stream, uint64_t ticks, uint32_t ref,
                               struct ut_caller caller)
{
    uint32_t region = ut_decode_ref(stream, UT_SPACE_REGION, ref);

    if (region != UT_NONE)
        ut_stream_enter(stream, ticks, region, caller);
}

UT_INLINE void ut_decode_leave(struct ut_stream *stream, uint64_t ticks, uint32_t ref)
{
    uint32_t region = ut_decode_ref(stream, UT_SPACE_REGION, ref);

    if (region != UT_NONE)
        ut_stream_leave(stream, ticks, region);
}

#endif
