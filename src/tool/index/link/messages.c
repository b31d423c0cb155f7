/* Pairs sends with receives, in the order in which they were posted. Each channel has a ring of the
 * messages that lack their other end. The epochs of a window are paired in the same way. */
#include "tool/index/link/link.h"

enum { MOST_QUEUED = 1 << 21, FIRST_SWEEP = 1 << 12 }; /* for archives that lack receives */

/* Two arrivals are alike if they differ by less than one part in this many of the waiting. */
enum { ALIKE_PART = 10 };

struct message {
    struct message *next;
    struct ut_arrival sent, posted;
    struct ut_arrival pushed, fetched;    /* at the calls that complete the send and the receive */
    uint64_t bytes, sent_ns, received_ns; /* the times of the records, within their calls */
    uint32_t to, tag, holders;
    uint32_t slot;   /* that has `sent` */
    uint32_t waiter; /* the location that is held back for the send, or UT_NONE */
    bool has_send, has_receive, is_received;
    bool is_pushed;    /* the call that completes the send has come */
    bool is_withdrawn; /* from its ring */
    bool is_of_epoch;
};

static void drop(struct ut_link *link, struct message *message)
{
    if (message && --message->holders == 0) {
        message->next = link->free_messages;
        link->free_messages = message;
    }
}

UT_INLINE struct message *new_message(struct ut_link *link, uint32_t to, uint32_t tag)
{
    struct message *message = link->free_messages;
    uint32_t slot = message ? message->slot : link->facts.slot_count++;

    if (message)
        link->free_messages = message->next;
    else
        message = ut_must(malloc(sizeof *message));
    if (link->free_messages)
        ut_prefetch(link->free_messages, sizeof *message + UT_CACHE_LINE);
    message->pushed.ns = 0;
    message->to = to;
    message->tag = tag;
    message->holders = 2;
    message->slot = slot;
    message->waiter = UT_NONE;
    message->has_send = message->has_receive = message->is_received = false;
    message->is_withdrawn = message->is_of_epoch = false;
    return message;
}

static struct message *take_oldest(struct ut_link *link, struct ut_map_slot *channel)
{
    struct message *newest = channel->pointer, *oldest = newest->next;

    newest->next = oldest->next;
    if (oldest == newest)
        channel->pointer = NULL;
    link->queued_messages--;
    return oldest;
}

static void notify_listener(const struct ut_link *link, const struct message *message)
{
    struct ut_message_seen seen = { message->has_send ? message->sent.location : UT_NONE,
                                    message->is_received ? message->fetched.location : UT_NONE,
                                    message->has_send ? message->sent_ns : 0,
                                    message->is_received ? message->received_ns : 0,
                                    message->bytes,
                                    message->tag };

    link->listener->message(link->listener, &seen);
}

static void count_unpaired(struct ut_link *link, struct message *message)
{
    message->is_withdrawn = true;
    if (message->is_of_epoch)
        return;
    if (link->listener)
        notify_listener(link, message);
    if (message->has_send)
        ut_link_note_unpaired(link, message->sent.ns, message->sent_ns + 1);
    else
        ut_link_note_unpaired(link, message->posted.ns,
                              (message->is_received ? message->received_ns : message->posted.ns) +
                                  1);
    if (!link->index->trace.lacks_messages)
        link->facts.faults[message->has_send ? UT_FAULT_UNRECEIVED : UT_FAULT_UNSENT]++;
}

static void drop_oldest(struct ut_link *link, struct ut_map_slot *channel)
{
    struct message *message = take_oldest(link, channel);

    if (!message->is_withdrawn)
        count_unpaired(link, message);
    drop(link, message);
}

/* The receive of a message may have fallen into a pause. */
UT_INLINE bool is_lost(const struct ut_link *link, const struct message *message)
{
    const struct ut_link_process *to = &link->processes[message->to];

    return message->is_withdrawn ||
           (message->has_send && (message->sent.ns < to->resumed_ns || to->is_paused ||
                                  !to->has_events || link->queued_messages > MOST_QUEUED));
}

/* Returns the newest message that is left. */
UT_INLINE struct message *drop_lost(struct ut_link *link, struct ut_map_slot *channel)
{
    struct message *newest;

    while ((newest = channel->pointer) && UT_UNLIKELY(is_lost(link, newest->next)))
        drop_oldest(link, channel);
    return newest;
}

/* A channel may never be used again, as when the tag is the number of the step. */
static void sweep(struct ut_link *link)
{
    struct ut_map kept = { 0 };

    UT_EACH_SLOT(channel, link->channels) {
        if (drop_lost(link, channel))
            ut_map_slot(&kept, channel->key)->pointer = channel->pointer;
    }
    ut_map_free(&link->channels);
    link->channels = kept;
    link->channels_after_sweep = kept.count + 4 * link->index->trace.locations.count;
}

