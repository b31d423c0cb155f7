#include "runtime/stand_in.h"

#include "base/memory.h"
#include "compiler/functions.h"
#include "core/hot_polls.h"
#include "core/locks.h"
#include "core/waits.h"
#include "spool/writer.h"
#include "unitrace.h"

enum { SLOTS = 64, REGION = 1 };

struct ut_stand_in {
    struct ut_thread thread;
    struct ut_self own_self;
    unsigned own_muted;
    enum ut_cost_kind kind;
    uint64_t start;   /* ticks */
    bool is_learning; /* each wrapped call or function makes its place known */
    struct ut_spool_location location;
    struct ut_spool_node root, child, *slots[SLOTS];
    struct ut_spool_waiting waiting;
    struct ut_function outermost, function;
    struct ut_activation activations[SLOTS];
    struct ut_map_slot functions[SLOTS];
    struct ut_caller_step steps[1 + UT_LEAST_COSTED_FRAMES + UT_COSTED_FRAMES + 1];
    struct ut_spool_window window;
};

_Static_assert(UT_LONG_EVENT_WORDS(UT_MAX_PAYLOAD) * 6 * UT_MOST_STAND_IN_VISITS < UT_JOURNAL_LIMIT,
               "no flush");

static struct ut_wrapped wrapped = { "", UT_REGION_CLASS(UT_PARADIGM_MPI, UT_ROLE_FUNCTION),
                                     REGION };
static char lock;

/* Stands for the wrapped library's function. */
static void do_nothing(void)
{
}

static void (*volatile const real)(void) = do_nothing;

/* Each step checks the call's own return address, which costs what any other word would. */
static UT_NOINLINE void learn_call(struct ut_stand_in *stand_in, const void *frame)
{
    struct ut_thread *thread = &stand_in->thread;
    size_t frames =
        UT_LEAST_COSTED_FRAMES + (stand_in->kind == UT_COST_OF_DEEP_CALL ? UT_COSTED_FRAMES : 0);
    struct ut_known_call known = { ut_return_address_in(frame),
                                   &wrapped,
                                   &stand_in->child,
                                   &stand_in->root,
                                   ut_callers_place(thread, frame),
                                   .first_step = ut_calls_have_stacks(),
                                   true };

    for (size_t i = 1; i <= frames; i++)
        stand_in->steps[i] =
            (struct ut_caller_step){ sizeof(void *), .word = ((const uintptr_t *)frame)[1] };
    stand_in->steps[frames + 1] = (struct ut_caller_step){ .region = REGION };
    *ut_known_call_slot(thread, known.returns_to, known.parent, known.place) = known;
}

UT_INLINE void learn_if_due(struct ut_stand_in *stand_in, const void *frame)
{
    if (UT_UNLIKELY(stand_in->is_learning))
        learn_call(stand_in, frame);
}

static UT_NOINLINE void plain_call(struct ut_stand_in *stand_in)
{
    learn_if_due(stand_in, __builtin_frame_address(0));
    UT_HOT_CALL(call, &wrapped, UT_ALWAYS);
    real();
    ut_call_returned(&call);
}

/* MPI's wrappers look up a communicator and a datatype. */
UT_INLINE uint64_t look_up(void)
{
    return (uintptr_t)ut_trie_find(&ut_locks_by_address, (uintptr_t)ut_computed_once(&lock));
}

static UT_NOINLINE void message(struct ut_stand_in *stand_in)
{
    learn_if_due(stand_in, __builtin_frame_address(0));
    UT_HOT_CALL(call, &wrapped, UT_ALWAYS);

    uint64_t envelope = look_up();

    ut_call_wait_for(&call, (struct ut_spool_wait){ .comm = UT_LOW(envelope) });
    if (stand_in->kind == UT_COST_OF_COLLECTIVE)
        ut_call_record(&call, UT_EVENT_COLLECTIVE_BEGIN, 0, NULL, 0);
    real();
    ut_call_returned(&call);

    uint64_t bytes = look_up();

    ut_call_add_bytes(&call, 0, bytes);
    UT_RECORD(&call, RECV, 0, envelope, bytes);
}

static UT_NOINLINE void lock_call(struct ut_stand_in *stand_in)
{
    learn_if_due(stand_in, __builtin_frame_address(0));
    UT_HOT_CALL(call, &wrapped, UT_AS_LOCK);
    real();
    ut_call_acquired(&call, &lock, true);
}

static UT_NOINLINE void unlock_call(struct ut_stand_in *stand_in)
{
    learn_if_due(stand_in, __builtin_frame_address(0));
    UT_HOT_CALL(call, &wrapped, UT_AS_LOCK);
    ut_call_releasing(&call, &lock);
    real();
    if (call.state == UT_CALL_SHOWN)
        ut_call_returned(&call);
}

static UT_NOINLINE void poll_call(struct ut_stand_in *stand_in)
{
    learn_if_due(stand_in, __builtin_frame_address(0));
    UT_HOT_POLL(call, &wrapped);
    real();
    ut_poll_returned(&call, true);
}

static UT_NOINLINE void enter_function(struct ut_stand_in *stand_in)
{
    struct ut_hook hook = { stand_in, stand_in, __builtin_return_address(0),
                            (uintptr_t)__builtin_frame_address(0) };

    if (UT_UNLIKELY(stand_in->is_learning))
        *ut_map_probe(&stand_in->thread.code.functions, (uintptr_t)hook.place) =
            (struct ut_map_slot){ (uintptr_t)hook.place, .pointer = &stand_in->function };
    ut_functions_enter(hook);
}

