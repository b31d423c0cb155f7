#include "tool/export/sqlite/trace_tables.h"

#include "tool/index/store/changes.h"

enum { BUFFER_BYTES = 1 << 16 };

#define NO_CALL UINT64_MAX

/* A sampled frame is no call, and so has the id and the depth of the call around it. */
struct ut_open_call {
    uint64_t id, start_ns;
    uint64_t children_ns;
    uint32_t region, path;
    uint32_t calls; /* that are open, up to this one */
    bool is_call;
};

static struct ut_field number_if(bool is_known, uint64_t number)
{
    return is_known ? UT_COUNT(NULL, number) : UT_NULL(NULL);
}

/* Calls get their ids in the order in which they start, and only if they are in the extract. For
 * one that starts before it, that shows at the first event inside. */
static void number_open_calls(struct ut_trace_tables *tables)
{
    size_t first = tables->open.count;

    while (first > 0 && tables->open.items[first - 1].id == NO_CALL &&
           tables->open.items[first - 1].calls > 0)
        first--;
    for (size_t i = first; i < tables->open.count; i++) {
        struct ut_open_call *call = &tables->open.items[i];

        call->id = call->is_call ? tables->next_id++ : call[-1].id;
    }
}

static void enter(struct ut_trace_tables *tables, const struct ut_trace_event *event, uint32_t path)
{
    bool is_call = tables->trace->regions.items[event->id].role != UT_TRACE_SAMPLED;
    uint32_t calls = is_call + (tables->open.count > 0 ? UT_LAST(tables->open).calls : 0);

    *UT_NEXT(&tables->open) =
        (struct ut_open_call){ NO_CALL, event->time, 0, event->id, path, calls, is_call };
}

static void leave(struct ut_trace_tables *tables, uint64_t ns)
{
    const struct ut_trace_location *location = &tables->trace->locations.items[tables->location];
    const struct ut_open_call *call = &tables->open.items[--tables->open.count];
    struct ut_open_call *caller = tables->open.count > 0 ? &UT_LAST(tables->open) : NULL;
    uint64_t start_ns = UT_MAX(call->start_ns, tables->extract->from_ns);
    uint64_t end_ns = UT_MIN(ns, tables->extract->to_ns);

    if (call->id == NO_CALL)
        return;
    if (caller)
        caller->children_ns += call->is_call ? end_ns - start_ns : call->children_ns;
    if (!call->is_call)
        return;

    uint32_t row = ut_report_row_of(tables->report, call->path);

    UT_TABLE_ADD(&tables->calls, UT_COUNT(NULL, call->id),
                 caller ? number_if(caller->id != NO_CALL, caller->id) : UT_NULL(NULL),
                 UT_COUNT(NULL, location->rank), UT_COUNT(NULL, location->process),
                 UT_COUNT(NULL, location->thread), number_if(row != UT_NONE, row),
                 ut_field_text(NULL, tables->trace->regions.items[call->region].name),
                 UT_COUNT(NULL, call->calls - 1), UT_DURATION(NULL, start_ns),
                 UT_DURATION(NULL, end_ns), UT_DURATION(NULL, end_ns - start_ns),
                 UT_DURATION(NULL, ut_minus(end_ns - start_ns, call->children_ns)),
                 UT_FLAG(NULL, start_ns != call->start_ns || end_ns != ns));
}

static void start(struct ut_listener *self, const struct ut_trace *trace)
{
    ((struct ut_trace_tables *)self)->trace = trace;
}

static void take_event(struct ut_listener *self, uint32_t location,
                       const struct ut_trace_event *event, uint32_t path)
{
    struct ut_trace_tables *tables = (struct ut_trace_tables *)self;

    if (location != tables->location) {
        tables->location = location;
        tables->is_wanted =
            ut_extract_has_rank(tables->extract, tables->trace->locations.items[location].rank);
        tables->open.count = 0;
    }
    if (!tables->is_wanted || event->type == UT_TRACE_VALUE)
        return;
    if (event->time >= tables->extract->from_ns)
        number_open_calls(tables);
    if (event->time > tables->extract->to_ns) {
        while (tables->open.count > 0)
            leave(tables, event->time);
        tables->is_wanted = false;
    } else if (event->type == UT_TRACE_ENTER) {
        enter(tables, event, path);
    } else if (event->type == UT_TRACE_LEAVE) {
        leave(tables, event->time);
    }
}

static bool has_end(const struct ut_trace_tables *tables, uint32_t location, uint64_t ns)
{
    return location != UT_NONE && ut_extract_has_time(tables->extract, ns) &&
           ut_extract_has_rank(tables->extract, tables->trace->locations.items[location].rank);
}

