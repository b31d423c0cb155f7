/* The track of the messages that a location sends or receives. The records are only roughly in the
 * order of time, since a message is known when both of its ends are. */
#ifndef UT_TRACKS_MESSAGES_H
#define UT_TRACKS_MESSAGES_H

#include "tool/index/store/contents.h"
#include "tool/tracks/tree.h"

struct ut_message_end {
    uint64_t ns, other_ns; /* they are equal if the trace lacks the other end */
    uint64_t bytes;
    uint32_t other; /* a location, or UT_NONE */
    uint32_t tag;
    bool is_send;
};

struct ut_message_ends UT_VECTOR(struct ut_message_end);

/* Its time is stored as an offset from `base_ns`. */
char *ut_message_end_encode(char *at, const struct ut_message_end *end, uint64_t base_ns);

/* Replaces an end by the one that was encoded with its time as the base. */
void ut_message_end_decode(const char **at, struct ut_message_end *end);

extern const struct ut_track_type ut_messages_track;

void ut_message_end_put(struct ut_track_writer *writer, const struct ut_message_end *end);

/* The keys of the totals are the classes of size and the receivers of what the location sends. */
#define UT_KEY_OF_RECEIVER(location) ((uint64_t)(location) + UT_SIZE_CLASSES)
enum { UT_MESSAGE_COUNT, UT_MESSAGE_BYTES };

/* Appends about one in `stride` of the messages that are under way within the range. */
void ut_messages_read(struct ut_track track, struct ut_time_range range, uint64_t stride,
                      struct ut_message_ends *ends);

#endif