UT_INLINE uint64_t channel_of(const struct ut_link_location *location,
                              const struct ut_item_address *address, bool is_send)
{
    return is_send ? ut_channel_of(location->rank, address->peer, address->comm, address->tag)
                   : ut_channel_of(address->peer, location->rank, address->comm, address->tag);
}

/* A receiver has room for a few channels that are in use, and the map has the others. */
UT_INLINE struct ut_map_slot *find_channel(struct ut_link *link, uint32_t to, uint64_t key)
{
    struct ut_link_process *process = &link->processes[to];
    struct ut_map_slot *slot;

    for (size_t i = 0; i < UT_OWN_CHANNELS; i++) {
        if (process->channels[i].key == key)
            return &process->channels[i];
    }
    if (process->has_more_channels && (slot = ut_map_find(&link->channels, key)) && slot->pointer)
        return slot;
    for (size_t i = 0; i < UT_OWN_CHANNELS; i++) {
        if (!process->channels[i].pointer) {
            process->channels[i].key = key;
            return &process->channels[i];
        }
    }
    if (UT_UNLIKELY(link->channels.count > 2 * link->channels_after_sweep + FIRST_SWEEP))
        sweep(link);
    process->has_more_channels = true;
    return ut_map_slot(&link->channels, key);
}

/* The message that this end belongs to, held for the caller. */
UT_INLINE struct message *find_message(struct ut_link *link,
                                       const struct ut_link_location *location,
                                       const struct ut_item_address *address, bool is_send)
{
    uint32_t to = is_send ? address->peer : location->rank;
    struct ut_map_slot *channel = find_channel(link, to, channel_of(location, address, is_send));
    struct message *newest = drop_lost(link, channel), *message;

    if (newest && newest->next->has_send != is_send)
        return take_oldest(link, channel);
    message = new_message(link, to, address->tag);
    message->next = newest ? newest->next : message;
    if (newest)
        newest->next = message;
    channel->pointer = message;
    link->queued_messages++;
    return message;
}

UT_INLINE void deliver(struct ut_link *link, const struct message *message)
{
    if (UT_UNLIKELY(message->received_ns < message->sent.ns)) {
        uint64_t ns = message->sent.ns - message->received_ns;

        link->facts.faults[UT_FAULT_EARLY] += ns > 2 * link->index->trace.clock_error_ns;
        link->clock_error_ns = UT_MAX(link->clock_error_ns, ns);
    }
    if (UT_UNLIKELY(link->listener))
        notify_listener(link, message);
}

static uint64_t key_of_request(const struct ut_link_location *location, uint64_t request)
{
    return (request + ut_hash_word(ut_hash_word(location->owner + 1))) << 1 | 1;
}

static void keep_request(struct ut_link *link, const struct ut_link_location *location,
                         uint64_t request, struct message *message)
{
    struct ut_map_slot *slot = ut_map_slot(&link->requests, key_of_request(location, request));

    drop(link, slot->pointer);
    slot->pointer = message;
}

static struct message *take_request(struct ut_link *link, const struct ut_link_location *location,
                                    uint64_t request)
{
    struct ut_map_slot *slot = ut_map_find(&link->requests, key_of_request(location, request));
    struct message *message = slot ? slot->pointer : NULL;

    if (slot)
        ut_map_remove(&link->requests, slot);
    return message;
}

/* From the start of a call to that of its step. */
static uint64_t stalled_before(const struct ut_step *step)
{
    return UT_UNLIKELY(step->flags & UT_STEP_HAS_NO_CORE)
               ? ut_stalled_within(&step->no_core, 0, step->entered)
               : 0;
}

static void send(struct ut_link *link, struct ut_link_location *location,
                 const struct ut_item *item)
{
    struct message *message = find_message(link, location, &item->address, true);

    message->has_send = true;
    message->is_pushed = !item->address.has_request;
    message->is_of_epoch = item->type == UT_ITEM_EPOCH_GIVE;
    message->sent = ut_arrival_of(location);
    message->sent_ns = UT_MIN(message->sent.ns - stalled_before(&location->step) + item->after_ns,
                              location->step.left);
    message->bytes = message->is_of_epoch ? 0 : item->bytes;
    *UT_NEXT(&link->uses) = UT_SLOT_USE(message->slot, false);
    if (message->is_received) {
        deliver(link, message);
        ut_link_notify(link, message->fetched.location);
    }
    if (UT_UNLIKELY(message->waiter != UT_NONE))
        ut_link_wake(link, message->waiter);
    if (item->address.has_request)
        keep_request(link, location, item->address.request, message);
    else if (message->is_of_epoch)
        drop(link, message);
    else
        ut_link_hold(location, UT_HOLD_SEND, item, message);
}

