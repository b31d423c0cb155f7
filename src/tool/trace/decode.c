/* Turns OTF2's records into a stream's events. */
#include "tool/trace/stream.h"

#include <otf2/otf2.h>

#define RECORD                                                                                     \
    UT_UNUSED OTF2_LocationRef location, UT_UNUSED OTF2_TimeStamp ticks,                           \
        UT_UNUSED uint64_t position, void *stream, UT_UNUSED OTF2_AttributeList *attributes
#define GO_ON(...) ((void)(__VA_ARGS__), OTF2_CALLBACK_SUCCESS)

static uint32_t find(struct ut_stream *stream, enum ut_trace_space space, uint32_t ref)
{
    uint32_t index = ut_trace_find(stream->trace, space, ref);

    stream->trace->faults[UT_FAULT_UNDEFINED] += index == UT_NONE;
    return index;
}

static void enter(struct ut_stream *stream, uint64_t ticks, uint32_t region,
                  const OTF2_AttributeList *attributes)
{
    const struct ut_trace *trace = stream->trace;
    uint32_t source = UT_NONE, stack = UT_NONE;

    for (uint32_t i = OTF2_AttributeList_GetNumberOfElements(attributes); i-- > 0;) {
        OTF2_AttributeRef attribute;
        OTF2_AttributeValue value;
        OTF2_Type type;

        OTF2_AttributeList_GetAttributeByIndex(attributes, i, &attribute, &type, &value);
        if (attribute == trace->source_attribute && type == OTF2_TYPE_SOURCE_CODE_LOCATION)
            source = ut_trace_find(trace, UT_SPACE_SOURCE, value.sourceCodeLocationRef);
        if (attribute == trace->stack_attribute && type == OTF2_TYPE_UINT32)
            stack = value.uint32;
    }
    if (region != UT_NONE)
        ut_stream_enter(stream, ticks, region, source, stack);
}

static void leave(struct ut_stream *stream, uint64_t ticks, uint32_t region)
{
    if (region != UT_NONE)
        ut_stream_leave(stream, ticks, region);
}

static uint32_t find_region(struct ut_stream *stream, OTF2_RegionRef ref)
{
    const struct ut_ids *regions = &stream->trace->regions_by_ref;

    return UT_LIKELY(ref < regions->count && regions->items[ref] != UT_NONE)
               ? regions->items[ref]
               : find(stream, UT_SPACE_REGION, ref);
}

static OTF2_CallbackCode on_enter(RECORD, OTF2_RegionRef region)
{
    return GO_ON(enter(stream, ticks, find_region(stream, region), attributes));
}

static OTF2_CallbackCode on_leave(RECORD, OTF2_RegionRef region)
{
    return GO_ON(leave(stream, ticks, find_region(stream, region)));
}

static OTF2_CallbackCode on_context_enter(RECORD, OTF2_CallingContextRef context,
                                          UT_UNUSED uint32_t distance)
{
    return GO_ON(enter(stream, ticks, find(stream, UT_SPACE_CONTEXT, context), attributes));
}

static OTF2_CallbackCode on_context_leave(RECORD, OTF2_CallingContextRef context)
{
    return GO_ON(leave(stream, ticks, find(stream, UT_SPACE_CONTEXT, context)));
}

static OTF2_CallbackCode on_sample(RECORD, UT_UNUSED OTF2_CallingContextRef context,
                                   UT_UNUSED uint32_t distance,
                                   UT_UNUSED OTF2_InterruptGeneratorRef generator)
{
    ((struct ut_stream *)stream)->trace->faults[UT_FAULT_SAMPLES]++;
    return GO_ON(ut_stream_add(stream, UT_TRACE_MARK, ticks));
}

