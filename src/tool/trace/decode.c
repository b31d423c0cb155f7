#include "tool/trace/decode.h"

#define RECORD struct ut_stream *stream, UT_UNUSED uint64_t ticks

void ut_decode_context_enter(RECORD, OTF2_CallingContextRef context, struct ut_caller caller)
{
    uint32_t region = ut_decode_ref(stream, UT_SPACE_CONTEXT, context);

    if (region != UT_NONE)
        ut_stream_enter(stream, ticks, region, caller);
}

void ut_decode_context_leave(RECORD, OTF2_CallingContextRef context)
{
    uint32_t region = ut_decode_ref(stream, UT_SPACE_CONTEXT, context);

    if (region != UT_NONE)
        ut_stream_leave(stream, ticks, region);
}

void ut_decode_sample(RECORD, UT_UNUSED OTF2_CallingContextRef context, UT_UNUSED uint32_t distance,
                      UT_UNUSED OTF2_InterruptGeneratorRef generator)
{
    stream->trace->faults[UT_FAULT_SAMPLES]++;
    ut_stream_add(stream, UT_TRACE_MARK, ticks);
}

/* A flush must not count for the region that filled the buffer. Another tool's gets a region. Ours
 * is a stall, which the profile has no path for, and which holds a thread up as a lack of cores
 * does. */
void ut_decode_flush(RECORD, OTF2_TimeStamp end_ticks)
{
    uint32_t region = stream->trace->flush_region;

    if (stream->trace->is_ours && end_ticks > ticks) {
        struct ut_trace_event *event = ut_stream_add(stream, UT_TRACE_OFF_CORE, end_ticks);
        double ns = (double)(end_ticks - ticks) * stream->trace->ns_per_tick;

        event->id = true;
        event->no_core_ns = (uint64_t)UT_MIN(ns, (double)UT_LONGEST_NS);
    } else if (region != UT_NONE && ut_location_kind(stream->location->kind)->has_call_tree) {
        ut_stream_enter(stream, ticks, region, UT_NO_CALLER);
        ut_stream_leave(stream, end_ticks, region);
    }
}

void ut_decode_program_begin(RECORD, OTF2_StringRef name)
{
    stream->program = ut_trace_string(stream->trace, name);
    ut_stream_add(stream, UT_TRACE_MARK, ticks);
}

void ut_decode_program_end(RECORD, int64_t status)
{
    if (status != OTF2_UNDEFINED_INT64)
        stream->location->exit_status = status;
    ut_stream_add(stream, UT_TRACE_MARK, ticks);
}

/* On an inter-communicator, a rank is one of the group that the caller is not in. */
static UT_NOINLINE const struct ut_trace_group *remote_group(struct ut_stream *stream, uint32_t id)
{
    const struct ut_trace_comm *comm = &stream->trace->comms.items[id];
    struct ut_map_slot *slot =
        ut_map_slot(&stream->trace->sides, UT_PAIR(id + 1, stream->location->rank));

    for (uint32_t i = 0; !slot->pointer && i < comm->group->size; i++) {
        if (comm->group->ranks[i] == stream->location->rank)
            slot->pointer = (void *)comm->other;
    }
    if (!slot->pointer)
        slot->pointer = (void *)comm->group;
    return slot->pointer;
}

UT_INLINE uint32_t world_rank(struct ut_stream *stream, uint32_t comm, uint32_t rank)
{
    const struct ut_trace_comm *defined = &stream->trace->comms.items[comm];
    const struct ut_trace_group *group =
        UT_UNLIKELY(defined->other) ? remote_group(stream, comm) : defined->group;

    if (group->is_self)
        return rank == 0 ? stream->location->rank : UT_NONE;
    group = group->is_global ? &stream->trace->world : group;
    return rank < group->size ? group->ranks[rank] : UT_NONE;
}

static uint64_t *place_of_request(struct ut_stream *stream, uint64_t request)
{
    return &stream->requests[ut_hash_word(request) % UT_NOTED_REQUESTS];
}

static uint64_t newest_place(const struct ut_stream *stream)
{
    return stream->dropped + stream->count - 1;
}

static void with_request(struct ut_trace_event *event, uint64_t request)
{
    event->has_request = true;
    event->request = request;
}

static void begin_request(struct ut_stream *stream, struct ut_trace_event *event, uint64_t request)
{
    with_request(event, request);
    *place_of_request(stream, request) = newest_place(stream);
}

