#include "results/unify/fit.h"

#include <stdlib.h>
#include <string.h>

/* Each round of moves reaches one host further. The margin outweighs rounding. */
enum { MOST_ROUNDS_TO_HALVE = 256, ROUNDS_PER_FOCUS = 32, MARGIN_NS = 16 };

/* Two hosts may be off in opposite ways, and more so long before the first measurement. */
enum { MOST_ERRORS_AT_MESSAGES = 4, MOST_ERRORS = 32 };

/* The root's clock is the first in its catalog. */
enum { LEADING_HOST = 0 };

/* A time in the job is told as one of this many steps. */
enum { STEPS = 1024, NARROWEST_FOCUS = 16 };

/* More than any fit can mend, and little enough for the arithmetic. */
#define MOST_EARLY_NS (UINT64_C(1) << 36)

/* Nanoseconds for one host at the job's start and at its end. */
struct at_ends {
    uint64_t ns[2];
};

/* The furthest that any host has moved each way, relative to the leading one. */
struct extent {
    uint64_t back_ns, forward_ns;
};

/* Of steps. */
struct span {
    int64_t first, last;
};

static const struct span NO_SPAN = { STEPS, 0 };

struct fit {
    const struct ut_transport *transport;
    const struct ut_message_ends *ends;
    uint32_t hosts;
    uint64_t length_ns;
    uint64_t stretch_ns;   /* the most by which the moves change a message's flight */
    uint64_t slack_ns;     /* that a message between hosts must have, once they move */
    struct at_ends *moves; /* by host; linear in between */
    uint64_t *earliest; /* by host: how early its worst receive comes, times STEPS, plus its step */
    struct span focus;  /* the steps of the worst receives in the previous rounds */
    struct span corrected; /* the steps of the worst receives since the focus was set */
};

static uint64_t moved(const struct fit *fit, const struct ut_message_end *end)
{
    const uint64_t *move = fit->moves[end->clock].ns;

    return end->ns + ut_timeline_move_at(move[0], move[1], fit->length_ns, (int64_t)end->ns);
}

/* Collective. */
static struct ut_causality compare(struct fit *fit)
{
    enum { CHECKED, REVERSED };
    enum { WORST, STRETCH };
    const struct ut_message_end *items = fit->ends->items;
    uint64_t counts[] = { 0, 0 }, worst_ns = 0, stretch_ns = 0;

    memset(fit->earliest, 0, fit->hosts * sizeof *fit->earliest);
    for (size_t i = 1; i < fit->ends->count; i++) {
        const struct ut_message_end *send = &items[i - 1], *receive = &items[i];

        if ((send->key ^ receive->key) != 1)
            continue;

        uint64_t sent = moved(fit, send), received = moved(fit, receive);
        uint64_t *earliest = &fit->earliest[receive->clock];
        uint64_t step = receive->ns / (fit->length_ns / STEPS + 1);

        stretch_ns = UT_MAX(stretch_ns,
                            (uint64_t)llabs((int64_t)(received - receive->ns - (sent - send->ns))));
        sent += send->clock != receive->clock ? fit->slack_ns : 0;
        counts[CHECKED]++;
        if (received < sent) {
            counts[REVERSED]++;
            worst_ns = UT_MAX(worst_ns, sent - received);
            *earliest = UT_MAX(*earliest, (sent - received) * STEPS + step);
        }
    }
    ut_tree_sum(fit->transport, counts, UT_COUNT_OF(counts));

    uint64_t maxima[] = { [WORST] = worst_ns, [STRETCH] = stretch_ns };

    ut_tree_maximum(fit->transport, maxima, UT_COUNT_OF(maxima));
    fit->stretch_ns = maxima[STRETCH];
    return (struct ut_causality){ .checked = counts[CHECKED],
                                  .reversed = counts[REVERSED],
                                  .worst_ns = maxima[WORST] };
}

/* The move that puts a receive right and is smallest at the ends of the focus. If those lay far
 * from the receives, each move would be nearly level and undo the one before. */
