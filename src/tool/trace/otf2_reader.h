/* Feeds a stream from OTF2's own event reader, for the archives that parse.h does not read. */
#ifndef UT_TRACE_OTF2_READER_H
#define UT_TRACE_OTF2_READER_H

#include "tool/trace/stream.h"

/* OTF2 may read a damaged file for ever, so it is stopped after `most_records`. NULL on failure. */
struct ut_otf2_reader *ut_otf2_reader_open(struct ut_stream *stream, uint64_t most_records);

/* Decodes records until the stream has so many events. False at the end, or at damage. */
bool ut_otf2_reader_fill(struct ut_otf2_reader *reader, struct ut_stream *stream, uint32_t wanted);
void ut_otf2_reader_close(struct ut_otf2_reader *reader, const struct ut_stream *stream);

#endif