UT_INLINE struct message *post(struct ut_link *link, const struct ut_link_location *location,
                               const struct ut_item *item)
{
    struct message *message = find_message(link, location, &item->address, false);

    message->has_receive = true;
    message->posted = ut_arrival_of(location);
    message->bytes = message->has_send ? message->bytes : 0;
    return message;
}

static void receive(struct ut_link *link, struct ut_link_location *location,
                    const struct ut_item *item)
{
    struct message *message =
        item->address.has_request ? take_request(link, location, item->address.request) : NULL;

    if (!message || !message->has_receive || message->is_received) {
        drop(link, message);
        message = post(link, location, item);
    }
    message->is_received = true;
    message->received_ns = location->left_before + item->after_ns;
    message->bytes = message->has_send ? message->bytes : item->bytes;
    message->fetched = ut_arrival_of(location);
    if (message->has_send) {
        deliver(link, message);
        ut_link_notify(link, message->sent.location);
    }
    ut_link_hold(location, UT_HOLD_RECEIVE, item, message);
}

void ut_messages_take(struct ut_link *link, struct ut_link_location *location,
                      const struct ut_item *item)
{
    struct message *message;

    switch (item->type) {
    case UT_ITEM_SEND:
    case UT_ITEM_EPOCH_GIVE:
        send(link, location, item);
        break;
    case UT_ITEM_RECEIVE:
        receive(link, location, item);
        break;
    case UT_ITEM_POST:
        if (item->address.comm != UT_NONE)
            keep_request(link, location, item->address.request, post(link, location, item));
        break;
    case UT_ITEM_SEND_DONE:
        if ((message = take_request(link, location, item->address.request))) {
            message->pushed = ut_arrival_of(location);
            message->is_pushed = true;
            if (message->is_received)
                ut_link_notify(link, message->fetched.location);
            ut_link_hold(location, UT_HOLD_SEND, item, message);
        }
        break;
    case UT_ITEM_CANCEL:
        if ((message = take_request(link, location, item->address.request)))
            message->is_withdrawn = true;
        drop(link, message);
        break;
    case UT_ITEM_EPOCH_TAKE:
        (message = post(link, location, item))->is_of_epoch = true;
        ut_link_hold(location, UT_HOLD_EPOCH, item, message);
        break;
    default:
        if (item->address.comm != UT_NONE)
            ut_link_hold(location, UT_HOLD_PEEK, item, NULL);
        break;
    }
}

bool ut_messages_are_settled(const struct ut_hold *hold)
{
    const struct message *message = hold->object;

    return message->has_send && message->is_received && message->is_pushed;
}

static uint64_t patience_for_send(const struct ut_link *link,
                                  const struct ut_link_location *location,
                                  const struct ut_hold *hold)
{
    uint32_t balance =
        UT_BALANCE_OF(link->index->contents.facts, channel_of(location, &hold->address, false));

    return ut_link_patience(link, (int32_t)balance >= 0);
}

uint64_t ut_messages_check(struct ut_link *link, const struct ut_link_location *location,
                           const struct ut_hold *hold)
{
    struct message *message = hold->object;

    if (message->has_send && message->has_receive)
        return UT_NOT_AT_ALL;
    if (hold->type != UT_HOLD_RECEIVE)
        return UT_WITHIN_ITS_TIME;
    message->waiter = location->index;
    return patience_for_send(link, location, hold);
}

UT_INLINE void need_send(struct ut_link *link, const struct ut_link_location *location,
                         const struct message *message, enum ut_wait_state kind)
{
    if (message->sent.location != location->index)
        *UT_NEXT(&link->needs.slots) = message->slot;
    ut_link_offer(link, location, kind, message->sent, UT_NEEDED_FROM_SLOT);
}

/* Polls that end before their message is sent have waited all the time. */
static void end_polls(struct ut_link *link, const struct ut_link_location *location,
                      const struct ut_item_address *address)
{
    const struct ut_map_slot *request =
        address->has_request
            ? ut_map_find(&link->requests, key_of_request(location, address->request))
            : NULL;
    const struct message *newest =
        find_channel(link, location->rank, channel_of(location, address, false))->pointer;
    const struct message *message = request ? request->pointer : newest ? newest->next : NULL;

    if (message && message->has_send)
        need_send(link, location, message, UT_LATE_SENDER);
    else if (!link->index->contents.facts.has_pauses)
        ut_link_offer(
            link, location, UT_LATE_SENDER,
            (struct ut_arrival){ location->step.left, link->processes[address->peer].main },
            UT_NEEDED_FROM_SLOT);
}

