#include "bodies.h"

#include "core/warn.h"
#include "parallel.h"
#include "tasks.h"

#include <alloca.h>
#include <stdalign.h>
#include <string.h>

/* The places of the arguments that we look at. */
enum { BODY, DATA, THREADS };
enum { COPY = DATA + 1, SIZE, ALIGNMENT, FLAGS_OF_TASK = 6 };

enum { DETACHED = 1 << 13, LARGEST_COPY = 512 };

typedef void body_function(void *data);
typedef void copy_function(void *to, void *from);
typedef ut_word longest_function(ut_word, ut_word, ut_word, ut_word, ut_word, ut_word, ut_word,
                                 ut_word, ut_word, ut_word, ut_word);

struct region {
    ut_word reductions; /* libgomp reads them at the start of the data */
    const struct ut_gomp_runtime *runtime;
    struct ut_fork *fork;
    body_function *body;
    void *data;
    ut_word inside; /* enum ut_construct; a word, so that there is no padding to compare */
};

_Static_assert(sizeof(struct region) <= UT_MOST_SHARED_WORDS * sizeof(uintptr_t), "no room");

/* It goes before a task's data. libgomp takes the first words of that for a loop's bounds and
 * reductions, or for the event of a detached task, so it finds them here. */
struct header {
    ut_word shared[3];
    size_t written; /* of those words, by libgomp */
    size_t offset, size;
    const struct ut_gomp_runtime *runtime;
    uint64_t task;
    bool is_of_loop, is_created_late;
    body_function *body;
    copy_function *copy;
    void *original;
};

UT_THREAD_LOCAL uint32_t ut_nested_bodies;

void ut_gomp_note_depth(void)
{
    static UT_THREAD_LOCAL bool is_noted;

    if (!is_noted)
        ut_note("OpenMP is not recorded inside tasks and parallel regions that nest %d deep",
                UT_MOST_NESTED_BODIES);
    is_noted = true;
}

static void *pointer_in(ut_word word)
{
    return (void *)ut_at_address(word);
}

static const void *place_of(body_function *body)
{
    return ut_at_address((uintptr_t)body);
}

/* The only caller of the program's code, so that one address tells where its stack begins. */
static void call_without_jump(const struct ut_gomp_runtime *runtime, body_function *body,
                              void *data)
{
    const struct ut_gomp_runtime *outer = ut_running_runtime;

    ut_running_runtime = runtime;
    ut_nested_bodies++;
    body(data);
    ut_nested_bodies--;
    ut_running_runtime = outer;
}

/* The compiler cannot inline or clone what it reaches through this. */
static void (*const volatile call_body)(const struct ut_gomp_runtime *, body_function *,
                                        void *) = call_without_jump;

static void note_caller(UT_UNUSED void *data)
{
    ut_openmp_set_caller(__builtin_return_address(0));
}

__attribute__((constructor(101))) static void learn_caller(void)
{
    call_body(NULL, note_caller, NULL);
}

/* A callee passes over the arguments that it does not have. */
static ut_word call(const struct ut_gomp_runtime *runtime, enum ut_gomp_function function,
                    const ut_word *words)
{
    return ((longest_function *)runtime->functions[function])(
        words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7], words[8],
        words[9], words[10]);
}

/* libgomp's own barrier follows, in which tasks may still run. */
static void run_member(void *context)
{
    const struct region *region = context;
    uint32_t number = (uint32_t)region->runtime->thread_number();

    ut_parallel_begin(region->fork, place_of(region->body), number,
                      number == 0 ? (uint32_t)region->runtime->team_size() : 0);
    if (region->inside != UT_OMP_PARALLEL)
        ut_construct_begin((enum ut_construct)region->inside, NULL, 0);
    call_body(region->runtime, region->body, region->data);
    ut_construct_begin(UT_OMP_IMPLICIT_BARRIER, NULL, 0);
}

ut_word ut_gomp_fork(const struct ut_gomp_runtime *runtime, enum ut_gomp_function function,
                     enum ut_construct inside, ut_word *arguments)
{
    struct region region = { .runtime = runtime,
                             .body = __extension__(body_function *) pointer_in(arguments[BODY]),
                             .data = pointer_in(arguments[DATA]),
                             .inside = inside };
    uint32_t asked = (uint32_t)arguments[THREADS];

