/* Turns MPI's records into the items of steps. OTF2 tells the source of a receive, and the kind of
 * a collective, only at its end. That is written back to its start, however long ago that was. */
#include "tool/index/scan/scan.h"

/* A position in a column takes the lower bits of a number, and the thread the rest. */
enum { POSITION_BITS = 40 };

UT_INLINE struct ut_item_address address_of(const struct ut_trace_event *event)
{
    return (struct ut_item_address){ event->id, event->peer, event->tag, event->has_request,
                                     event->request };
}

UT_INLINE struct ut_item_address collective_address_of(const struct ut_trace_event *event)
{
    struct ut_item_address address = address_of(event);

    /* MPI lets a rank leave early if nothing is moved. */
    address.tag = ut_collective_tag(
        event->tag, event->operation,
        event->operation == UT_TRACE_BARRIER_OF_RANKS ||
            (event->operation == UT_TRACE_ALL_TO_ALL && event->received > 0 && event->sent > 0));
    return address;
}

UT_INLINE void put(struct ut_scan_location *location, enum ut_item_type type,
                   struct ut_item_address address)
{
    ut_item_put(&location->steps, &(struct ut_item){ type, .address = address });
}

static uint64_t key_of_request(uint64_t request, enum ut_item_type start)
{
    return ut_key_of(request, start);
}

static void start_request(struct ut_scan *scan, struct ut_scan_location *location,
                          enum ut_item_type type, const struct ut_trace_event *event,
                          struct ut_item_address address)
{
    if (event->is_known)
        put(location, type, address);
    else
        ut_map_slot(&scan->process.unknown_requests, key_of_request(event->request, type))->number =
            (uint64_t)(location->index - scan->process.first) << POSITION_BITS |
            ut_item_put_unknown(&location->steps, type);
}

/* Without an address, the start stays unknown. */
static void explain_start(struct ut_scan *scan, enum ut_item_type start, uint64_t request,
                          const struct ut_item_address *address)
{
    struct ut_map_slot *slot =
        ut_map_find(&scan->process.unknown_requests, key_of_request(request, start));

    if (!slot)
        return;
    if (address)
        ut_column_patch(&scan->process.locations[slot->number >> POSITION_BITS].steps,
                        slot->number % (UINT64_C(1) << POSITION_BITS), address, sizeof *address);
    ut_map_remove(&scan->process.unknown_requests, slot);
}

UT_INLINE uint32_t *balance_of(struct ut_scan *scan, const struct ut_trace_event *event,
                               bool is_send)
{
    struct ut_scan_process *process = &scan->process;
    uint32_t comm = event->id, peer = event->peer, tag = event->tag;
    struct ut_recent_channel *recent =
        &(is_send ? process->sent_on : process->received_on)[(peer + tag) % UT_RECENT_CHANNELS];

    if (UT_UNLIKELY(!recent->balance || recent->comm != comm || recent->peer != peer ||
                    recent->tag != tag)) {
        uint64_t channel = is_send ? ut_channel_of(process->rank, peer, comm, tag)
                                   : ut_channel_of(peer, process->rank, comm, tag);

        *recent = (struct ut_recent_channel){ comm, peer, tag,
                                              &UT_BALANCE_OF(scan->found->facts, channel) };
    }
    return recent->balance;
}

static UT_NOINLINE void send(struct ut_scan *scan, struct ut_scan_location *location,
                             const struct ut_trace_event *event)
{
    ++*balance_of(scan, event, true);
    ut_scan_note(scan, location, UT_NOTE_MESSAGE, event->peer, event->sent);
    ut_scan_count(scan, location, UT_SENT_TO_RANK, event->peer, event->sent);
    ut_scan_count(scan, location, UT_SENT_IN_SIZE, ut_size_class_of(event->sent), event->sent);
    ut_item_put(&location->steps, &(struct ut_item){ UT_ITEM_SEND, address_of(event), event->sent,
                                                     scan->now - location->top->entered });
}

/* Tells the receive's post, and the polls that have waited for it, what has come. */
static UT_NOINLINE void explain_receive(struct ut_scan *scan, struct ut_scan_location *location,
                                        const struct ut_trace_event *event)
{
    struct ut_item_address address = address_of(event);

    if (event->has_request)
        explain_start(scan, UT_ITEM_POST, event->request, &address);
    while (location->peek_count > 0)
        ut_column_patch(&location->steps, location->peeks[--location->peek_count], &address,
                        sizeof address);
}

static UT_NOINLINE void receive(struct ut_scan *scan, struct ut_scan_location *location,
                                const struct ut_trace_event *event)
{
    --*balance_of(scan, event, false);
    ut_scan_note(scan, location, UT_NOTE_RECEIVED, 0, event->received);
    ut_item_put(&location->steps,
                &(struct ut_item){ UT_ITEM_RECEIVE, address_of(event), event->received,
                                   scan->now - location->stepped_ns });
    if (UT_UNLIKELY(scan->process.unknown_requests.count > 0 || location->peek_count > 0))
        explain_receive(scan, location, event);
}