/* The beginning of that kind at the place, if it is the end's and has not been handed on. */
static struct ut_trace_event *take_beginning(struct ut_stream *stream, uint64_t *place,
                                             enum ut_trace_type type,
                                             const struct ut_trace_event *end)
{
    struct ut_trace_event *event =
        *place >= stream->dropped ? &stream->events[*place - stream->dropped] : NULL;

    if (!event || event->type != type || event->request != end->request)
        return NULL;
    *place = 0;
    return event;
}

static void explain(struct ut_stream *stream, uint64_t *place, enum ut_trace_type type,
                    const struct ut_trace_event *end)
{
    struct ut_trace_event *beginning = take_beginning(stream, place, type, end);

    if (!beginning || end->type == UT_TRACE_MARK)
        return;

    uint64_t time = beginning->time;

    *beginning = *end;
    beginning->time = time;
    beginning->type = (uint8_t)type;
    beginning->is_known = true;
}

UT_INLINE struct ut_trace_event *add_message(struct ut_stream *stream, enum ut_trace_type type,
                                             uint64_t ticks, uint32_t peer, OTF2_CommRef ref,
                                             uint32_t tag, uint64_t bytes)
{
    uint32_t comm = ut_trace_find(stream->trace, UT_SPACE_COMM, ref);
    uint32_t rank = comm == UT_NONE ? UT_NONE : world_rank(stream, comm, peer);
    struct ut_trace_event *event =
        ut_stream_add(stream, rank == UT_NONE ? UT_TRACE_MARK : type, ticks);

    if (UT_UNLIKELY(rank == UT_NONE))
        stream->trace->faults[UT_FAULT_UNDEFINED]++;
    event->id = comm;
    event->peer = rank;
    event->tag = tag;
    *(type == UT_TRACE_SEND ? &event->sent : &event->received) = bytes;
    return event;
}

#define MESSAGE uint32_t peer, OTF2_CommRef comm, uint32_t tag, uint64_t bytes
#define ADD_MESSAGE(type) add_message(stream, type, ticks, peer, comm, tag, bytes)

void ut_decode_send(RECORD, MESSAGE)
{
    ADD_MESSAGE(UT_TRACE_SEND);
}

void ut_decode_receive(RECORD, MESSAGE)
{
    ADD_MESSAGE(UT_TRACE_RECEIVE);
}

void ut_decode_isend(RECORD, MESSAGE, uint64_t request)
{
    begin_request(stream, ADD_MESSAGE(UT_TRACE_SEND), request);
}

void ut_decode_isend_done(RECORD, uint64_t request)
{
    with_request(ut_stream_add(stream, UT_TRACE_SEND_DONE, ticks), request);
}

void ut_decode_irecv_posted(RECORD, uint64_t request)
{
    begin_request(stream, ut_stream_add(stream, UT_TRACE_RECEIVE_POSTED, ticks), request);
}

void ut_decode_irecv(RECORD, MESSAGE, uint64_t request)
{
    struct ut_trace_event *event = ADD_MESSAGE(UT_TRACE_RECEIVE);

    with_request(event, request);
    explain(stream, place_of_request(stream, request), UT_TRACE_RECEIVE_POSTED, event);
}

void ut_decode_cancelled(RECORD, uint64_t request)
{
    struct ut_trace_event *event = ut_stream_add(stream, UT_TRACE_CANCELLED, ticks), *send;

    with_request(event, request);
    if ((send = take_beginning(stream, place_of_request(stream, request), UT_TRACE_SEND, event)))
        send->type = UT_TRACE_MARK;
}

static enum ut_trace_operation class_of(OTF2_CollectiveOp operation)
{
    switch (operation) {
    case OTF2_COLLECTIVE_OP_BARRIER:
        return UT_TRACE_BARRIER_OF_RANKS;
    case OTF2_COLLECTIVE_OP_ALLGATHER:
    case OTF2_COLLECTIVE_OP_ALLGATHERV:
    case OTF2_COLLECTIVE_OP_ALLTOALL:
    case OTF2_COLLECTIVE_OP_ALLREDUCE:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK:
        return UT_TRACE_ALL_TO_ALL;
    case OTF2_COLLECTIVE_OP_BCAST:
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_SCATTERV:
        return UT_TRACE_FROM_ROOT;
    case OTF2_COLLECTIVE_OP_GATHER:
    case OTF2_COLLECTIVE_OP_GATHERV:
    case OTF2_COLLECTIVE_OP_REDUCE:
        return UT_TRACE_TO_ROOT;
    default:
        return UT_TRACE_LOOSE;
    }
}

