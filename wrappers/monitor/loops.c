#include "loops.h"

#include "base/amounts.h"
#include "spool/writer.h"

enum { MOST_LOOPS = 48 };

struct loop {
    struct ut_spool_loop *stored;
    uint64_t spacing;     /* the least ticks between two points, apart from the newest */
    uint64_t usual_ticks; /* from one visit to the next, lately; 0 if unknown */
    /* Since the newest point: the last reading, and how many have found the node open or closed. */
    uint64_t quiet_until;
    uint32_t times_open, times_closed;
    uint64_t visit_at_work; /* at the last reading that has found the thread in its own code */
    bool was_late;          /* one such reading after that visit */
    bool is_paused, has_ended;
};

static struct {
    struct loop all[MOST_LOOPS];
    size_t count;
    uint64_t full_at; /* the reading that has last looked for a loop to give way */
    struct loop *weakest;
} loops;

/* A visit is counted before its time is stored, so that time may still be the previous one's. */
static bool read_point(const volatile struct ut_spool_node *node, struct ut_loop_point *point)
{
    point->visit = node->visits;
    point->ticks = node->entered;
    return node->visits == point->visit && point->ticks > 0 &&
           (node->throttled == 0 || node->throttled == UT_STILL_TIMED);
}

static struct ut_loop_point newest_of(const struct loop *loop)
{
    return loop->stored->points[loop->stored->point_count - 1];
}

static uint64_t span_of(const struct loop *loop)
{
    return newest_of(loop).ticks - loop->stored->points[0].ticks;
}

static bool is_stale(const struct loop *loop, uint64_t now)
{
    return ut_minus(now, newest_of(loop).ticks) > span_of(loop);
}

/* That is the shortest of those that have stopped long ago, and else the innermost. */
static struct loop *find_weakest(uint64_t now)
{
    struct loop *stale = NULL, *innermost = NULL;

    for (struct loop *loop = loops.all; loop < loops.all + loops.count; loop++) {
        if (loop->stored->node == 0)
            return loop;
        if (is_stale(loop, now) && (!stale || span_of(loop) < span_of(stale)))
            stale = loop;
        if (!innermost || newest_of(loop).visit > newest_of(innermost).visit)
            innermost = loop;
    }
    return stale ? stale : innermost;
}

/* At most one loop gives way in a reading. One that goes on does so only to a node that has been
 * there for as long, with far fewer visits. */
static struct loop *find_room(struct ut_thread_timeseries *timeseries,
                              const struct ut_read_node *read, uint64_t now)
{
    enum { FEWEST_VISITS = 4 };
    struct loop *loop = &loops.all[loops.count];

    if (loops.count < MOST_LOOPS) {
        if (!(loop->stored = ut_spool_reserve(UT_BLOCK_LOOP, sizeof *loop->stored)))
            return NULL;
        ut_spool_commit();
        loops.count++;
        return loop;
    }
    if (loops.full_at != now)
        loops.weakest = find_weakest(now);
    loops.full_at = now;
    if (!(loop = loops.weakest) || read->visits < FEWEST_VISITS)
        return NULL;

    uint64_t age = ut_minus(now, read->first_ticks);

    if (loop->stored->node != 0 &&
        (age < span_of(loop) / 2 ||
         (!is_stale(loop, now) && 2 * read->visits > newest_of(loop).visit)))
        return NULL;
    timeseries->nodes[loop->stored->node].has_loop = false;
    loops.weakest = NULL;
    return loop;
}

void ut_loops_offer(struct ut_thread_timeseries *timeseries, struct ut_read_node *read,
                    uint64_t now)
{
    struct ut_loop_point point;

    if (!read_point(read->node, &point))
        return;
    if (read->first_ticks == 0) {
        read->first_ticks = point.ticks;
        read->first_visit = (uint32_t)UT_MIN(point.visit, UINT32_MAX);
        return;
    }

    struct loop *loop = find_room(timeseries, read, now);

    if (!loop)
        return;
    *loop = (struct loop){ .stored = loop->stored };
    loop->stored->node = 0;
    memset(loop->stored->stalls, 0, sizeof loop->stored->stalls);
    loop->stored->points[0] = (struct ut_loop_point){ read->first_visit, read->first_ticks };
    loop->stored->point_count = 1;
    loop->stored->was_paused = false;
    loop->stored->bursts = (struct ut_loop_bursts){ 0 };
    loop->stored->node = read->node->index;
    read->has_loop = true;
}

static void thin_out(struct loop *loop)
{
    struct ut_loop_point *points = loop->stored->points;
    uint16_t count = 1;

    loop->spacing = span_of(loop) / (UT_LOOP_POINTS * 2 / 3) + 1;
    for (size_t i = 1; i < UT_LOOP_POINTS; i++) {
        if (points[i].ticks - points[count - 1].ticks >= loop->spacing || i + 1 == UT_LOOP_POINTS)
            points[count++] = points[i];
    }
    loop->stored->point_count = count;
}

