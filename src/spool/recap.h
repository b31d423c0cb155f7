/* What remains of a series of events once all that has both begun and ended in it is taken out: the
 * ends of what was open before it, and then the beginnings of what is still open. Each window after
 * a location's head starts with the recap of those between, as void events. A reader that lacks
 * those windows thus still knows the open regions. None of this calls malloc. */
#ifndef UT_RECAP_H
#define UT_RECAP_H

#include "spool/decode.h"

struct ut_bracket {
    uint32_t type, id;
    uint64_t payload; /* its first word */
};

/* It starts zeroed. */
struct ut_recap {
    struct ut_bracket *brackets;
    size_t count, capacity;
    size_t ends; /* the first brackets, which are ends */
    bool failed; /* memory has run out */
};

/* Takes any event. */
void ut_recap_add_slowly(struct ut_recap *recap, enum ut_event_type type, uint32_t id,
                         uint64_t payload);

UT_INLINE void ut_recap_add(struct ut_recap *recap, enum ut_event_type type, uint32_t id,
                            uint64_t payload)
{
    if (type == UT_EVENT_ENTER && recap->count < recap->capacity)
        recap->brackets[recap->count++] = (struct ut_bracket){ UT_EVENT_ENTER, id, 0 };
    else if (type == UT_EVENT_LEAVE && recap->count > recap->ends &&
             recap->brackets[recap->count - 1].type == UT_EVENT_ENTER &&
             recap->brackets[recap->count - 1].id == id)
        recap->count--;
    else
        ut_recap_add_slowly(recap, type, id, payload);
}

enum { UT_MOST_RECAP_BRACKETS = 1024 };

/* Writes the recap as void events, and gives the number of words. Of more brackets than the limit,
 * it leaves out those in the middle. */
size_t ut_recap_encode(const struct ut_recap *recap, uint32_t *words);

void ut_recap_free(struct ut_recap *recap);

#endif
