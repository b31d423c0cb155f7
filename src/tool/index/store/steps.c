#include "tool/index/store/steps.h"

static uint64_t share_within(const struct ut_no_core_span *span, uint64_t ns, uint64_t from,
                             uint64_t to)
{
    return ut_share_of(ns, ut_minus(UT_MIN(span->to, to), UT_MAX(span->from, from)),
                       span->to - span->from);
}

uint64_t ut_no_core_within(const struct ut_no_core_spans *spans, uint64_t from, uint64_t to)
{
    uint64_t ns = 0;

    UT_FOR_EACH(span, *spans)
        ns += share_within(span, span->ns, from, to);
    return ns;
}

uint64_t ut_stalled_within(const struct ut_no_core_spans *spans, uint64_t from, uint64_t to)
{
    uint64_t ns = 0;

    UT_FOR_EACH(span, *spans)
        ns += share_within(span, span->stalled_ns, from, to);
    return ns;
}

uint64_t ut_item_put_unknown(struct ut_column_writer *column, enum ut_item_type type)
{
    static const struct ut_item_address unknown = { .comm = UT_NONE };
    char *at = ut_column_room(column, UT_ITEM_HEAD_BYTES + sizeof unknown);

    *at++ = (char)(type | UT_ITEM_IS_RAW);
    *at++ = UT_ITEM_HEAD_BYTES + sizeof unknown;
    memcpy(at, &unknown, sizeof unknown);
    column->at = at + sizeof unknown;
    return ut_column_position(column, at);
}

char *ut_poll_times_put(char *at, const struct ut_poll_times *times)
{
    at = ut_put_amount(ut_put_amount(at, times->ns), times->between_ns);
    at = ut_put_amount(ut_put_amount(at, times->deferred_ns), times->asleep_ns);
    at = ut_put_amount(ut_put_amount(at, times->no_core_inside_ns), times->no_core_between_ns);
    return ut_put_amount(ut_put_amount(at, times->stalled_inside_ns), times->stalled_between_ns);
}

void ut_poll_times_take(const char **at, struct ut_poll_times *times)
{
    times->ns = ut_take_amount(at);
    times->between_ns = ut_take_amount(at);
    times->deferred_ns = ut_take_amount(at);
    times->asleep_ns = ut_take_amount(at);
    times->no_core_inside_ns = ut_take_amount(at);
    times->no_core_between_ns = ut_take_amount(at);
    times->stalled_inside_ns = ut_take_amount(at);
    times->stalled_between_ns = ut_take_amount(at);
}

char *ut_step_put_tail(char *at, const struct ut_step *step)
{
    if (step->flags & UT_STEP_HAS_POLLS)
        at = ut_poll_times_put(ut_put_amount(at, step->poll_path), &step->polls);
    if (step->flags & UT_STEP_HAS_NO_CORE) {
        at = ut_put_amount(at, step->no_core.count);
        UT_FOR_EACH(span, step->no_core) {
            at = ut_put_amount(ut_put_amount(at, span->from), span->to - span->from);
            at = ut_put_amount(ut_put_amount(at, span->ns), span->stalled_ns);
        }
    }
    if (step->flags & UT_STEP_AWAITS) {
        at = ut_put_reference(ut_put_amount(at, step->kind), step->awaited.location);
        at = ut_put_amount(ut_put_amount(at, step->awaited.ns), step->since);
    }
    if (step->flags & UT_STEP_IN_GROUP)
        at = ut_put_amount(ut_put_amount(at, step->group), step->round);
    return at;
}

void ut_step_take_tail(const char **at, struct ut_step *step)
{
    if (step->flags & UT_STEP_HAS_POLLS) {
        step->poll_path = (uint32_t)ut_take_amount(at);
        ut_poll_times_take(at, &step->polls);
    }
    if (step->flags & UT_STEP_HAS_NO_CORE) {
        step->no_core.count = 0;
        for (uint64_t left = ut_take_amount(at); left > 0; left--) {
            struct ut_no_core_span *span = UT_NEXT(&step->no_core);

            span->from = ut_take_amount(at);
            span->to = span->from + ut_take_amount(at);
            span->ns = ut_take_amount(at);
            span->stalled_ns = ut_take_amount(at);
        }
    }
    if (step->flags & UT_STEP_AWAITS) {
        step->kind = (enum ut_wait_state)ut_take_amount(at);
        step->awaited.location = ut_take_reference(at);
        step->awaited.ns = ut_take_amount(at);
        step->since = ut_take_amount(at);
    }
    if (step->flags & UT_STEP_IN_GROUP) {
        step->group = (uint32_t)ut_take_amount(at);
        step->round = ut_take_amount(at);
    }
}
