#include "neighbours.h"

#include "base/lock.h"
#include "base/memory.h"

#include <errno.h>

/* Two degrees that are ints add up to less than two to the power of 32. */
enum { SIZE_CLASSES = 33 };

/* Each start adds this to a persistent collective's round. It is odd and large, so that the rounds
 * of the collectives that are open at one time differ. */
enum { ROUNDS_PER_START = 1000003 };

static struct {
    struct ut_lock lock;
    struct ut_neighbour_messages *first;
} spare[SIZE_CLASSES];

static struct ut_neighbour_messages *allocate(size_t count)
{
    unsigned size_class = 0;

    while ((size_t)1 << size_class < count)
        size_class++;
    ut_lock_take(&spare[size_class].lock);

    struct ut_neighbour_messages *messages = spare[size_class].first;

    if (messages)
        spare[size_class].first = messages->next_spare;
    ut_lock_drop(&spare[size_class].lock);
    if (!messages)
        messages = ut_arena_alloc(sizeof *messages + (sizeof *messages->items << size_class));
    if (messages)
        *messages = (struct ut_neighbour_messages){ .size_class = size_class,
                                                    .items = (struct ut_request *)(messages + 1) };
    return messages;
}

void ut_neighbours_free(struct ut_neighbour_messages *messages)
{
    unsigned size_class = messages->size_class;

    ut_lock_take(&spare[size_class].lock);
    messages->next_spare = spare[size_class].first;
    spare[size_class].first = messages;
    ut_lock_drop(&spare[size_class].lock);
}

static int by_peer_and_size(const void *one, const void *other)
{
    const struct ut_request *a = one, *b = other;

    return a->envelope != b->envelope ? UT_COMPARE(a->envelope, b->envelope)
                                      : UT_COMPARE(a->sent + a->received, b->sent + b->received);
}

/* Two ranks may have several edges, and MPIs differ in which block goes to which. Both ranks list
 * those messages by size, so they pair in any case. */
static void add_messages(struct ut_neighbour_messages *messages, enum ut_request_kind kind,
                         uint32_t comm, uint32_t tag, const struct ut_neighbours *neighbours,
                         const struct ut_blocks *blocks, size_t *first_empty)
{
    struct ut_request *added = messages->items + messages->count;
    uint64_t each = blocks->counts ? 0 : ut_blocks_one(*blocks, 0);
    bool is_sorted = true;
    size_t count = 0;

    UT_FOR_EACH(neighbour, *neighbours) {
        uint64_t bytes = blocks->counts ? ut_blocks_one(*blocks, neighbour->block) : each;

        *(bytes > 0 ? &added[count] : &messages->items[--*first_empty]) =
            (struct ut_request){ .kind = kind,
                                 .object = comm,
                                 .envelope = UT_PAIR(neighbour->rank, tag),
                                 .sent = kind == UT_REQUEST_SEND ? bytes : 0,
                                 .received = kind == UT_REQUEST_SEND ? 0 : bytes };
        if (bytes == 0)
            continue;
        is_sorted &= count == 0 || by_peer_and_size(&added[count - 1], &added[count]) <= 0;
        count++;
    }
    messages->count += count;
    if (!is_sorted) {
        int saved_errno = errno;

        qsort(added, count, sizeof *added, by_peer_and_size);
        errno = saved_errno;
    }
}

/* Each form has its own tag, so that a request that never ends leaves the blocking calls paired.
 * Ranks make a communicator's collectives in one order, but may start the persistent ones in any,
 * so each of those has a tag to itself. */
static uint32_t tag_of(const struct ut_neighbour_call *exchange)
{
    uint32_t number = exchange->form == UT_PERSISTENT ? exchange->topology->collectives : 0;

    return UT_NEIGHBOUR_TAG + exchange->form + number % (UT_NEIGHBOUR_TAGS - UT_PERSISTENT);
}

/* False if memory has run out. */
static bool list_messages(struct ut_neighbour_call *exchange, const struct ut_mpi_comm *comm,
                          const struct ut_blocks *sent, const struct ut_blocks *received)
{
    const struct ut_topology *topology = exchange->topology;
    size_t edges = topology->sources.count + topology->destinations.count, first_empty = edges;

    if (topology->is_whole && edges == 0)
        return true;

    struct ut_neighbour_messages *messages = topology->is_whole ? allocate(edges) : NULL;

    if (!messages) {
        ut_note_gap(UT_GAP_MESSAGES | UT_GAP_NO_MEMORY);
        return false;
    }
    messages->own_rank = comm->rank;
    messages->round = topology->collectives;
    messages->edges = edges;
    add_messages(messages, UT_REQUEST_RECV, comm->id, tag_of(exchange), &topology->sources,
                 received, &first_empty);
    add_messages(messages, UT_REQUEST_SEND, comm->id, tag_of(exchange), &topology->destinations,
                 sent, &first_empty);
    exchange->messages = messages;
    return true;
}

/* A neighbour that is still in an earlier collective must not seem to be at the other end of these
 * messages, so the tag here is that of the round. */
