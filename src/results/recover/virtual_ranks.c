#include "results/recover/virtual_ranks.h"

#include "base/map.h"
#include "base/must.h"
#include "model/records.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

/* Only the pages that are touched take memory. libbfd needs much, and recursively. */
struct stack {
    char bytes[UT_VIRTUAL_STACK_SIZE - sizeof(ucontext_t)];
    ucontext_t context;
};

enum state { READY, SENDING, RECEIVING };

struct virtual_rank {
    ucontext_t *context;
    enum state state;
    uint32_t peer;
    void *data;
    size_t size;
    struct virtual_rank *next_ready;
};

/* A message between ranks that different processes run. */
struct message {
    struct message *next; /* in a ring, while it waits */
    uint32_t from, to;
    char bytes[];
};

/* A transport's functions get no context. */
static struct scheduler {
    struct virtual_rank *by_rank, *running, *ready;
    struct ut_virtual_ranks shape;
    uint32_t unfinished;
    struct message *scratch;
    struct ut_map inbox; /* to|from -> the newest message that waits */
    void (*work)(struct ut_transport *, void *);
    void *context;
    ucontext_t own_context;
} scheduler;

static uint32_t own_rank(void)
{
    return (uint32_t)(scheduler.running - scheduler.by_rank);
}

static void make_ready(struct virtual_rank *virtual_rank)
{
    virtual_rank->state = READY;
    virtual_rank->next_ready = scheduler.ready;
    scheduler.ready = virtual_rank;
}

static bool is_here(const struct ut_virtual_ranks *shape, uint32_t rank)
{
    return !shape->link || shape->owners[rank] == shape->link->worker;
}

/* Gives the turn to the next rank that is ready, or else to the scheduler. */
static void leave(ucontext_t *from)
{
    struct virtual_rank *next = scheduler.running = scheduler.ready;

    if (next)
        scheduler.ready = next->next_ready;
    swapcontext(from, next ? next->context : &scheduler.own_context);
}

/* Whoever comes second copies, so no message is ever stored. */
static void meet(enum state state, uint32_t peer, void *data, size_t size)
{
    struct virtual_rank *self = scheduler.running, *other = &scheduler.by_rank[peer];

    if (other->state == (state == SENDING ? RECEIVING : SENDING) && other->peer == own_rank()) {
        memcpy(state == SENDING ? other->data : data, state == SENDING ? data : other->data, size);
        make_ready(other);
        return;
    }
    self->state = state;
    self->peer = peer;
    self->data = data;
    self->size = size;
    leave(self->context);
}

static void send_to(uint32_t to, const void *data, size_t size)
{
    if (is_here(&scheduler.shape, to)) {
        meet(SENDING, to, (void *)data, size);
        return;
    }
    *scheduler.scratch = (struct message){ NULL, own_rank(), to };
    memcpy(scheduler.scratch->bytes, data, size);
    scheduler.shape.link->send(scheduler.shape.owners[to], scheduler.scratch,
                               sizeof *scheduler.scratch + size);
}

static void receive_from(uint32_t from, void *data, size_t size)
{
    struct ut_map_slot *slot = ut_map_find(&scheduler.inbox, UT_PAIR(own_rank(), from));

    if (!slot) {
        meet(RECEIVING, from, data, size);
        return;
    }

    struct message *newest = slot->pointer, *oldest = newest->next;

    memcpy(data, oldest->bytes, size);
    newest->next = oldest->next;
    if (oldest == newest)
        ut_map_remove(&scheduler.inbox, slot);
    free(oldest);
}

static void keep(const struct message *arrived, size_t size)
{
    struct message *message = ut_must(malloc(size));
    struct ut_map_slot *slot = ut_map_slot(&scheduler.inbox, UT_PAIR(arrived->to, arrived->from));
    struct message *newest = slot->pointer ? slot->pointer : message;

    memcpy(message, arrived, size);
    message->next = newest->next;
    newest->next = message;
    slot->pointer = message;
}

static void fetch_message(void)
{
    size_t size = scheduler.shape.link->receive(scheduler.scratch,
                                                sizeof *scheduler.scratch + UT_TRANSPORT_CHUNK);
    struct virtual_rank *virtual_rank = &scheduler.by_rank[scheduler.scratch->to];

    if (virtual_rank->state == RECEIVING && virtual_rank->peer == scheduler.scratch->from) {
        memcpy(virtual_rank->data, scheduler.scratch->bytes, virtual_rank->size);
        make_ready(virtual_rank);
    } else {
        keep(scheduler.scratch, size);
    }
}

static void run_rank(void)
{
    struct ut_transport transport = {
        .rank = own_rank(), .size = scheduler.shape.size, .send = send_to, .receive = receive_from
    };

    scheduler.work(&transport, scheduler.context);
    scheduler.unfinished--;
}

static void prepare(struct virtual_rank *virtual_rank, struct stack *stack)
{
    virtual_rank->context = &stack->context;
    getcontext(virtual_rank->context);
    virtual_rank->context->uc_stack =
        (stack_t){ .ss_sp = stack->bytes, .ss_size = sizeof stack->bytes };
    virtual_rank->context->uc_link = &scheduler.own_context;
    makecontext(virtual_rank->context, run_rank, 0);
    scheduler.unfinished++;
    make_ready(virtual_rank);
}

static void take_turns(struct stack *stacks)
{
    for (uint32_t rank = scheduler.shape.size; rank-- > 0;) {
        if (is_here(&scheduler.shape, rank))
            prepare(&scheduler.by_rank[rank], stacks++);
    }
    while (scheduler.ready || (scheduler.unfinished > 0 && scheduler.shape.link)) {
        if (scheduler.ready)
            leave(&scheduler.own_context);
        else
            fetch_message();
    }
}

bool ut_virtual_ranks_run_on(void *stacks, struct ut_virtual_ranks shape,
                             void (*work)(struct ut_transport *transport, void *context),
                             void *context)
{
    struct scheduler outer = scheduler;

    scheduler = (struct scheduler){ .shape = shape, .work = work, .context = context };
    scheduler.by_rank = calloc(shape.size + 1, sizeof *scheduler.by_rank);
    scheduler.scratch = malloc(sizeof *scheduler.scratch + UT_TRANSPORT_CHUNK);

    bool has_room = stacks && scheduler.by_rank && scheduler.scratch;
    uint64_t lacks_room = !has_room;

    if (shape.link)
        shape.link->maximum(&lacks_room, 1);
    if (has_room && !lacks_room)
        take_turns(stacks);
    free(scheduler.by_rank);
    free(scheduler.scratch);
    ut_map_free(&scheduler.inbox);
    scheduler = outer;
    return !lacks_room;
}

bool ut_virtual_ranks_run(struct ut_virtual_ranks shape,
                          void (*work)(struct ut_transport *transport, void *context),
                          void *context)
{
    size_t count = 0;

    for (uint32_t rank = 0; rank < shape.size; rank++)
        count += is_here(&shape, rank);

    size_t bytes = UT_MAX(count, 1) * sizeof(struct stack);
    void *stacks = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (stacks == MAP_FAILED)
        return ut_virtual_ranks_run_on(NULL, shape, work, context);
    madvise(stacks, bytes, MADV_NOHUGEPAGE);

    bool has_run = ut_virtual_ranks_run_on(stacks, shape, work, context);

    munmap(stacks, bytes);
    return has_run;
}