static void add_point(struct loop *loop, struct ut_loop_point point)
{
    struct ut_spool_loop *stored = loop->stored;

    if (stored->point_count == UT_LOOP_POINTS)
        thin_out(loop);

    uint16_t count = stored->point_count;

    if (count > 1 &&
        stored->points[count - 1].ticks - stored->points[count - 2].ticks < loop->spacing)
        count--;
    stored->points[count] = point;
    stored->point_count = count + 1;
}

/* The visits that have followed it before this reading are taken to be usual ones. */
static void note_stall(struct loop *loop, struct ut_loop_point start, struct ut_loop_point next)
{
    uint64_t others = ut_scaled(loop->usual_ticks, next.visit - start.visit - 1, 1);
    uint64_t least = ut_minus(UT_MIN(loop->quiet_until, next.ticks), start.ticks);
    struct ut_loop_stall stall = { start, next.ticks,
                                   UT_MAX(ut_minus(next.ticks - start.ticks, others), least),
                                   loop->usual_ticks, loop->times_open > loop->times_closed };
    struct ut_loop_stall *shortest = loop->stored->stalls;

    for (size_t i = 1; i < UT_LOOP_STALLS; i++) {
        if (ut_stall_excess(&loop->stored->stalls[i]) < ut_stall_excess(shortest))
            shortest = &loop->stored->stalls[i];
    }
    if (ut_stall_excess(&stall) > UT_MAX(ut_stall_excess(shortest), loop->usual_ticks / 2))
        *shortest = stall;
}

/* One long visit must not make the next ones look short. */
static void note_pace(struct loop *loop, uint64_t ticks)
{
    uint64_t usual = loop->usual_ticks;

    loop->usual_ticks = usual == 0      ? ticks
                        : ticks < usual ? (usual + ticks) / 2
                                        : usual + (UT_MIN(ticks, 4 * usual) - usual) / 4;
}

/* Several readings after the same visit count as one. */
static void note_bursts(struct loop *loop, struct ut_loop_point point, uint64_t now)
{
    struct ut_loop_bursts *bursts = &loop->stored->bursts;
    struct ut_loop_point first = loop->stored->points[0];
    uint64_t apart = ut_minus(now, first.ticks) / (ut_minus(point.visit, first.visit) + 1);

    if (bursts->readings == UINT16_MAX)
        return;
    if (point.visit != loop->visit_at_work) {
        bursts->readings++;
        for (uint32_t length = 1; length <= UT_LONGEST_BURST; length++)
            bursts->in_step[length - 1] += point.visit % length == 0;
        loop->visit_at_work = point.visit;
        loop->was_late = false;
    }
    if (!loop->was_late && ut_minus(now, point.ticks) > apart + apart / 4) {
        bursts->late++;
        loop->was_late = true;
    }
}

static void follow(struct loop *loop, const struct ut_spool_node *node, bool is_at_work,
                   uint64_t now)
{
    struct ut_loop_point newest = newest_of(loop), point;

    loop->is_paused |= ut_process_gate() & UT_GATE_PAUSED;
    if (!read_point(node, &point))
        return;
    if (is_at_work)
        note_bursts(loop, point, now);
    if (point.visit <= newest.visit || point.ticks <= newest.ticks) {
        loop->quiet_until = now;
        ++*(ut_node_is_open(node) ? &loop->times_open : &loop->times_closed);
        return;
    }
    loop->stored->was_paused |= loop->is_paused;
    if (loop->quiet_until && loop->usual_ticks)
        note_stall(loop, newest, point);
    note_pace(loop, (point.ticks - newest.ticks) / (point.visit - newest.visit));
    add_point(loop, point);
    loop->quiet_until = loop->times_open = loop->times_closed = 0;
}

void ut_loops_follow(struct ut_thread_timeseries *timeseries, uint64_t now)
{
    bool is_at_work = !timeseries->is_in_call;

    for (struct loop *loop = loops.all; loop < loops.all + loops.count; loop++) {
        if (loop->stored->node != 0 && !loop->has_ended)
            follow(loop, timeseries->nodes[loop->stored->node].node, is_at_work, now);
    }
}

void ut_loops_keep_stretches(struct ut_kept_stretches *kept)
{
    for (struct loop *loop = loops.all; loop < loops.all + loops.count; loop++) {
        if (loop->stored->node != 0)
            ut_kept_stretches_add(kept, loop->stored);
    }
}

void ut_loops_drop_all(void)
{
    for (size_t i = 0; i < loops.count; i++)
        loops.all[i].stored->node = 0;
}

void ut_loops_end_all(void)
{
    for (size_t i = 0; i < loops.count; i++)
        loops.all[i].has_ended = true;
}

void ut_loops_fork_child(void)
{
    loops.count = 0;
    loops.full_at = 0;
}