/* MPI may move a large message only once both ranks are back in a call. */
UT_INLINE void end_receive(struct ut_link *link, const struct ut_link_location *location,
                           const struct ut_hold *hold)
{
    struct message *message = hold->object;

    message->waiter = UT_NONE;
    if (UT_LIKELY(message->has_send)) {
        need_send(link, location, message, UT_LATE_SENDER);
        ut_link_offer(link, location, UT_LATE_SENDER, message->pushed, UT_MAY_HAVE_NEEDED);
    } else if (patience_for_send(link, location, hold) != UT_NO_LIMIT) {
        count_unpaired(link, message);
    }
}

static uint64_t *least_waiting_bytes(const struct ut_link *link,
                                     const struct ut_link_location *location)
{
    const struct ut_index_path *path = &location->paths[location->step.path];

    return path->parent == UT_NONE ? NULL : &link->least_waiting_bytes[path->region];
}

/* A rank that is late with its message is late with its receive too, and so are those that wait for
 * it. A small send needs no receive, so of two such arrivals the message is what was missed. */
static void wait_for_receiver(struct ut_link *link, const struct ut_link_location *location,
                              struct ut_arrival arrival, uint64_t bytes)
{
    const struct ut_step *step = &location->step;
    struct ut_dependencies *needs = &link->needs;
    uint64_t later_ns = arrival.ns - UT_MAX(needs->awaited.ns, step->entered);
    uint64_t *least = least_waiting_bytes(link, location);

    if (needs->awaited.ns > 0 && later_ns < (arrival.ns - step->entered) / ALIKE_PART) {
        needs->until = arrival.ns;
        *UT_NEXT(&needs->others) = arrival;
    } else {
        ut_link_offer(link, location, UT_LATE_RECEIVER, arrival, UT_MAY_HAVE_NEEDED);
    }
    /* Any send may by chance be under way when its receive is posted. */
    if (least && later_ns > UT_POLL_GAP_NS && later_ns > 2 * (step->left - arrival.ns) &&
        (*least == 0 || bytes + 1 < *least))
        *least = bytes + 1;
}

/* Once a call has been seen to wait for the receiver of a message, it needs the receiver of any
 * that is as large, even where that has come in time. */
static void end_sends(struct ut_link *link, const struct ut_link_location *location)
{
    const uint64_t *least = least_waiting_bytes(link, location);
    struct ut_arrival latest = { UT_MAX(link->needs.until, location->step.entered), UT_NONE };
    uint64_t bytes = 0;

    UT_FOR_EACH(hold, location->holds) {
        const struct message *message = hold->object;

        if (hold->type != UT_HOLD_SEND || !message->has_receive ||
            message->posted.location == location->index || message->posted.ns > location->step.left)
            continue;

        struct ut_arrival arrival =
            message->is_received && message->fetched.ns <= location->step.left ? message->fetched
                                                                               : message->posted;

        if (least && *least > 0 && message->bytes >= *least - 1)
            *UT_NEXT(&link->needs.others) = message->posted;
        if (arrival.ns > latest.ns)
            latest = arrival, bytes = message->bytes;
    }
    if (latest.location != UT_NONE)
        wait_for_receiver(link, location, latest, bytes);
}

void ut_messages_depart(struct ut_link *link, const struct ut_link_location *location)
{
    const struct ut_hold *holds = location->holds.items, *end = holds + location->holds.count;
    bool has_sends = false;

    for (const struct ut_hold *hold = holds; hold < end; hold++) {
        const struct message *message = hold->object;

        has_sends |= hold->type == UT_HOLD_SEND;
        if (hold->type == UT_HOLD_RECEIVE)
            end_receive(link, location, hold);
        else if (hold->type == UT_HOLD_PEEK)
            end_polls(link, location, &hold->address);
        else if (hold->type == UT_HOLD_EPOCH && message->has_send)
            need_send(link, location, message,
                      message->tag == UT_WIN_WAIT ? UT_LATE_COMPLETE : UT_LATE_POST);
    }
    if (has_sends)
        end_sends(link, location);
    for (const struct ut_hold *hold = holds; hold < end; hold++) {
        if (hold->type <= UT_HOLD_EPOCH)
            drop(link, hold->object);
    }
}

static void drop_all(struct ut_link *link, struct ut_map_slot *channel)
{
    while (channel->pointer)
        drop_oldest(link, channel);
}

void ut_messages_end(struct ut_link *link)
{
    for (size_t i = 0; i < (size_t)ut_trace_process_count(&link->index->trace) * UT_OWN_CHANNELS;
         i++)
        drop_all(link, &link->processes[i / UT_OWN_CHANNELS].channels[i % UT_OWN_CHANNELS]);
    UT_EACH_SLOT(channel, link->channels)
        drop_all(link, channel);
    UT_EACH_SLOT(request, link->requests)
        drop(link, request->pointer);
    ut_map_free(&link->channels);
    ut_map_free(&link->requests);
    for (struct message *message; (message = link->free_messages); free(message))
        link->free_messages = message->next;
}