static UT_NOINLINE void leave_function(struct ut_stand_in *stand_in)
{
    ut_functions_leave(stand_in, (uintptr_t)__builtin_frame_address(0));
}

#define REPEAT(times, visit)                                                                       \
    for (unsigned i = 0; i < (times); i++) {                                                       \
        visit;                                                                                     \
    }                                                                                              \
    return

static void visit(struct ut_stand_in *stand_in, unsigned visits)
{
    switch (stand_in->kind) {
    case UT_COST_OF_REGION:
        REPEAT(visits, unitrace_enter(REGION); unitrace_leave(REGION));
    case UT_COST_OF_COUNTING:
    case UT_COST_OF_FUNCTION:
        REPEAT(visits, enter_function(stand_in); leave_function(stand_in));
    case UT_COST_OF_MESSAGE:
    case UT_COST_OF_COLLECTIVE:
        REPEAT(visits, message(stand_in));
    case UT_COST_OF_LOCK:
    case UT_COST_OF_COUNTED_LOCK:
        REPEAT(visits / 2, lock_call(stand_in); unlock_call(stand_in));
    case UT_COST_OF_UNTIMED_POLL:
        REPEAT(visits, poll_call(stand_in));
    default:
        REPEAT(visits, plain_call(stand_in));
    }
}

/* The places that are learnt must be those that are timed, so the compiler must not copy it. */
static void (*const volatile call_visit)(struct ut_stand_in *, unsigned) = visit;

/* A dropped event may have left anything open. */
static void prepare(struct ut_stand_in *stand_in, enum ut_cost_kind kind)
{
    struct ut_thread *thread = &stand_in->thread;
    bool is_throttled = kind == UT_COST_OF_COUNTING || kind == UT_COST_OF_COUNTED_LOCK ||
                        kind == UT_COST_OF_UNTIMED_POLL;

    ut_self = (struct ut_self){ .thread = thread };
    stand_in->kind = kind;
    stand_in->child =
        (struct ut_spool_node){ REGION, .throttled = 1, .parent_address = &stand_in->root,
                                .visits = is_throttled ? UT_THROTTLE_VISITS : 0 };
    stand_in->function =
        (struct ut_function){ stand_in, .region = REGION, .is_throttled = is_throttled };
    thread->slow_path_flags = 0;
    thread->tree.current = &stand_in->root;
    thread->functions.top = stand_in->activations;
    thread->throttle.jiffy = ut_jiffy_now();
    thread->untimed = (struct ut_untimed_polls){ .left = UINT32_MAX,
                                                 .jiffy = ut_jiffy_now(),
                                                 .timed_until = UINT64_MAX };
    thread->locks.newest = NULL;
    stand_in->location.position = 0;
    if (ut_spool_header->mode == UT_MODE_TRACE)
        ut_journal_use_window(&thread->journal, &stand_in->window);
    stand_in->start = thread->last = thread->journal.last = ut_clock_now();
}

struct ut_spool_cost ut_stand_in_time(struct ut_stand_in *stand_in, enum ut_cost_kind kind,
                                      unsigned visits)
{
    if (kind != stand_in->kind) {
        stand_in->is_learning = true;
        prepare(stand_in, kind);
        call_visit(stand_in, visits);
        stand_in->is_learning = false;
    }
    prepare(stand_in, kind);
    call_visit(stand_in, visits);

    uint64_t whole = ut_clock_ticks_since(stand_in->start);

    return (struct ut_spool_cost){ whole, UT_MIN((uint64_t)stand_in->child.ticks, whole) };
}

struct ut_stand_in *ut_stand_in_begin(void)
{
    struct ut_known_lock *known =
        ut_trie_obtain(&ut_locks_by_address, (uintptr_t)&lock, sizeof *known);
    struct ut_stand_in *stand_in = known ? ut_pages_alloc(sizeof *stand_in) : NULL;

    if (!stand_in)
        return NULL;

    struct ut_thread *thread = &stand_in->thread;

    known->last_holder = thread;
    known->id = 1;
    stand_in->kind = UT_COST_KINDS;
    stand_in->own_self = ut_self;
    stand_in->own_muted = ut_muted;
    ut_muted = 0;
    stand_in->child = (struct ut_spool_node){ REGION, .parent_address = &stand_in->root };
    stand_in->activations[0] = (struct ut_activation){ &stand_in->outermost, .base = UINTPTR_MAX };
    thread->is_stand_in = thread->locks.has_left_out = true;
    thread->stack.size = UINTPTR_MAX;
    thread->news = &ut_no_news;
    thread->tree = (struct ut_calltree){ .slots = stand_in->slots, .slot_mask = SLOTS - 1 };
    *ut_calltree_slot(&thread->tree, &stand_in->root, REGION) = &stand_in->child;
    thread->code = (struct ut_known_code){ ut_objects_epoch,
                                           { stand_in->functions, 1, SLOTS },
                                           .stacks.steps = stand_in->steps };
    thread->functions.limit = &stand_in->activations[SLOTS - 1];
    thread->waiting = &stand_in->waiting;
    thread->journal.location = &stand_in->location;
    return stand_in;
}

void ut_stand_in_end(struct ut_stand_in *stand_in)
{
    ut_self = stand_in->own_self;
    ut_muted = stand_in->own_muted;
    ut_pages_free(stand_in, sizeof *stand_in);
}
