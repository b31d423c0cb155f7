#include "spool/recap.h"

#include "base/memory.h"
#include "spool/encode.h"

/* X(the type that begins something, the type that ends it) */
#define BRACKETS(X)                                                                                \
    X(ENTER, LEAVE)                                                                                \
    X(PAUSE, RESUME)                                                                               \
    X(COLLECTIVE_BEGIN, COLLECTIVE_END)                                                            \
    X(RMA_COLLECTIVE_BEGIN, RMA_COLLECTIVE_END)                                                    \
    X(THREAD_BEGIN, THREAD_END)                                                                    \
    X(FORK, JOIN)                                                                                  \
    X(TEAM_BEGIN, TEAM_END)

/* By type: the type that begins its bracket, or 0. */
#define BEGINNING(begin, end)                                                                      \
    [UT_EVENT_##begin] = UT_EVENT_##begin, [UT_EVENT_##end] = UT_EVENT_##begin,
static const uint8_t beginnings[UT_EVENT_TYPES] = { BRACKETS(BEGINNING) };

static void push(struct ut_recap *recap, struct ut_bracket bracket)
{
    struct ut_bracket *brackets =
        ut_pages_make_room(recap->brackets, &recap->capacity, recap->count, sizeof *brackets);

    recap->failed |= !brackets;
    if (brackets)
        (recap->brackets = brackets)[recap->count++] = bracket;
}

/* An end also ends what is open inside its bracket, such as the collective of a call that has
 * failed. A jump out of a signal handler may leave an end without a beginning. */
static void end(struct ut_recap *recap, struct ut_bracket bracket)
{
    bool ends_thread = bracket.type == UT_EVENT_THREAD_END, is_in_region = false;
    size_t searched = ends_thread ? recap->count : UT_MOST_RECAP_BRACKETS;

    for (size_t i = recap->count; i > recap->ends && searched > 0; i--, searched--) {
        const struct ut_bracket *open = &recap->brackets[i - 1];

        if (open->type == beginnings[bracket.type] &&
            (open->type != UT_EVENT_ENTER || open->id == bracket.id)) {
            recap->count = i - 1;
            return;
        }
        is_in_region |= open->type == UT_EVENT_ENTER;
    }
    if (is_in_region && !ends_thread)
        return;
    recap->count = recap->ends;
    push(recap, bracket);
    recap->ends = recap->count;
}

void ut_recap_add_slowly(struct ut_recap *recap, enum ut_event_type type, uint32_t id,
                         uint64_t payload)
{
    struct ut_bracket bracket = { type, id, payload };

    if (!beginnings[type])
        return;
    if (beginnings[type] == type)
        push(recap, bracket);
    else
        end(recap, bracket);
}

size_t ut_recap_encode(const struct ut_recap *recap, uint32_t *words)
{
    enum { HALF = UT_MOST_RECAP_BRACKETS / 2 };
    size_t used = 0;

    for (size_t i = 0; i < recap->count; i++) {
        if (i == HALF && recap->count > UT_MOST_RECAP_BRACKETS)
            i = recap->count - HALF;

        const struct ut_bracket *bracket = &recap->brackets[i];

        used += ut_journal_encode_void(words + used, bracket->type, bracket->id, bracket->payload);
    }
    return used;
}

void ut_recap_free(struct ut_recap *recap)
{
    ut_pages_free(recap->brackets, recap->capacity * sizeof *recap->brackets);
    *recap = (struct ut_recap){ 0 };
}