UT_INLINE struct ut_trace_event *add_collective(struct ut_stream *stream, uint64_t ticks,
                                                OTF2_CollectiveOp operation, uint32_t comm,
                                                uint32_t root, uint64_t sent, uint64_t received)
{
    struct ut_trace_event *event =
        ut_stream_add(stream, comm == UT_NONE ? UT_TRACE_MARK : UT_TRACE_COLLECTIVE_END, ticks);

    event->id = comm;
    event->operation = (uint8_t)class_of(operation);
    event->tag = operation;
    event->peer = root == OTF2_COLLECTIVE_ROOT_SELF ? stream->location->rank
                  : comm == UT_NONE                 ? UT_NONE
                                                    : world_rank(stream, comm, root);
    event->sent = sent;
    event->received = received;
    return event;
}

#define COLLECTIVE                                                                                 \
    OTF2_CollectiveOp operation, OTF2_CommRef comm, uint32_t root, uint64_t sent, uint64_t received
#define ADD_COLLECTIVE(space, ref)                                                                 \
    add_collective(stream, ticks, operation, ut_decode_ref(stream, space, ref), root, sent,        \
                   received)

void ut_decode_collective_begin(RECORD)
{
    ut_stream_add(stream, UT_TRACE_COLLECTIVE_BEGIN, ticks);
}

void ut_decode_collective_end(RECORD, COLLECTIVE)
{
    ADD_COLLECTIVE(UT_SPACE_COMM, comm);
}

void ut_decode_window_end(RECORD, OTF2_CollectiveOp operation, UT_UNUSED OTF2_RmaSyncLevel level,
                          OTF2_RmaWinRef window, uint32_t root, uint64_t sent, uint64_t received)
{
    ADD_COLLECTIVE(UT_SPACE_WINDOW, window);
}

void ut_decode_collective_posted(RECORD, uint64_t request)
{
    begin_request(stream, ut_stream_add(stream, UT_TRACE_COLLECTIVE_BEGIN, ticks), request);
}

void ut_decode_collective_done(RECORD, COLLECTIVE, uint64_t request)
{
    struct ut_trace_event *event = ADD_COLLECTIVE(UT_SPACE_COMM, comm);

    with_request(event, request);
    explain(stream, place_of_request(stream, request), UT_TRACE_COLLECTIVE_BEGIN, event);
}

void ut_decode_group_sync(RECORD, OTF2_RmaSyncLevel level, OTF2_RmaWinRef window,
                          OTF2_GroupRef with)
{
    const struct ut_trace *trace = stream->trace;
    const struct ut_map_slot *slot = ut_map_find(&trace->by_ref, UT_PAIR(UT_SPACE_GROUP, with));
    const struct ut_trace_group *group = slot ? slot->pointer : NULL;
    uint32_t comm = ut_decode_ref(stream, UT_SPACE_WINDOW, window);

    for (uint32_t i = 0; group && comm != UT_NONE && i < group->size; i++) {
        struct ut_trace_event *event = ut_stream_add(
            stream, group->ranks[i] == UT_NONE ? UT_TRACE_MARK : UT_TRACE_EPOCH_SYNC, ticks);

        event->id = comm;
        event->peer = group->ranks[i];
        event->tag = level != OTF2_RMA_SYNC_LEVEL_NONE;
    }
}

static void add_window_lock(struct ut_stream *stream, enum ut_trace_type type, uint64_t ticks,
                            OTF2_RmaWinRef ref, uint32_t target, bool is_exclusive)
{
    uint32_t window = ut_decode_ref(stream, UT_SPACE_WINDOW, ref);

    if (window == UT_NONE)
        return;

    struct ut_trace_event *event = ut_stream_add(stream, type, ticks);

    event->id = window;
    event->peer = world_rank(stream, window, target);
    event->tag = is_exclusive;
}

#define WINDOW_LOCK OTF2_RmaWinRef window, uint32_t target, UT_UNUSED uint64_t lock

void ut_decode_window_lock(RECORD, WINDOW_LOCK, OTF2_LockType type)
{
    add_window_lock(stream, UT_TRACE_WINDOW_LOCK, ticks, window, target,
                    type == OTF2_LOCK_EXCLUSIVE);
}