static void correct(struct at_ends *move, struct span focus, uint64_t early_ns, int64_t step)
{
    int64_t middle = (focus.first + focus.last) / 2, off = step - middle;
    int64_t reach = UT_MAX(focus.last - focus.first, NARROWEST_FOCUS) / 2;
    int64_t ns = (int64_t)UT_MIN(early_ns, MOST_EARLY_NS) + MARGIN_NS;

    for (int64_t end = 0; end < 2; end++) {
        move->ns[end] += (uint64_t)(ns * (reach * reach + (end * STEPS - middle) * off) /
                                    (reach * reach + off * off));
    }
}

/* Collective. Each host puts its worst receive right, which is the relaxation method for linear
 * inequalities. */
static void move_hosts(struct fit *fit)
{
    ut_tree_maximum(fit->transport, fit->earliest, fit->hosts);
    for (uint32_t host = 0; host < fit->hosts; host++) {
        uint64_t early_ns = fit->earliest[host] / STEPS;
        int64_t step = (int64_t)(fit->earliest[host] % STEPS);

        if (early_ns > 0) {
            correct(&fit->moves[host], fit->focus, early_ns, step);
            fit->corrected.first = UT_MIN(fit->corrected.first, step);
            fit->corrected.last = UT_MAX(fit->corrected.last, step);
        }
    }
}

/* What all hosts move alike keeps the messages' order. So the moves are taken relative to the
 * leading host's, whose durations then stay as they were measured. All hosts then move forward by
 * the same time, so that no event comes before the job's start. */
static struct extent hold_leading_host(struct fit *fit)
{
    struct at_ends leading = fit->moves[LEADING_HOST];
    struct extent extent = { 0, 0 };

    for (uint32_t host = 0; host < fit->hosts; host++) {
        for (int end = 0; end < 2; end++) {
            int64_t ns = (int64_t)(fit->moves[host].ns[end] -= leading.ns[end]);

            extent.back_ns = UT_MAX(extent.back_ns, (uint64_t)UT_MAX(-ns, 0));
            extent.forward_ns = UT_MAX(extent.forward_ns, (uint64_t)UT_MAX(ns, 0));
        }
    }
    for (uint32_t host = 0; host < fit->hosts; host++) {
        for (int end = 0; end < 2; end++)
            fit->moves[host].ns[end] += extent.back_ns;
    }
    return extent;
}

static struct ut_causality relax(struct fit *fit, uint32_t host, struct ut_timeline *timeline)
{
    struct ut_causality unmoved = compare(fit), found = unmoved;
    const uint64_t *own = fit->moves[host].ns;
    struct extent extent = { 0, 0 };
    uint64_t largest = 0, goal_ns = unmoved.worst_ns / 2;

    fit->slack_ns = MARGIN_NS;
    fit->focus = (struct span){ 0, STEPS };
    fit->corrected = NO_SPAN;
    for (int round = 1, stalled = 0; found.reversed > 0; round++) {
        move_hosts(fit);
        extent = hold_leading_host(fit);
        largest = UT_MAX(extent.back_ns, extent.forward_ns);
        found = compare(fit);
        if (++stalled > MOST_ROUNDS_TO_HALVE || largest > MOST_ERRORS * timeline->clock_error_ns ||
            fit->stretch_ns > MOST_ERRORS_AT_MESSAGES * timeline->clock_error_ns)
            return unmoved;
        if (found.worst_ns <= goal_ns) {
            goal_ns = found.worst_ns / 2;
            stalled = 0;
        }
        if (round % ROUNDS_PER_FOCUS == 0) {
            fit->focus = fit->corrected;
            fit->corrected = NO_SPAN;
        }
    }
    ut_timeline_move(timeline, own[0], own[1], extent.back_ns + extent.forward_ns);
    timeline->clock_error_ns += largest;
    return found;
}

bool ut_fit_clocks(const struct ut_transport *transport, const struct ut_message_ends *ends,
                   uint32_t hosts, uint32_t host, struct ut_timeline *timeline,
                   struct ut_causality *found)
{
    struct at_ends *room = calloc(hosts, 2 * sizeof *room);
    bool has_room = ut_tree_all(transport, room != NULL) && room;

    if (has_room) {
        struct fit fit = { transport,     ends,
                           hosts,         timeline->job_length_ns,
                           .moves = room, (uint64_t *)(room + hosts) };

        *found = relax(&fit, host, timeline);
    }
    free(room);
    return has_room;
}
