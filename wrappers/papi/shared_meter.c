#include "shared_meter.h"

#include "base/descriptors.h"
#include "base/floats.h"
#include "base/guest.h"
#include "core/blocks.h"
#include "core/series.h"
#include "core/texts.h"
#include "core/warn.h"
#include "events.h"
#include "metrics/sums.h"
#include "results/unify/election.h"
#include "run/launcher.h"
#include "spool/writer.h"

#include <stdio.h>

/* The main thread spends about one part in so many of its time on reads, at most. */
enum { READ_SHARE = 50 };

/* Values are the bits of the event's type. */
struct shared_event {
    const struct ut_papi_event *papi;
    bool is_counted, has_failed;
    uint32_t metric;             /* of a sum */
    struct ut_definition *meter; /* of a sum; its value tells whether this process counts it */
    uint64_t last_read;          /* PAPI's value */
    uint64_t uncharged, charged, logged, total;
    struct ut_map cells;     /* node -> struct ut_spool_cells */
    struct ut_series series; /* of a level, or of a sum's rate */
    uint64_t sampled_total, sampled_ns;
};

/* The lock is taken with signals held back, and before those of the definitions and the spool. */
static struct {
    struct ut_lock lock;
    struct shared_event events[UT_MAX_EVENTS];
    size_t count;
    struct ut_papi_event running[UT_MAX_EVENTS]; /* those that are counted, in the same order */
    struct ut_papi_counters counters;
    bool has_sums, has_warned;
    atomic_bool counts_sums;
    uint64_t quickest_read, next_read; /* ticks; the main thread's */
} shared;

#define EACH(event)                                                                                \
    for (struct shared_event * (event) = shared.events; (event) < shared.events + shared.count;    \
         (event)++)

static bool counts_sum(const struct shared_event *event)
{
    return event->is_counted && !event->papi->is_level;
}

static void add(const struct shared_event *event, uint64_t *sum, uint64_t more)
{
    *sum = ut_sum_add(event->papi->type, *sum, more);
}

static bool read_raw(uint64_t values[UT_MAX_EVENTS])
{
    unsigned control = ut_floats_begin();
    bool has_read = ut_descriptors_are_intact() && ut_papi_read(&shared.counters, values);

    ut_floats_end(control);
    if (!has_read && !shared.has_warned)
        ut_warn("PAPI's events of a host or process could not always be read%s, so their counts "
                "may be too low",
                ut_descriptors_are_intact() ? "" : " after the program closed its descriptors");
    shared.has_warned |= !has_read;
    return has_read;
}

static bool read_all(void)
{
    uint64_t values[UT_MAX_EVENTS] = { 0 }, *value = values;

    if (!ut_papi_is_counting(&shared.counters) || !read_raw(values))
        return false;
    EACH(event) {
        if (counts_sum(event)) {
            uint64_t more = ut_sum_growth(event->papi->type, event->last_read, *value);

            add(event, &event->uncharged, more);
            add(event, &event->total, more);
        }
        if (event->is_counted)
            event->last_read = *value++;
    }
    return true;
}

static void define_sum(struct shared_event *event)
{
    const char *name = event->papi->name;
    struct ut_definition_key key = { .kind = UT_KIND_METER };

    event->metric = key.meter.metric = ut_papi_event_define(event->papi);
    event->meter = event->metric ? ut_define(key, name, strlen(name) + 1) : NULL;
    ut_definition_set_value(event->meter, "counted");
}

/* Another rank has counted the same, so the results must have none of it from this one. */
static void withdraw(struct shared_event *event)
{
    UT_EACH_SLOT(slot, event->cells)
        ((struct ut_spool_cells *)slot->pointer)->count = 0;
    ut_definition_set_value(event->meter, "");
    event->is_counted = false;
}

/* Returns how many of the wanted events count together. */
static size_t try_events(const bool wanted[UT_MAX_EVENTS])
{
    struct ut_refusals refusals = { "", "" };
    size_t count = 0;

    EACH(event) {
        if (!wanted[event - shared.events] || event->has_failed) {
            withdraw(event);
            continue;
        }
        shared.running[count] = *event->papi;

        const char *problem = ut_papi_event_try(shared.running, count);

        ut_refusals_add(&refusals, event->papi->name, problem);
        event->has_failed = problem != NULL;
        event->is_counted = !problem;
        count += !problem;
    }
    ut_refusals_flush(&refusals);
    return count;
}