void ut_decode_window_unlock(RECORD, WINDOW_LOCK)
{
    add_window_lock(stream, UT_TRACE_WINDOW_UNLOCK, ticks, window, target, false);
}

static void add_keyed(struct ut_stream *stream, enum ut_trace_type type, uint64_t ticks,
                      uint64_t key)
{
    ut_stream_add(stream, type, ticks)->request = ut_key_of(key, stream->location->owner);
}

void ut_decode_acquire(RECORD, OTF2_Paradigm paradigm, uint32_t lock, UT_UNUSED uint32_t order)
{
    add_keyed(stream, UT_TRACE_ACQUIRE, ticks, UT_PAIR(paradigm, lock));
}

void ut_decode_release(RECORD, OTF2_Paradigm paradigm, uint32_t lock, UT_UNUSED uint32_t order)
{
    add_keyed(stream, UT_TRACE_RELEASE, ticks, UT_PAIR(paradigm, lock));
}

/* A thread's beginning follows its creation, and a wait for it follows its end. */
void ut_decode_thread_gives(RECORD, UT_UNUSED OTF2_CommRef contingent, uint64_t number)
{
    add_keyed(stream, number == UT_UNSEEN_THREAD ? UT_TRACE_MARK : UT_TRACE_THREAD_GIVES, ticks,
              number);
}

void ut_decode_thread_takes(RECORD, UT_UNUSED OTF2_CommRef contingent, uint64_t number)
{
    add_keyed(stream, UT_TRACE_THREAD_TAKES, ticks, number);
}

void ut_decode_fork(RECORD, UT_UNUSED OTF2_Paradigm paradigm, UT_UNUSED uint32_t threads)
{
    ut_stream_add(stream, UT_TRACE_FORK, ticks);
    stream->fork = newest_place(stream);
}

/* A fork that has had no team must not get the next one that the thread is a worker of. */
void ut_decode_join(RECORD, UT_UNUSED OTF2_Paradigm paradigm)
{
    stream->fork = 0;
}

void ut_decode_team(RECORD, OTF2_CommRef team)
{
    struct ut_trace_event *event = ut_stream_add(stream, UT_TRACE_TEAM, ticks);

    event->id = team;
    explain(stream, &stream->fork, UT_TRACE_FORK, event);
}

void ut_decode_parameter(RECORD, OTF2_ParameterRef parameter, uint64_t value)
{
    uint32_t count = stream->count;

    while (count > 0 && stream->events[count - 1].type == UT_TRACE_OFF_CORE)
        count--;
    if (parameter == stream->trace->barrier_parameter && count > 0 &&
        stream->events[count - 1].type == UT_TRACE_ENTER)
        stream->events[count - 1].request = value;
}

void ut_decode_switch(RECORD, OTF2_MeasurementMode mode)
{
    ut_stream_add(stream, mode == OTF2_MEASUREMENT_OFF ? UT_TRACE_PAUSE : UT_TRACE_RESUME, ticks);
}

/* Gives UT_OFF_CORE_KINDS for any other metric. */
static enum ut_off_core off_core_kind(const struct ut_trace *trace, uint32_t metric)
{
    enum ut_off_core kind = 0;

    while (kind < UT_OFF_CORE_KINDS && trace->off_core_metrics[kind] != metric)
        kind++;
    return kind;
}

static void add_off_core(struct ut_stream *stream, uint64_t ticks, enum ut_off_core kind,
                         uint64_t total_ns)
{
    /* Sums of these must fit a signed number, whatever the file says. */
    total_ns = UT_MIN(total_ns, UT_LONGEST_NS);
    if (total_ns <= stream->off_core_ns[kind])
        return;

    struct ut_trace_event *event = ut_stream_add(stream, UT_TRACE_OFF_CORE, ticks);

    *(kind == UT_NO_CORE ? &event->no_core_ns : &event->asleep_ns) =
        total_ns - stream->off_core_ns[kind];
    stream->off_core_ns[kind] = total_ns;
}