void ut_neighbours_wait_for(struct ut_call *call, const struct ut_neighbour_messages *messages)
{
    int32_t tag = (int32_t)(UT_NEIGHBOUR_TAG + messages->round % UT_NEIGHBOUR_TAGS);

    for (size_t i = 0; i < messages->edges && call->waits <= UT_MAX_WAITS; i++) {
        const struct ut_request *message = &messages->items[i];
        struct ut_spool_wait wait = { message->kind == UT_REQUEST_SEND ? UT_WAIT_SEND
                                                                       : UT_WAIT_RECEIVE,
                                      message->object, (int32_t)UT_HIGH(message->envelope), tag };

        if (wait.peer != messages->own_rank)
            ut_call_wait_for(call, wait);
    }
}

static void record_starts(struct ut_call *call, struct ut_neighbour_messages *messages)
{
    uint64_t tied = 0;

    UT_FOR_EACH(message, *messages) {
        ut_request_start(call, message);
        tied = ut_call_tie_record(call, tied);
    }
}

static void record_blocking_sends(struct ut_call *call,
                                  const struct ut_neighbour_messages *messages)
{
    uint64_t tied = 0;

    UT_FOR_EACH(message, *messages) {
        if (message->kind == UT_REQUEST_SEND && ut_mpi_traces(call, message->object)) {
            UT_RECORD(call, SEND, message->object, message->envelope, message->sent);
            tied = ut_call_tie_record(call, tied);
        }
    }
}

static void record_blocking_receives(struct ut_call *call,
                                     const struct ut_neighbour_messages *messages)
{
    UT_FOR_EACH(message, *messages) {
        if (message->kind != UT_REQUEST_RECV)
            continue;
        ut_mpi_count_received(call, message->object, message->envelope, message->received);
        if (ut_mpi_traces(call, message->object))
            UT_RECORD(call, RECV, message->object, message->envelope, message->received);
    }
}

static void count_sends(struct ut_call *call, const struct ut_neighbour_messages *messages)
{
    UT_FOR_EACH(message, *messages) {
        if (message->kind == UT_REQUEST_SEND)
            ut_request_count_start(call, message);
    }
}

/* The sends are recorded before the call, since a neighbour may receive them although this rank is
 * killed in it. */
struct ut_neighbour_call ut_mpi_neighbours_begin(struct ut_call *call, enum ut_neighbour_form form,
                                                 MPI_Comm comm, const struct ut_blocks *sent,
                                                 const struct ut_blocks *received)
{
    struct ut_neighbour_call exchange = { .form = form, .topology = ut_mpi_comm_topology(comm) };

    exchange.is_known =
        exchange.topology && list_messages(&exchange, ut_mpi_comm(comm), sent, received);
    if (exchange.messages && form == UT_BLOCKING) {
        ut_neighbours_wait_for(call, exchange.messages);
        record_blocking_sends(call, exchange.messages);
    } else if (exchange.messages && form == UT_NON_BLOCKING) {
        record_starts(call, exchange.messages);
    }
    return exchange;
}

/* Whether MPI has refused the arguments, and so has not begun the collective. */
static bool was_refused(int result)
{
    int error = ut_mpi_error_class(result);

    return error == MPI_ERR_ARG || error == MPI_ERR_BUFFER || error == MPI_ERR_COMM ||
           error == MPI_ERR_COUNT || error == MPI_ERR_INFO || error == MPI_ERR_TOPOLOGY ||
           error == MPI_ERR_TYPE;
}

static void add_request(const struct ut_neighbour_call *exchange, struct ut_ref variable)
{
    struct ut_request request = { .kind =
                                      exchange->messages ? UT_REQUEST_NEIGHBOURS : UT_REQUEST_OTHER,
                                  .persistent = exchange->form == UT_PERSISTENT,
                                  .active = exchange->form != UT_PERSISTENT,
                                  .neighbours = exchange->messages };

    ut_request_add(variable, &request);
}

void ut_mpi_neighbours_end(struct ut_call *call, int result,
                           const struct ut_neighbour_call *exchange, struct ut_ref variable)
{
    struct ut_neighbour_messages *messages = exchange->messages;
    bool has_succeeded = ut_mpi_succeeded(call, result);

    if (has_succeeded || !was_refused(result)) {
        if (exchange->topology)
            exchange->topology->collectives++;
        /* The neighbours may have recorded their ends of the messages. */
        if (!has_succeeded || !exchange->is_known)
            ut_note_gap(UT_GAP_MESSAGES);
    }
    if (has_succeeded && messages && exchange->form != UT_PERSISTENT)
        count_sends(call, messages);
    if (has_succeeded && messages && exchange->form == UT_BLOCKING)
        record_blocking_receives(call, messages);
    if (has_succeeded && exchange->form != UT_BLOCKING)
        add_request(exchange, variable);
    else if (messages)
        ut_neighbours_free(messages);
}

void ut_neighbours_start_again(struct ut_call *call, struct ut_neighbour_messages *messages)
{
    messages->round += ROUNDS_PER_START;
    record_starts(call, messages);
    count_sends(call, messages);
}