static void take_message(struct ut_listener *self, const struct ut_message_seen *message)
{
    static const struct ut_trace_location unknown;
    struct ut_trace_tables *tables = (struct ut_trace_tables *)self;
    const struct ut_trace_location *locations = tables->trace->locations.items;
    bool is_sent = message->from != UT_NONE, is_received = message->to != UT_NONE;
    const struct ut_trace_location *from = is_sent ? &locations[message->from] : &unknown;
    const struct ut_trace_location *to = is_received ? &locations[message->to] : &unknown;

    if (!has_end(tables, message->from, message->sent_ns) &&
        !has_end(tables, message->to, message->received_ns))
        return;
    /* The duration is negative if the hosts' clocks disagree by more than it. */
    UT_TABLE_ADD(
        &tables->messages, number_if(is_sent, from->rank), number_if(is_sent, from->process),
        number_if(is_sent, from->thread), number_if(is_received, to->rank),
        number_if(is_received, to->process), number_if(is_received, to->thread),
        UT_COUNT(NULL, message->tag), UT_SIZE(NULL, message->bytes),
        ut_known_if(is_sent, UT_DURATION(NULL, message->sent_ns)),
        ut_known_if(is_received, UT_DURATION(NULL, message->received_ns)),
        ut_known_if(
            is_sent && is_received,
            UT_REAL(NULL, (double)(int64_t)(message->received_ns - message->sent_ns) / 1e9)));
}

void ut_trace_tables_create(struct ut_trace_tables *tables, struct ut_database *database,
                            const struct ut_report *report, const struct ut_extract *extract)
{
    *tables =
        (struct ut_trace_tables){ { .start = start, .event = take_event, .message = take_message },
                                  .report = report,
                                  .extract = extract,
                                  .location = UT_NONE };
    ut_table_create(&tables->calls, database, "calls",
                    "id INTEGER PRIMARY KEY, parent INTEGER, "
                    "rank INTEGER, process INTEGER, thread INTEGER, path_id INTEGER, name TEXT, "
                    "depth INTEGER, start_s REAL, end_s REAL, duration_s REAL, exclusive_s REAL, "
                    "cut INTEGER");
    ut_table_create(&tables->messages, database, "messages",
                    "from_rank INTEGER, from_process INTEGER, from_thread INTEGER, "
                    "to_rank INTEGER, to_process INTEGER, to_thread INTEGER, "
                    "tag INTEGER, bytes INTEGER, sent_s REAL, received_s REAL, duration_s REAL");
    ut_table_create(&tables->counters, database, "counters",
                    "rank INTEGER, process INTEGER, thread INTEGER, name TEXT, unit TEXT, "
                    "time_s REAL, value REAL, cumulative INTEGER");
}

/* A listener is shown a thread's totals only as rates, and not all of them, so this reads the
 * timeline itself. */
static void add_readings(struct ut_trace_tables *tables, const struct ut_index *index,
                         uint32_t number)
{
    const struct ut_trace_location *location = &index->trace.locations.items[number];
    struct ut_column_reader column;

    ut_index_read_column(index, number, UT_TIMELINE_COLUMN, BUFFER_BYTES, &column);
    for (struct ut_timeline_entry entry = { 0 };
         ut_timeline_take(&column, &entry) && entry.ns <= tables->extract->to_ns;) {
        if (entry.type != UT_TIMELINE_VALUE || entry.ns < tables->extract->from_ns)
            continue;

        const struct ut_trace_metric *metric = &index->trace.metrics.items[entry.id];

        UT_TABLE_ADD(
            &tables->counters, UT_COUNT(NULL, location->rank), UT_COUNT(NULL, location->process),
            UT_COUNT(NULL, location->thread), ut_field_text(NULL, metric->name),
            ut_field_text(NULL, *metric->unit ? metric->unit : NULL), UT_DURATION(NULL, entry.ns),
            UT_REAL(NULL, entry.value), UT_FLAG(NULL, metric->is_total || metric->accumulates));
    }
    ut_column_reader_close(&column);
}

void ut_trace_tables_add_counters(struct ut_trace_tables *tables, const struct ut_index *index)
{
    for (uint32_t i = 0; index->trace.metrics.count > 0 && i < index->trace.locations.count; i++) {
        if (ut_extract_has_rank(tables->extract, index->trace.locations.items[i].rank))
            add_readings(tables, index, i);
    }
}

void ut_trace_tables_close(struct ut_trace_tables *tables)
{
    ut_table_close(&tables->calls);
    ut_table_close(&tables->messages);
    ut_table_close(&tables->counters);
    UT_VECTOR_FREE(&tables->open);
}