void ut_decode_metric(RECORD, OTF2_MetricRef ref, uint8_t count, const OTF2_Type *types,
                      const OTF2_MetricValue *values)
{
    const struct ut_trace *trace = stream->trace;
    uint32_t index = ut_decode_ref(stream, UT_SPACE_CLASS, ref);

    if (index == UT_NONE)
        return;

    struct ut_trace_metric_class class = trace->classes.items[index];
    bool has_paths =
        class.is_synchronous && ut_location_kind(stream->location->kind)->has_call_tree;

    for (uint32_t i = 0; i < UT_MIN(count, class.size); i++) {
        if (class.members[i] == UT_NONE)
            continue;

        enum ut_off_core kind = off_core_kind(trace, class.members[i]);

        if (kind < UT_OFF_CORE_KINDS) {
            add_off_core(stream, ticks, kind, values[i].unsigned_int);
            continue;
        }

        const struct ut_trace_metric *metric = &trace->metrics.items[class.members[i]];
        struct ut_trace_event *event = ut_stream_add(stream, UT_TRACE_VALUE, ticks);

        event->id = class.members[i] + (has_paths && metric->accumulates);
        event->value =
            metric->scale * (types[i] == OTF2_TYPE_DOUBLE  ? values[i].floating_point
                             : types[i] == OTF2_TYPE_INT64 ? (double)values[i].signed_int
                                                           : (double)values[i].unsigned_int);
    }
}

static void add_access(struct ut_stream *stream, uint64_t ticks, uint64_t sent, uint64_t received)
{
    struct ut_trace_event *event = ut_stream_add(stream, UT_TRACE_ACCESS, ticks);

    event->sent = sent;
    event->received = received;
}

#define ACCESS UT_UNUSED OTF2_RmaWinRef window, UT_UNUSED uint32_t target

void ut_decode_put(RECORD, ACCESS, uint64_t bytes, UT_UNUSED uint64_t request)
{
    add_access(stream, ticks, bytes, 0);
}

void ut_decode_get(RECORD, ACCESS, uint64_t bytes, UT_UNUSED uint64_t request)
{
    add_access(stream, ticks, 0, bytes);
}

void ut_decode_atomic(RECORD, ACCESS, UT_UNUSED OTF2_RmaAtomicType type, uint64_t sent,
                      uint64_t received, UT_UNUSED uint64_t request)
{
    add_access(stream, ticks, sent, received);
}

static void add_io(struct ut_stream *stream, enum ut_trace_type type, uint64_t ticks,
                   OTF2_IoHandleRef handle, uint64_t request, uint64_t bytes)
{
    struct ut_trace_event *event = ut_stream_add(stream, type, ticks);

    event->id = handle;
    event->request = request;
    event->sent = bytes == OTF2_UNDEFINED_UINT64 ? 0 : bytes;
}

void ut_decode_io_begin(RECORD, OTF2_IoHandleRef handle, OTF2_IoOperationMode mode,
                        UT_UNUSED OTF2_IoOperationFlag flags, UT_UNUSED uint64_t bytes_asked,
                        uint64_t request)
{
    if (mode == OTF2_IO_OPERATION_MODE_READ)
        add_io(stream, UT_TRACE_READ_BEGIN, ticks, handle, request, 0);
    if (mode == OTF2_IO_OPERATION_MODE_WRITE)
        add_io(stream, UT_TRACE_WRITE_BEGIN, ticks, handle, request, 0);
}

void ut_decode_io_done(RECORD, OTF2_IoHandleRef handle, uint64_t bytes, uint64_t request)
{
    add_io(stream, UT_TRACE_IO_END, ticks, handle, request, bytes);
}

void ut_decode_io_cancelled(RECORD, OTF2_IoHandleRef handle, uint64_t request)
{
    add_io(stream, UT_TRACE_IO_END, ticks, handle, request, 0);
}

void ut_decode_io_open(RECORD, OTF2_IoHandleRef handle, UT_UNUSED uint8_t mode,
                       UT_UNUSED uint32_t creation_flags, UT_UNUSED uint32_t status_flags)
{
    add_io(stream, UT_TRACE_FILE_USED, ticks, handle, 0, 0);
}

void ut_decode_io_close(RECORD, OTF2_IoHandleRef handle)
{
    add_io(stream, UT_TRACE_FILE_USED, ticks, handle, 0, 0);
}

void ut_decode_io_seek(RECORD, OTF2_IoHandleRef handle, UT_UNUSED int64_t offset,
                       UT_UNUSED OTF2_IoSeekOption whence, UT_UNUSED uint64_t result)
{
    add_io(stream, UT_TRACE_FILE_USED, ticks, handle, 0, 0);
}