/* A flush gets a region, so that its time does not count for the region that filled the buffer. */
static OTF2_CallbackCode on_flush(RECORD, OTF2_TimeStamp end_ticks)
{
    struct ut_stream *own = stream;
    uint32_t region = own->trace->flush_region;

    if (region != UT_NONE && ut_location_kind(own->location->kind)->has_call_tree) {
        ut_stream_enter(stream, ticks, region, UT_NONE, UT_NONE);
        ut_stream_leave(stream, end_ticks, region);
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_program_begin(RECORD, OTF2_StringRef name, UT_UNUSED uint32_t count,
                                          UT_UNUSED const OTF2_StringRef *arguments)
{
    struct ut_stream *own = stream;

    own->program = ut_trace_string(own->trace, name);
    return GO_ON(ut_stream_add(stream, UT_TRACE_MARK, ticks));
}

static OTF2_CallbackCode on_program_end(RECORD, int64_t status)
{
    if (status != OTF2_UNDEFINED_INT64)
        ((struct ut_stream *)stream)->location->exit_status = status;
    return GO_ON(ut_stream_add(stream, UT_TRACE_MARK, ticks));
}

/* On an inter-communicator, a rank is one of the group that the caller is not in. */
static const struct ut_trace_group *peers_of(struct ut_stream *stream, uint32_t id)
{
    const struct ut_trace_comm *comm = &stream->trace->comms.items[id];

    if (!comm->other)
        return comm->group;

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

static uint32_t world_rank(struct ut_stream *stream, uint32_t comm, uint32_t rank)
{
    const struct ut_trace_group *group = peers_of(stream, comm);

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

static struct ut_trace_event *add_message(struct ut_stream *stream, enum ut_trace_type type,
                                          uint64_t ticks, uint32_t peer, OTF2_CommRef ref,
                                          uint32_t tag, uint64_t bytes)
{
    uint32_t comm = ut_trace_find(stream->trace, UT_SPACE_COMM, ref);
    uint32_t rank = comm == UT_NONE ? UT_NONE : world_rank(stream, comm, peer);
    struct ut_trace_event *event =
        ut_stream_add(stream, rank == UT_NONE ? UT_TRACE_MARK : type, ticks);

    stream->trace->faults[UT_FAULT_UNDEFINED] += rank == UT_NONE;
    event->id = comm;
    event->peer = rank;
    event->tag = tag;
    *(type == UT_TRACE_SEND ? &event->sent : &event->received) = bytes;
    return event;
}

#define MESSAGE uint32_t peer, OTF2_CommRef comm, uint32_t tag, uint64_t bytes
#define ADD_MESSAGE(type) add_message(stream, type, ticks, peer, comm, tag, bytes)

static OTF2_CallbackCode on_send(RECORD, MESSAGE)
{
    return GO_ON(ADD_MESSAGE(UT_TRACE_SEND));
}

static OTF2_CallbackCode on_receive(RECORD, MESSAGE)
{
    return GO_ON(ADD_MESSAGE(UT_TRACE_RECEIVE));
}

static OTF2_CallbackCode on_isend(RECORD, MESSAGE, uint64_t request)
{
    return GO_ON(begin_request(stream, ADD_MESSAGE(UT_TRACE_SEND), request));
}

static OTF2_CallbackCode on_isend_done(RECORD, uint64_t request)
{
    return GO_ON(with_request(ut_stream_add(stream, UT_TRACE_SEND_DONE, ticks), request));
}

static OTF2_CallbackCode on_irecv_posted(RECORD, uint64_t request)
{
    return GO_ON(
        begin_request(stream, ut_stream_add(stream, UT_TRACE_RECEIVE_POSTED, ticks), request));
}

static OTF2_CallbackCode on_irecv(RECORD, MESSAGE, uint64_t request)
{
    struct ut_trace_event *event = ADD_MESSAGE(UT_TRACE_RECEIVE);

    with_request(event, request);
    return GO_ON(
        explain(stream, place_of_request(stream, request), UT_TRACE_RECEIVE_POSTED, event));
}

static OTF2_CallbackCode on_cancelled(RECORD, uint64_t request)
{
    struct ut_trace_event *event = ut_stream_add(stream, UT_TRACE_CANCELLED, ticks), *send;

    with_request(event, request);
    if ((send = take_beginning(stream, place_of_request(stream, request), UT_TRACE_SEND, event)))
        send->type = UT_TRACE_MARK;
    return OTF2_CALLBACK_SUCCESS;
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

static struct ut_trace_event *add_collective(struct ut_stream *stream, uint64_t ticks,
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

static void end_blocking(struct ut_stream *stream, const struct ut_trace_event *end)
{
    explain(stream, &stream->collective, UT_TRACE_COLLECTIVE_BEGIN, end);
}

#define COLLECTIVE                                                                                 \
    OTF2_CollectiveOp operation, OTF2_CommRef comm, uint32_t root, uint64_t sent, uint64_t received
#define ADD_COLLECTIVE(space, ref)                                                                 \
    add_collective(stream, ticks, operation, find(stream, space, ref), root, sent, received)

static OTF2_CallbackCode on_collective_begin(RECORD)
{
    ut_stream_add(stream, UT_TRACE_COLLECTIVE_BEGIN, ticks);
    return GO_ON(((struct ut_stream *)stream)->collective = newest_place(stream));
}

static OTF2_CallbackCode on_collective_end(RECORD, COLLECTIVE)
{
    return GO_ON(end_blocking(stream, ADD_COLLECTIVE(UT_SPACE_COMM, comm)));
}

static OTF2_CallbackCode on_window_end(RECORD, OTF2_CollectiveOp operation,
                                       UT_UNUSED OTF2_RmaSyncLevel level, OTF2_RmaWinRef window,
                                       uint32_t root, uint64_t sent, uint64_t received)
{
    return GO_ON(end_blocking(stream, ADD_COLLECTIVE(UT_SPACE_WINDOW, window)));
}

static OTF2_CallbackCode on_collective_posted(RECORD, uint64_t request)
{
    return GO_ON(
        begin_request(stream, ut_stream_add(stream, UT_TRACE_COLLECTIVE_BEGIN, ticks), request));
}

static OTF2_CallbackCode on_collective_done(RECORD, COLLECTIVE, uint64_t request)
{
    struct ut_trace_event *event = ADD_COLLECTIVE(UT_SPACE_COMM, comm);

    with_request(event, request);
    return GO_ON(
        explain(stream, place_of_request(stream, request), UT_TRACE_COLLECTIVE_BEGIN, event));
}

static OTF2_CallbackCode on_group_sync(RECORD, OTF2_RmaSyncLevel level, OTF2_RmaWinRef ref,
                                       OTF2_GroupRef with)
{
    const struct ut_trace *trace = ((struct ut_stream *)stream)->trace;
    const struct ut_map_slot *slot = ut_map_find(&trace->by_ref, UT_PAIR(UT_SPACE_GROUP, with));
    const struct ut_trace_group *group = slot ? slot->pointer : NULL;
    uint32_t window = find(stream, UT_SPACE_WINDOW, ref);

    for (uint32_t i = 0; group && window != UT_NONE && i < group->size; i++) {
        struct ut_trace_event *event = ut_stream_add(
            stream, group->ranks[i] == UT_NONE ? UT_TRACE_MARK : UT_TRACE_EPOCH_SYNC, ticks);

        event->id = window;
        event->peer = group->ranks[i];
        event->tag = level != OTF2_RMA_SYNC_LEVEL_NONE;
    }
    return OTF2_CALLBACK_SUCCESS;
}

static void add_window_lock(struct ut_stream *stream, enum ut_trace_type type, uint64_t ticks,
                            OTF2_RmaWinRef ref, uint32_t target, bool is_exclusive)
{
    uint32_t window = find(stream, UT_SPACE_WINDOW, ref);

    if (window == UT_NONE)
        return;

    struct ut_trace_event *event = ut_stream_add(stream, type, ticks);

    event->id = window;
    event->peer = world_rank(stream, window, target);
    event->tag = is_exclusive;
}

#define WINDOW_LOCK OTF2_RmaWinRef window, uint32_t target, UT_UNUSED uint64_t lock

static OTF2_CallbackCode on_window_lock(RECORD, WINDOW_LOCK, OTF2_LockType type)
{
    return GO_ON(add_window_lock(stream, UT_TRACE_WINDOW_LOCK, ticks, window, target,
                                 type == OTF2_LOCK_EXCLUSIVE));
}

static OTF2_CallbackCode on_window_unlock(RECORD, WINDOW_LOCK)
{
    return GO_ON(add_window_lock(stream, UT_TRACE_WINDOW_UNLOCK, ticks, window, target, false));
}

static void add_keyed(struct ut_stream *stream, enum ut_trace_type type, uint64_t ticks,
                      uint64_t key)
{
    ut_stream_add(stream, type, ticks)->request = ut_key_of(key, stream->location->owner);
}

static OTF2_CallbackCode on_acquire(RECORD, OTF2_Paradigm paradigm, uint32_t lock,
                                    UT_UNUSED uint32_t order)
{
    return GO_ON(add_keyed(stream, UT_TRACE_ACQUIRE, ticks, UT_PAIR(paradigm, lock)));
}

static OTF2_CallbackCode on_release(RECORD, OTF2_Paradigm paradigm, uint32_t lock,
                                    UT_UNUSED uint32_t order)
{
    return GO_ON(add_keyed(stream, UT_TRACE_RELEASE, ticks, UT_PAIR(paradigm, lock)));
}

/* A thread's beginning follows its creation, and a wait for it follows its end. */
static OTF2_CallbackCode on_thread_gives(RECORD, UT_UNUSED OTF2_CommRef contingent, uint64_t number)
{
    return GO_ON(add_keyed(
        stream, number == UT_UNSEEN_THREAD ? UT_TRACE_MARK : UT_TRACE_THREAD_GIVES, ticks, number));
}

static OTF2_CallbackCode on_thread_takes(RECORD, UT_UNUSED OTF2_CommRef contingent, uint64_t number)
{
    return GO_ON(add_keyed(stream, UT_TRACE_THREAD_TAKES, ticks, number));
}

static OTF2_CallbackCode on_fork(RECORD, UT_UNUSED OTF2_Paradigm paradigm,
                                 UT_UNUSED uint32_t threads)
{
    ut_stream_add(stream, UT_TRACE_FORK, ticks);
    return GO_ON(((struct ut_stream *)stream)->fork = newest_place(stream));
}

/* A fork that has had no team must not get the next one that the thread is a worker of. */
static OTF2_CallbackCode on_join(RECORD, UT_UNUSED OTF2_Paradigm paradigm)
{
    return GO_ON(((struct ut_stream *)stream)->fork = 0);
}

static OTF2_CallbackCode on_team(RECORD, OTF2_CommRef team)
{
    struct ut_trace_event *event = ut_stream_add(stream, UT_TRACE_TEAM, ticks);

    event->id = team;
    return GO_ON(explain(stream, &((struct ut_stream *)stream)->fork, UT_TRACE_FORK, event));
}

static OTF2_CallbackCode on_parameter(RECORD, OTF2_ParameterRef parameter, uint64_t value)
{
    struct ut_stream *own = stream;
    uint32_t count = own->count;

    while (count > 0 && own->events[count - 1].type == UT_TRACE_OFF_CORE)
        count--;
    if (parameter == own->trace->barrier_parameter && count > 0 &&
        own->events[count - 1].type == UT_TRACE_ENTER)
        own->events[count - 1].request = value;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_switch(RECORD, OTF2_MeasurementMode mode)
{
    return GO_ON(ut_stream_add(
        stream, mode == OTF2_MEASUREMENT_OFF ? UT_TRACE_PAUSE : UT_TRACE_RESUME, ticks));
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

static OTF2_CallbackCode on_metric(RECORD, OTF2_MetricRef ref, uint8_t count,
                                   const OTF2_Type *types, const OTF2_MetricValue *values)
{
    const struct ut_stream *own = stream;
    const struct ut_trace *trace = own->trace;
    uint32_t index = find(stream, UT_SPACE_CLASS, ref);

    if (index == UT_NONE)
        return OTF2_CALLBACK_SUCCESS;

    struct ut_trace_metric_class class = trace->classes.items[index];
    bool has_paths = class.is_synchronous && ut_location_kind(own->location->kind)->has_call_tree;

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
    return OTF2_CALLBACK_SUCCESS;
}

static void add_access(struct ut_stream *stream, uint64_t ticks, uint64_t sent, uint64_t received)
{
    struct ut_trace_event *event = ut_stream_add(stream, UT_TRACE_ACCESS, ticks);

    event->sent = sent;
    event->received = received;
}

#define ACCESS UT_UNUSED OTF2_RmaWinRef window, UT_UNUSED uint32_t target

static OTF2_CallbackCode on_put(RECORD, ACCESS, uint64_t bytes, UT_UNUSED uint64_t request)
{
    return GO_ON(add_access(stream, ticks, bytes, 0));
}

static OTF2_CallbackCode on_get(RECORD, ACCESS, uint64_t bytes, UT_UNUSED uint64_t request)
{
    return GO_ON(add_access(stream, ticks, 0, bytes));
}

static OTF2_CallbackCode on_atomic(RECORD, ACCESS, UT_UNUSED OTF2_RmaAtomicType type, uint64_t sent,
                                   uint64_t received, UT_UNUSED uint64_t request)
{
    return GO_ON(add_access(stream, ticks, sent, received));
}

static void add_io(struct ut_stream *stream, enum ut_trace_type type, uint64_t ticks,
                   OTF2_IoHandleRef handle, uint64_t request, uint64_t bytes)
{
    struct ut_trace_event *event = ut_stream_add(stream, type, ticks);

    event->id = handle;
    event->request = request;
    event->sent = bytes == OTF2_UNDEFINED_UINT64 ? 0 : bytes;
}

static OTF2_CallbackCode on_io_begin(RECORD, OTF2_IoHandleRef handle, OTF2_IoOperationMode mode,
                                     UT_UNUSED OTF2_IoOperationFlag flags,
                                     UT_UNUSED uint64_t bytes_asked, uint64_t request)
{
    if (mode == OTF2_IO_OPERATION_MODE_READ)
        add_io(stream, UT_TRACE_READ_BEGIN, ticks, handle, request, 0);
    if (mode == OTF2_IO_OPERATION_MODE_WRITE)
        add_io(stream, UT_TRACE_WRITE_BEGIN, ticks, handle, request, 0);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_io_done(RECORD, OTF2_IoHandleRef handle, uint64_t bytes,
                                    uint64_t request)
{
    return GO_ON(add_io(stream, UT_TRACE_IO_END, ticks, handle, request, bytes));
}

static OTF2_CallbackCode on_io_cancelled(RECORD, OTF2_IoHandleRef handle, uint64_t request)
{
    return GO_ON(add_io(stream, UT_TRACE_IO_END, ticks, handle, request, 0));
}

#define ON(record, function) OTF2_EvtReaderCallbacks_Set##record##Callback(callbacks, function)

bool ut_stream_listen(struct ut_stream *stream)
{
    OTF2_EvtReaderCallbacks *callbacks = ut_must(OTF2_EvtReaderCallbacks_New());

    ON(Enter, on_enter);
    ON(Leave, on_leave);
    ON(CallingContextEnter, on_context_enter);
    ON(CallingContextLeave, on_context_leave);
    ON(CallingContextSample, on_sample);
    ON(BufferFlush, on_flush);
    ON(ProgramBegin, on_program_begin);
    ON(ProgramEnd, on_program_end);
    ON(MpiSend, on_send);
    ON(MpiRecv, on_receive);
    ON(MpiIsend, on_isend);
    ON(MpiIsendComplete, on_isend_done);
    ON(MpiIrecvRequest, on_irecv_posted);
    ON(MpiIrecv, on_irecv);
    ON(MpiRequestCancelled, on_cancelled);
    ON(MpiCollectiveBegin, on_collective_begin);
    ON(MpiCollectiveEnd, on_collective_end);
    ON(RmaCollectiveBegin, on_collective_begin);
    ON(RmaCollectiveEnd, on_window_end);
    ON(RmaGroupSync, on_group_sync);
    ON(RmaRequestLock, on_window_lock);
    ON(RmaAcquireLock, on_window_lock);
    ON(RmaReleaseLock, on_window_unlock);
    ON(NonBlockingCollectiveRequest, on_collective_posted);
    ON(NonBlockingCollectiveComplete, on_collective_done);
    ON(ThreadAcquireLock, on_acquire);
    ON(ThreadReleaseLock, on_release);
    ON(ThreadCreate, on_thread_gives);
    ON(ThreadBegin, on_thread_takes);
    ON(ThreadEnd, on_thread_gives);
    ON(ThreadWait, on_thread_takes);
    ON(ThreadFork, on_fork);
    ON(ThreadJoin, on_join);
    ON(ThreadTeamBegin, on_team);
    ON(ParameterUnsignedInt, on_parameter);
    ON(MeasurementOnOff, on_switch);
    ON(Metric, on_metric);
    ON(RmaPut, on_put);
    ON(RmaGet, on_get);
    ON(RmaAtomic, on_atomic);
    ON(IoOperationBegin, on_io_begin);
    ON(IoOperationComplete, on_io_done);
    ON(IoOperationCancelled, on_io_cancelled);

    bool listens = OTF2_EvtReader_SetCallbacks(stream->reader, callbacks, stream) == OTF2_SUCCESS;

    OTF2_EvtReaderCallbacks_Delete(callbacks);
    return listens;
}