static void restart(const bool wanted[UT_MAX_EVENTS])
{
    uint64_t values[UT_MAX_EVENTS] = { 0 }, *value = values;

    read_all();
    ut_papi_stop(&shared.counters);

    size_t count = try_events(wanted);
    const char *problem =
        count > 0 ? ut_papi_start(&shared.counters, shared.running, count, false) : NULL;

    if (problem)
        ut_warn("PAPI's events of a host or process are not counted: %s", problem);

    bool has_started = count > 0 && !problem && read_raw(values);

    if (!has_started)
        ut_papi_stop(&shared.counters);
    EACH(event) {
        event->is_counted &= has_started;
        if (event->is_counted)
            event->last_read = *value++;
        if (counts_sum(event) && !event->meter)
            define_sum(event);
        if (counts_sum(event))
            shared.counts_sums = true;
    }
}

static void count_only(const bool wanted[UT_MAX_EVENTS])
{
    struct ut_guest guest;
    bool changes = false;

    EACH(event)
        changes |= !event->has_failed && event->is_counted != wanted[event - shared.events];
    if (!changes)
        return;
    ut_guest_begin(&guest);

    unsigned control = ut_floats_begin();

    ut_lock_take(&shared.lock);
    if (ut_descriptors_are_intact())
        restart(wanted);
    else
        ut_warn("PAPI's events of some hosts are not counted, since the program has closed PAPI's "
                "descriptors");
    ut_lock_drop(&shared.lock);
    ut_floats_end(control);
    ut_guest_end(&guest);
}

void ut_shared_meter_configure(const struct ut_papi_event *events, size_t count)
{
    bool wanted[UT_MAX_EVENTS] = { false };

    for (size_t i = 0; i < count; i++) {
        shared.events[i].papi = &events[i];
        shared.has_sums |= !events[i].is_level;
        wanted[i] = events[i].scope != UT_PER_HOST ||
                    (ut_launch()->is_first_on_host && !ut_process_is_descendant);
    }
    shared.count = count;
    shared.quickest_read = UINT64_MAX;
    count_only(wanted);
}

void ut_shared_meter_forget(void)
{
    memset(&shared, 0, sizeof shared);
}

static uint64_t task_of(const struct shared_event *event)
{
    const char *host = ut_spool_header->identity.host, *name = event->papi->name;

    return ut_hash_bytes(ut_hash_bytes(0, host, strlen(host)), name, strlen(name)) | 1;
}

/* A rank that is counting already wins, since it has seen the time before MPI_Init. One that has
 * failed wins too, since the others of its host would fail alike. */
void ut_shared_meter_elect(const struct ut_transport *transport, UT_UNUSED bool has_spool)
{
    struct ut_candidacy candidacies[UT_MAX_EVENTS] = { 0 }, *next = candidacies;
    bool wanted[UT_MAX_EVENTS] = { false };

    if (!transport->send)
        return;
    EACH(event) {
        if (event->papi->scope == UT_PER_HOST)
            *next++ = (struct ut_candidacy){ task_of(event),
                                             event->is_counted ? 2 : event->has_failed, false };
    }
    if (!ut_elect(transport, candidacies, (size_t)(next - candidacies)))
        ut_warn("memory has run out, so some hosts may not count PAPI's events of the host");
    next = candidacies;
    EACH(event)
        wanted[event - shared.events] = event->papi->scope != UT_PER_HOST || next++->has_won;
    count_only(wanted);
}

bool ut_shared_meter_is_counting(void)
{
    return ut_papi_is_counting(&shared.counters);
}

bool ut_shared_meter_has_sums(void)
{
    return shared.has_sums;
}

static struct ut_spool_cells *obtain_cell(struct shared_event *event, const struct ut_thread *main,
                                          const struct ut_spool_node *node)
{
    return ut_cells_obtain(&event->cells, (uintptr_t)node, main->tree.location->index, node->index,
                           &event->metric, 1);
}

static void charge(struct shared_event *event, const struct ut_thread *main,
                   const struct ut_spool_node *node)
{
    if (event->cells.count == 0)
        obtain_cell(event, main, main->tree.root); /* shows that the location has counted */

    struct ut_spool_cells *block = event->uncharged ? obtain_cell(event, main, node) : NULL;

    if (block) {
        add(event, &block->cells[0].count, event->uncharged);
        add(event, &event->charged, event->uncharged);
        event->uncharged = 0;
    }
}

