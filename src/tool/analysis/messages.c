/* Pairs sends with receives, in the order in which they were posted. A channel is a sender, a
 * receiver, a communicator and a tag; it has a ring of the messages that lack their other end. */
#include "tool/analysis/pass.h"

enum { SKEW_NS = 10000000 }; /* how far the clocks of two hosts may disagree */
enum { MOST_QUEUED = 1 << 21, FIRST_SWEEP = 1 << 12 }; /* for archives that lack receives */

struct message {
    struct message *next;
    struct ut_arrival sent, posted;
    struct ut_arrival pushed, fetched; /* at the calls that complete the send and the receive */
    struct ut_blocking_call *sender, *receiver; /* those calls */
    uint64_t bytes, received_ns;
    uint32_t from, to, tag, holders;
    bool has_send, has_receive, is_received, is_delivered;
};

static void drop(struct message *message)
{
    if (!message || --message->holders > 0)
        return;
    ut_blocking_drop(message->sender);
    ut_blocking_drop(message->receiver);
    free(message);
}

static struct message *take_oldest(struct ut_pass *pass, struct ut_map_slot *channel)
{
    struct message *newest = channel->pointer, *oldest = newest->next;

    newest->next = oldest->next;
    if (oldest == newest)
        channel->pointer = NULL;
    pass->queued_messages--;
    return oldest;
}

static void notify_listener(const struct ut_pass *pass, const struct message *message)
{
    struct ut_message_seen seen = { message->has_send ? message->sent.location : UT_NONE,
                                    message->is_received ? message->fetched.location : UT_NONE,
                                    message->sent.ns,
                                    message->received_ns,
                                    message->bytes,
                                    message->tag };

    if (pass->listener)
        pass->listener->message(pass->listener, &seen);
}

static void drop_unpaired(struct ut_pass *pass, struct message *message)
{
    notify_listener(pass, message);
    pass->analysis->is_paired = false;
    if (!pass->trace->lacks_messages)
        pass->trace->faults[message->has_send ? UT_FAULT_UNRECEIVED : UT_FAULT_UNSENT]++;
    drop(message);
}

/* A message's other end may have fallen into a pause, or cannot come any more. */
static bool is_lost(const struct ut_pass *pass, const struct message *message)
{
    const struct ut_pass_process *from = &pass->processes[message->from],
                                 *to = &pass->processes[message->to];

    if (message->has_send)
        return message->sent.ns < to->resumed_ns || to->is_paused || !to->has_events ||
               pass->queued_messages > MOST_QUEUED;
    return message->is_received &&
           message->received_ns + (from->has_paused || to->has_paused ? 0 : SKEW_NS) < pass->now;
}

/* Returns the newest message that is left. */
static struct message *drop_lost(struct ut_pass *pass, struct ut_map_slot *channel)
{
    struct message *newest;

    while ((newest = channel->pointer) && is_lost(pass, newest->next))
        drop_unpaired(pass, take_oldest(pass, channel));
    return newest;
}

/* A channel may never be used again, as when the tag is the number of the step. */
static void sweep(struct ut_pass *pass)
{
    struct ut_map kept = { 0 };

    UT_EACH_SLOT(channel, pass->channels) {
        if (drop_lost(pass, channel))
            ut_map_slot(&kept, channel->key)->pointer = channel->pointer;
    }
    ut_map_free(&pass->channels);
    pass->channels = kept;
    pass->queued_after_sweep = pass->queued_messages;
}

static uint64_t channel_of(uint32_t from, uint32_t to, const struct ut_trace_event *event)
{
    return ut_key_of(UT_PAIR(from, to), UT_PAIR(event->id, event->tag));
}

/* The message that this end belongs to, held for the caller. */
static struct message *find_message(struct ut_pass *pass, uint32_t from, uint32_t to,
                                    const struct ut_trace_event *event, bool is_send)
{
    if (UT_UNLIKELY(pass->queued_messages > 2 * pass->queued_after_sweep + FIRST_SWEEP))
        sweep(pass);

    struct ut_map_slot *channel = ut_map_slot(&pass->channels, channel_of(from, to, event));
    struct message *newest = drop_lost(pass, channel), *message;

    if (newest && newest->next->has_send != is_send) {
        message = take_oldest(pass, channel);
        if (!channel->pointer)
            ut_map_remove(&pass->channels, channel);
        return message;
    }
    message = ut_must(malloc(sizeof *message));
    *message = (struct message){ newest ? newest->next : message, .from = from, .to = to,
                                 .tag = event->tag, .holders = 2 };
    if (newest)
        newest->next = message;
    channel->pointer = message;
    pass->queued_messages++;
    return message;
}

static void deliver(struct ut_pass *pass, struct message *message)
{
    struct ut_blocking_call **polls = pass->locations[message->fetched.location].past_polls;

    /* The message may have come while the polling loop had lost its core. */
    for (int i = 0; i < UT_KEPT_POLLS && polls[i]; i++)
        ut_blocking_offer(pass, polls[i], UT_LATE_SENDER, message->sent,
                          (uint64_t)UT_GAPS_OF_IDLE * UT_POLL_GAP_NS);
    message->is_delivered = true;
    ut_ideal_depend(pass, &pass->locations[message->fetched.location], ut_ideal_ns(message->sent));
    pass->trace->faults[UT_FAULT_EARLY] +=
        message->received_ns < message->sent.ns && !pass->trace->states_clock_error;
    ut_blocking_offer(pass, message->receiver, UT_LATE_SENDER, message->sent, SKEW_NS);
    notify_listener(pass, message);
}