/* The first member counts down by as much as all others count up. */
static UT_NOINLINE void end_collective(struct ut_scan *scan, struct ut_scan_location *location,
                                       const struct ut_trace_event *event)
{
    const struct ut_trace_comm *comm = &scan->trace->comms.items[event->id];
    struct ut_item_address address = collective_address_of(event);
    uint32_t size = comm->group->size + (comm->other ? comm->other->size : 0);
    bool is_first = comm->group->size > 0 && comm->group->ranks[0] == scan->process.rank;

    put(location, UT_ITEM_COLLECTIVE_END, address);
    ut_notes_take(scan, location, event);
    if (size > 1)
        UT_BALANCE_OF(scan->found->facts,
                      ut_channel_of_collectives(event->id, event->has_request)) +=
            is_first ? 1 - size : 1;
    if (event->has_request)
        explain_start(scan, UT_ITEM_COLLECTIVE_START, event->request,
                      (struct ut_item_address[]){ address });
}

static void put_epoch(struct ut_scan_location *location, enum ut_item_type type,
                      const struct ut_trace_event *event, enum ut_epoch_call taker)
{
    put(location, type, (struct ut_item_address){ event->id, event->peer, .tag = taker });
}

/* MPI may hold an origin up for a late post in either of its two calls. */
static void sync_epoch(const struct ut_scan *scan, struct ut_scan_location *location,
                       const struct ut_trace_event *event)
{
    enum ut_epoch_call call = location->top->region == UT_NONE
                                  ? UT_NO_EPOCH_CALL
                                  : scan->trace->regions.items[location->top->region].epoch_call;

    if (call == UT_WIN_POST) {
        put_epoch(location, UT_ITEM_EPOCH_GIVE, event, UT_WIN_START);
        put_epoch(location, UT_ITEM_EPOCH_GIVE, event, UT_WIN_COMPLETE);
    } else if (call != UT_NO_EPOCH_CALL) {
        put_epoch(location, UT_ITEM_EPOCH_TAKE, event, call);
    }
    if (call == UT_WIN_COMPLETE)
        put_epoch(location, UT_ITEM_EPOCH_GIVE, event, UT_WIN_WAIT);
}

static UT_NOINLINE void put_other(struct ut_scan *scan, struct ut_scan_location *location,
                                  const struct ut_trace_event *event)
{
    switch (event->type) {
    case UT_TRACE_SEND_DONE:
        put(location, UT_ITEM_SEND_DONE, address_of(event));
        break;
    case UT_TRACE_RECEIVE_POSTED:
        start_request(scan, location, UT_ITEM_POST, event, address_of(event));
        break;
    case UT_TRACE_CANCELLED:
        put(location, UT_ITEM_CANCEL, address_of(event));
        explain_start(scan, UT_ITEM_POST, event->request, NULL);
        break;
    case UT_TRACE_COLLECTIVE_BEGIN:
        ut_notes_take(scan, location, event);
        start_request(scan, location, UT_ITEM_COLLECTIVE_START, event,
                      collective_address_of(event));
        break;
    case UT_TRACE_EPOCH_SYNC:
        sync_epoch(scan, location, event);
        break;
    default:
        put(location,
            event->type == UT_TRACE_WINDOW_LOCK ? UT_ITEM_WINDOW_LOCK : UT_ITEM_WINDOW_UNLOCK,
            address_of(event));
        break;
    }
}

/* Polls before such a call have waited for something else. */
static bool starts_something(const struct ut_scan_location *location,
                             const struct ut_trace_event *event)
{
    return event->type == UT_TRACE_SEND || event->type == UT_TRACE_RECEIVE_POSTED ||
           event->type == UT_TRACE_COLLECTIVE_BEGIN || event->type == UT_TRACE_WINDOW_LOCK ||
           (event->type == UT_TRACE_EPOCH_SYNC && location->top->role != UT_TRACE_POLL);
}

void ut_mpi_items_take(struct ut_scan *scan, struct ut_scan_location *location,
                       const struct ut_trace_event *event)
{
    struct ut_open_frame *top = location->top;
    bool starts = starts_something(location, event);

    /* Score-P has such a record in an MPI_Win_test that fails. */
    if (event->type == UT_TRACE_EPOCH_SYNC && top->role == UT_TRACE_POLL && !event->tag)
        return;
    if (UT_UNLIKELY(location->polls.is_on) && starts && location->mpi_depth == 1 &&
        !location->has_items)
        ut_step_polls(scan, location, top->entered);
    top->has_communicated = true;
    top->may_wait |= !starts;
    if (event->type == UT_TRACE_SEND)
        send(scan, location, event);
    else if (event->type == UT_TRACE_RECEIVE)
        receive(scan, location, event);
    else if (event->type == UT_TRACE_COLLECTIVE_END)
        end_collective(scan, location, event);
    else if (event->type == UT_TRACE_COLLECTIVE_BEGIN && !event->has_request)
        return;
    else
        put_other(scan, location, event);
    location->has_items = true;
    /* A record outside any call of MPI has only its own time. */
    if (UT_UNLIKELY(top->role < UT_TRACE_MPI))
        ut_step_point(location, scan->now);
}
