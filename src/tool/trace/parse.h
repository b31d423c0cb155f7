/* Feeds a stream straight from a location's event file, which is several times faster than OTF2's
 * reader, and needs neither a whole chunk in memory nor an open file. */
#ifndef UT_TRACE_PARSE_H
#define UT_TRACE_PARSE_H

#include "tool/trace/stream.h"

/* NULL if the file has nothing that can be trusted. */
struct ut_parser *ut_parser_open(struct ut_stream *stream, struct ut_reading reading);

/* Decodes records until the stream has so many events. False at the end, or at damage. */
bool ut_parser_fill(struct ut_parser *parser, struct ut_stream *stream, uint32_t wanted);
void ut_parser_close(struct ut_parser *parser);

#endif