    if (function == UT_GOMP_parallel_reductions)
        memcpy(&region.reductions, region.data, sizeof region.reductions);
    arguments[BODY] = (ut_word)run_member;
    region.fork =
        ut_parallel_fork(place_of(region.body), asked ? asked : (uint32_t)runtime->most_threads());
    arguments[DATA] = (ut_word)ut_parallel_share(region.fork, &region, sizeof region);

    ut_word result = call(runtime, function, arguments);

    ut_parallel_end();
    ut_parallel_join(region.fork);
    return result;
}

static void run_task(void *context)
{
    const struct header *header = context;
    char *data = (char *)context + header->offset;

    memcpy(data, header->shared, header->written);
    ut_task_begin(header->is_created_late ? ut_task_create(place_of(header->body)) : header->task,
                  false);
    call_body(header->runtime, header->body, data);
    ut_task_end(true);
}

static void copy_task(void *to, void *from)
{
    const struct header *header = from;
    char *data = (char *)to + header->offset;

    if (!header->is_of_loop && header->written > 0)
        memcpy(header->original, header->shared, header->written);
    if (header->copy)
        header->copy(data, header->original);
    else
        memcpy(data, header->original, header->size);
    *(struct header *)to = *header;
    /* A function that copies has put the event wherever the body expects it. */
    if (!header->is_of_loop)
        ((struct header *)to)->written = 0;
}

/* How many tasks a loop makes, and whether one is cancelled, is only seen as they run. */
static struct header describe(const struct ut_gomp_runtime *runtime, enum ut_gomp_function function,
                              const ut_word *arguments, size_t alignment)
{
    struct header header = { .offset = UT_ROUND_UP(sizeof header, alignment),
                             .size = arguments[SIZE],
                             .runtime = runtime,
                             .is_of_loop = function != UT_GOMP_task,
                             .body = __extension__(body_function *) pointer_in(arguments[BODY]),
                             .copy = __extension__(copy_function *) pointer_in(arguments[COPY]),
                             .original = pointer_in(arguments[DATA]) };

    if (header.is_of_loop)
        header.written = 2 * sizeof(ut_word);
    else if (header.original && arguments[FLAGS_OF_TASK] & DETACHED)
        header.written = sizeof(ut_word);
    if (header.is_of_loop)
        memcpy(header.shared, header.original, UT_MIN(header.size, sizeof header.shared));
    header.is_created_late = header.is_of_loop || (runtime->may_cancel && runtime->may_cancel());
    if (!header.is_created_late)
        header.task = ut_task_create(place_of(header.body));
    return header;
}

/* With a function that copies, libgomp runs even cancelled tasks, and keeps the data of all tasks
 * of a loop on its stack. So it gets one only if the program has one, or the data is large. */
ut_word ut_gomp_spawn(const struct ut_gomp_runtime *runtime, enum ut_gomp_function function,
                      ut_word *words)
{
    size_t alignment = UT_MAX(words[ALIGNMENT], alignof(struct header));
    struct header header = describe(runtime, function, words, alignment);

    words[BODY] = (ut_word)run_task;
    words[SIZE] = header.offset + header.size;
    words[ALIGNMENT] = alignment;
    if (header.copy || (header.size > LARGEST_COPY && !header.is_of_loop)) {
        words[DATA] = (ut_word)&header;
        words[COPY] = (ut_word)copy_task;
    } else {
        char *room = alloca(words[SIZE] + alignment);
        char *joined = room + (alignment - (uintptr_t)room % alignment);

        memcpy(joined, &header, sizeof header);
        if (header.size > 0)
            memcpy(joined + header.offset, header.original, header.size);
        words[DATA] = (ut_word)joined;
    }
    if (header.is_of_loop)
        ut_construct_begin(UT_OMP_TASKLOOP, place_of(header.body), 0);
    call(runtime, function, words);
    if (header.is_of_loop)
        ut_construct_end(UT_OMP_TASKLOOP);
    return 0;
}
