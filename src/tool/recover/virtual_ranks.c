#include "tool/recover/virtual_ranks.h"

#include "base/map.h"
#include "base/must.h"
#include "model/records.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

/* Only the pages that are touched take memory. libbfd needs much, and recursively. */
struct stack {
    char bytes[1024 * 1024];
    ucontext_t context;
};

enum state { READY, SENDING, RECEIVING };

struct member {
    ucontext_t *context;
    enum state state;
    uint32_t peer;
    void *data;
    size_t size;
    struct member *next_ready;
};

/* A message between ranks that different processes run. */
struct letter {
    struct letter *next; /* in a ring, while it waits */
    uint32_t from, to;
    char bytes[];
};

/* A transport's functions get no context. */
static struct {
    struct member *members, *running, *ready;
    struct ut_team shape;
    uint32_t playing;
    struct letter *scratch;
    struct ut_map mail; /* to|from -> the newest message that waits */
    void (*work)(struct ut_transport *, void *);
    void *context;
    ucontext_t scheduler;
} team;

static uint32_t own_rank(void)
{
    return (uint32_t)(team.running - team.members);
}

static void make_ready(struct member *member)
{
    member->state = READY;
    member->next_ready = team.ready;
    team.ready = member;
}

static bool is_here(uint32_t rank)
{
    return !team.shape.link || team.shape.owners[rank] == team.shape.link->worker;
}

/* Whoever comes second copies, so no message is ever stored. */
static void meet(enum state state, uint32_t peer, void *data, size_t size)
{
    struct member *self = team.running, *other = &team.members[peer];

    if (other->state == (state == SENDING ? RECEIVING : SENDING) && other->peer == own_rank()) {
        memcpy(state == SENDING ? other->data : data, state == SENDING ? data : other->data, size);
        make_ready(other);
        return;
    }
    self->state = state;
    self->peer = peer;
    self->data = data;
    self->size = size;
    swapcontext(self->context, &team.scheduler);
}

static void send_to(uint32_t to, const void *data, size_t size)
{
    if (is_here(to)) {
        meet(SENDING, to, (void *)data, size);
        return;
    }
    *team.scratch = (struct letter){ NULL, own_rank(), to };
    memcpy(team.scratch->bytes, data, size);
    team.shape.link->send(team.shape.owners[to], team.scratch, sizeof *team.scratch + size);
}

static void receive_from(uint32_t from, void *data, size_t size)
{
    struct ut_map_slot *slot = ut_map_find(&team.mail, UT_PAIR(own_rank(), from));

    if (!slot) {
        meet(RECEIVING, from, data, size);
        return;
    }

    struct letter *newest = slot->pointer, *oldest = newest->next;

    memcpy(data, oldest->bytes, size);
    newest->next = oldest->next;
    if (oldest == newest)
        ut_map_remove(&team.mail, slot);
    free(oldest);
}

static void keep(const struct letter *arrived, size_t size)
{
    struct letter *letter = ut_must(malloc(size));
    struct ut_map_slot *slot = ut_map_slot(&team.mail, UT_PAIR(arrived->to, arrived->from));
    struct letter *newest = slot->pointer ? slot->pointer : letter;

    memcpy(letter, arrived, size);
    letter->next = newest->next;
    newest->next = letter;
    slot->pointer = letter;
}

static void fetch_mail(void)
{
    size_t size = team.shape.link->receive(team.scratch, sizeof *team.scratch + UT_TRANSPORT_CHUNK);
    struct member *member = &team.members[team.scratch->to];

    if (member->state == RECEIVING && member->peer == team.scratch->from) {
        memcpy(member->data, team.scratch->bytes, member->size);
        make_ready(member);
    } else {
        keep(team.scratch, size);
    }
}

static void play(void)
{
    struct ut_transport transport = {
        .rank = own_rank(), .size = team.shape.size, .send = send_to, .receive = receive_from
    };

    team.work(&transport, team.context);
    team.playing--;
}

static void prepare(struct member *member, struct stack *stack)
{
    member->context = &stack->context;
    getcontext(member->context);
    member->context->uc_stack = (stack_t){ .ss_sp = stack->bytes, .ss_size = sizeof stack->bytes };
    member->context->uc_link = &team.scheduler;
    makecontext(member->context, play, 0);
    make_ready(member);
}

static void take_turns(struct stack *stacks)
{
    for (uint32_t rank = team.shape.size; rank-- > 0;) {
        if (is_here(rank))
            prepare(&team.members[rank], stacks++);
    }
    while (team.ready || (team.playing > 0 && team.shape.link)) {
        if (!(team.running = team.ready)) {
            fetch_mail();
            continue;
        }
        team.ready = team.running->next_ready;
        swapcontext(&team.scheduler, team.running->context);
    }
}

bool ut_team_run(struct ut_team shape, void (*work)(struct ut_transport *transport, void *context),
                 void *context)
{
    team.shape = shape;
    team.work = work;
    team.context = context;
    team.playing = 0;
    for (uint32_t rank = 0; rank < shape.size; rank++)
        team.playing += is_here(rank);

    size_t bytes = UT_MAX(team.playing, 1) * sizeof(struct stack);
    void *stacks = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    team.members = calloc(shape.size + 1, sizeof *team.members);
    team.scratch = malloc(sizeof *team.scratch + UT_TRANSPORT_CHUNK);

    bool has_room = stacks != MAP_FAILED && team.members && team.scratch;
    uint64_t lacks_room = !has_room;

    if (shape.link)
        shape.link->maximum(&lacks_room, 1);
    if (has_room && !lacks_room) {
        madvise(stacks, bytes, MADV_NOHUGEPAGE);
        take_turns(stacks);
    }
    free(team.members);
    free(team.scratch);
    ut_map_free(&team.mail);
    if (stacks != MAP_FAILED)
        munmap(stacks, bytes);
    return !lacks_room;
}