/* MPI may move a large message only once both ranks are back in a call. */
static void offer_arrivals(struct ut_pass *pass, struct message *message)
{
    if (!message->has_send || !message->has_receive)
        return;
    if (message->is_received && !message->is_delivered)
        deliver(pass, message);
    ut_blocking_offer(pass, message->sender, UT_LATE_RECEIVER, message->posted, 0);
    if (message->is_received)
        ut_blocking_offer(pass, message->sender, UT_LATE_RECEIVER, message->fetched, 0);
    if (message->sender && message->pushed.ns > message->sent.ns)
        ut_blocking_offer(pass, message->receiver, UT_LATE_SENDER, message->pushed, 0);
}

static void keep_request(struct ut_pass_process *rank, uint64_t request, struct message *message)
{
    struct ut_map_slot *slot = ut_map_slot(&rank->messages, ut_key_of(request, 0));

    drop(slot->pointer);
    slot->pointer = message;
}

static struct message *take_request(struct ut_pass_process *rank, uint64_t request)
{
    struct ut_map_slot *slot = ut_map_find(&rank->messages, ut_key_of(request, 0));
    struct message *message = slot ? slot->pointer : NULL;

    if (slot)
        ut_map_remove(&rank->messages, slot);
    return message;
}

static void complete_send(struct ut_pass *pass, struct ut_pass_location *location,
                          struct message *message)
{
    if (message && !message->sender) {
        message->sender = ut_blocking_hold(ut_blocking_call_of(pass, location));
        message->pushed = ut_arrival_of(pass, location);
        offer_arrivals(pass, message);
    }
    drop(message);
}

static void send(struct ut_pass *pass, struct ut_pass_location *location,
                 const struct ut_trace_event *event)
{
    struct message *message = find_message(pass, location->rank, event->peer, event, true);

    ut_message_totals_add(pass, location, event);
    message->has_send = true;
    message->sent = ut_arrival_of(pass, location);
    message->bytes = event->sent;
    if (event->has_request) {
        offer_arrivals(pass, message);
        keep_request(ut_process_of(pass, location), event->request, message);
    } else {
        complete_send(pass, location, message);
    }
}

static struct message *post(struct ut_pass *pass, const struct ut_pass_location *location,
                            const struct ut_trace_event *event, struct ut_arrival posted)
{
    uint64_t channel = channel_of(event->peer, location->rank, event);
    struct ut_map_slot *newest = &pass->newest_posts[channel % UT_NOTED_POSTS];
    struct message *message = find_message(pass, event->peer, location->rank, event, false);

    if (posted.ns < location->top->entered && newest->key == channel &&
        newest->number > posted.ns) {
        pass->trace->faults[UT_FAULT_OVERTAKEN]++;
        pass->analysis->is_paired = false;
    }
    *newest = (struct ut_map_slot){ channel, { posted.ns } };
    message->has_receive = true;
    message->posted = posted;
    offer_arrivals(pass, message);
    return message;
}

/* The receive's end is too far ahead to tell its channel, so only the time is kept. */
static struct message *post_without_channel(struct ut_arrival posted)
{
    struct message *message = UT_NEW(struct message, 0);

    *message = (struct message){ .posted = posted, .holders = 1 };
    return message;
}

static void receive(struct ut_pass *pass, struct ut_pass_location *location,
                    const struct ut_trace_event *event)
{
    struct message *message =
        event->has_request ? take_request(ut_process_of(pass, location), event->request) : NULL;

    if (!message || !message->has_receive || message->is_received) {
        bool lacked_channel = message && !message->has_receive && !message->has_send;
        struct ut_arrival posted = lacked_channel ? message->posted : ut_arrival_of(pass, location);

        drop(message);
        message = post(pass, location, event, posted);
    }
    message->is_received = true;
    message->received_ns = pass->now;
    message->bytes = message->has_send ? message->bytes : event->received;
    message->fetched = ut_arrival_of(pass, location);
    message->receiver = ut_blocking_hold(ut_blocking_call_of(pass, location));
    offer_arrivals(pass, message);
    drop(message);
}

void ut_messages_take(struct ut_pass *pass, struct ut_pass_location *location,
                      const struct ut_trace_event *event)
{
    struct ut_pass_process *rank = ut_process_of(pass, location);

    if (event->type == UT_TRACE_SEND)
        send(pass, location, event);
    else if (event->type == UT_TRACE_SEND_DONE)
        complete_send(pass, location, take_request(rank, event->request));
    else if (event->type == UT_TRACE_RECEIVE)
        receive(pass, location, event);
    else if (event->type == UT_TRACE_CANCELLED)
        drop(take_request(rank, event->request));
    else if (event->is_known)
        keep_request(rank, event->request,
                     post(pass, location, event, ut_arrival_of(pass, location)));
    else
        keep_request(rank, event->request, post_without_channel(ut_arrival_of(pass, location)));
}

void ut_messages_end(struct ut_pass *pass)
{
    UT_EACH_SLOT(channel, pass->channels) {
        while (channel->pointer)
            drop_unpaired(pass, take_oldest(pass, channel));
    }
    ut_map_free(&pass->channels);
    for (uint32_t i = 0; i < pass->location_count * UT_KEPT_POLLS; i++)
        ut_blocking_drop(pass->locations[i / UT_KEPT_POLLS].past_polls[i % UT_KEPT_POLLS]);
    for (uint32_t i = 0; i < ut_trace_process_count(pass->trace); i++) {
        UT_EACH_SLOT(request, pass->processes[i].messages)
            drop(request->pointer);
        ut_map_free(&pass->processes[i].messages);
    }
}