void ut_shared_meter_charge(struct ut_thread *main, const struct ut_spool_node *node, bool is_last)
{
    uint64_t before = ut_clock_now();
    struct ut_guest guest;

    if (!shared.counts_sums || (before < shared.next_read && !is_last))
        return;
    ut_guest_begin(&guest);
    ut_lock_take(&shared.lock);
    read_all();
    EACH(event) {
        if (counts_sum(event) && event->meter)
            charge(event, main, node);
    }
    ut_lock_drop(&shared.lock);
    ut_guest_end(&guest);

    uint64_t after = ut_clock_now();

    /* A first read that was held up must not keep the next ones away. */
    shared.quickest_read = UT_MIN(shared.quickest_read, after - before);
    shared.next_read = shared.next_read ? after + READ_SHARE * shared.quickest_read : after;
}

/* Only the main thread changes what has been charged, so this needs no lock. */
void ut_shared_meter_log(struct ut_thread *main)
{
    EACH(event) {
        if (event->logged != event->charged)
            ut_journal_append(&main->journal, UT_EVENT_READING, event->metric, main->journal.last,
                              &event->charged, 1);
        event->logged = event->charged;
    }
}

static struct ut_spool_cell *find_cell(const struct shared_event *event,
                                       const struct ut_spool_node *node)
{
    struct ut_spool_cells *block = ut_block_find(&event->cells, (uintptr_t)node);

    return block ? block->cells : NULL;
}

void ut_shared_meter_reset(const struct ut_spool_node *node)
{
    EACH(event) {
        struct ut_spool_cell *cell = find_cell(event, node);

        if (cell)
            cell->count = 0;
    }
}

size_t ut_shared_meter_counts(const struct ut_spool_node *node,
                              struct ut_shared_count counts[UT_MAX_EVENTS])
{
    struct ut_guest guest;
    size_t count = 0;

    if (!shared.counts_sums)
        return 0;
    ut_guest_begin(&guest);
    ut_lock_take(&shared.lock);
    if (!node)
        read_all();
    EACH(event) {
        const struct ut_spool_cell *cell = node ? find_cell(event, node) : NULL;
        uint64_t value = !node ? event->total : cell ? cell->count : 0;

        if (counts_sum(event) && event->papi->type != UT_VALUE_DOUBLE)
            counts[count++] = (struct ut_shared_count){ event->papi->name, value };
    }
    ut_lock_drop(&shared.lock);
    ut_guest_end(&guest);
    return count;
}

static void define_series(struct shared_event *event)
{
    const struct ut_papi_event *papi = event->papi;
    enum ut_scope scope = papi->scope == UT_PER_HOST ? UT_SCOPE_HOST : UT_SCOPE_PROCESS;
    char name[UT_EVENT_NAME_SIZE + 8], unit[UT_EVENT_UNIT_SIZE + 8];

    snprintf(name, sizeof name, "%s rate", papi->name);
    snprintf(unit, sizeof unit, "%s/s", ut_unit_is_named(papi->unit) ? papi->unit : "1");
    event->series =
        papi->is_level
            ? ut_series_define(papi->name, papi->unit, scope, UT_QUANTITY(papi->scope, papi->type))
            : ut_series_define(name, unit, scope, UT_QUANTITY(papi->scope, UT_VALUE_DOUBLE));
}

static void record_rate(struct shared_event *event, uint64_t ticks)
{
    enum ut_value_type type = event->papi->type;
    uint64_t now_ns = ut_clock_monotonic_ns();
    double more = ut_value_as_double(type, ut_sum_growth(type, event->sampled_total, event->total));

    if (event->sampled_ns && now_ns > event->sampled_ns)
        ut_series_record(&event->series,
                         ut_bits_of(more * 1e9 / (double)(now_ns - event->sampled_ns)), ticks);
    event->sampled_total = event->total;
    event->sampled_ns = now_ns;
}

void ut_shared_meter_sample(uint64_t ticks, bool with_rates)
{
    ut_lock_take(&shared.lock);

    bool has_read = read_all();

    EACH(event) {
        if (!has_read || !event->is_counted || !(event->papi->is_level || with_rates))
            continue;
        if (!event->series.counter)
            define_series(event);
        if (event->papi->is_level)
            ut_series_record(&event->series, event->last_read, ticks);
        else
            record_rate(event, ticks);
    }
    ut_lock_drop(&shared.lock);
}
