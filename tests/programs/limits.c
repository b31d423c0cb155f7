/* Small stacks, many threads, and little memory. */
#include "steps.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#ifdef IN_JOB
#include <mpi.h>
#endif

static char **arguments;

static void start_small(pthread_t *thread, void *(*work)(void *), void *argument)
{
    pthread_attr_t small;

    pthread_attr_init(&small);
    CHECK(pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN) == 0);
    CHECK(pthread_create(thread, &small, work, argument) == 0);
    pthread_attr_destroy(&small);
}

static void *step_once(void *unused)
{
    take_steps(1);
    return unused;
}

static void region(void)
{
    unitrace_begin("first");
    unitrace_end("first");
}

static void warning(void)
{
    unitrace_end("stray");
}

static void counter(void)
{
    unitrace_counter_record(unitrace_counter_define("first", NULL), 1);
}

static void metric(void)
{
    unitrace_metric_add(unitrace_metric_define("first", NULL), 1);
}

static void interval(void)
{
    unitrace_interval_end(unitrace_interval_begin(unitrace_region_define("first", NULL, 0)));
}

static void message(void)
{
    unitrace_message_send(0, 0, 1);
    unitrace_message_receive(0, 0, 1);
}

static void snapshot(void)
{
    unitrace_snapshot("first");
}

static void lock(void)
{
    take_steps(1);
}

static void thread(void)
{
    pthread_t inner;

    start_small(&inner, step_once, NULL);
    join_threads(&inner, 1);
}

static const struct scenario first_events[] = {
    SCENARIO(region),  SCENARIO(warning),  SCENARIO(counter), SCENARIO(metric), SCENARIO(interval),
    SCENARIO(message), SCENARIO(snapshot), SCENARIO(lock),    SCENARIO(thread),
};

/* The second argument names the first event, and the third the bytes of stack in use by then. */
UNSEEN static void *use_stack(void *unused)
{
    volatile char used[strtoul(arguments[3], NULL, 10)];

    used[0] = 1;
    play(first_events, COUNT_OF(first_events), arguments + 1);
    take_steps(5000L * used[0]);
    return unused;
}

UNSEEN static void small_stack(void)
{
    pthread_t small;

    start_small(&small, use_stack, NULL);
    join_threads(&small, 1);
}

UNSEEN static void own_stack(void)
{
    size_t guard = 65536, size = PTHREAD_STACK_MIN;
    char *stack = mmap(NULL, guard + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_attr_t own;
    pthread_t small;

    CHECK(mprotect(stack + guard, size, PROT_READ | PROT_WRITE) == 0);
    pthread_attr_init(&own);
    CHECK(pthread_attr_setstack(&own, stack + guard, size) == 0);
    CHECK(pthread_create(&small, &own, use_stack, NULL) == 0);
    join_threads(&small, 1);
}

static pthread_barrier_t everyone;

static void *stay(void *unused)
{
    take_steps(1);
    pthread_barrier_wait(&everyone);
    return unused;
}

static void many_threads(void)
{
    enum { LIVE = 500, SHORT = 20000, AT_ONCE = 50, OWN_FILES = 200 };
    pthread_t live[LIVE], brief[AT_ONCE];

    pthread_barrier_init(&everyone, NULL, LIVE + 1);
    for (int i = 0; i < LIVE; i++)
        start_small(&live[i], stay, NULL);
    for (int i = 0; i < SHORT / AT_ONCE; i++) {
        for (int j = 0; j < AT_ONCE; j++)
            start_small(&brief[j], step_once, NULL);
        join_threads(brief, AT_ONCE);
    }
    for (int i = 0; i < OWN_FILES; i++)
        CHECK(open("/dev/null", O_RDONLY) >= 0);
    pthread_barrier_wait(&everyone);
    join_threads(live, LIVE);
}

static void *record_all_kinds(void *unused)
{
    errno = EDOM;
    for (size_t i = 0; i < COUNT_OF(first_events); i++) {
        if (first_events[i].play != thread)
            first_events[i].play();
    }
    take_steps(20000);
    CHECK(errno == EDOM);
    return unused;
}

static void records(void)
{
    pthread_t small;

    start_small(&small, record_all_kinds, NULL);
    join_threads(&small, 1);
    record_all_kinds(NULL);
}

/* Takes all address space, except as many KiB as the second argument says. */
static void fill_memory(void)
{
    size_t spared = 1024 * strtoul(arguments[2], NULL, 10) + 1;
    void *spare = mmap(NULL, spared, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    CHECK(spare != MAP_FAILED);
    for (size_t size = 1 << 30; size >= 4096; size /= 2) {
        while (mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
            continue;
    }
    munmap(spare, spared);
}

/* These two come after MPI_Init, which needs much of both. */
static void leaves_memory(void)
{
    fill_memory();
    records();
}

static void limits_files(void)
{
    rlim_t bytes = 1024 * strtoul(arguments[2], NULL, 10);

    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ bytes, bytes }) == 0);
    records();
}

static void *fill_memory_and_exit(void *unused)
{
    fill_memory();
    record_all_kinds(unused);
    exit(tell_steps());
}

static void fills_memory(void)
{
    fill_memory_and_exit(NULL);
}

static void fills_memory_on_a_small_stack(void)
{
    pthread_t small;

    start_small(&small, fill_memory_and_exit, NULL);
    join_threads(&small, 1);
}

UNSEEN int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(small_stack),   SCENARIO(own_stack),
        SCENARIO(many_threads),  SCENARIO(records),
        SCENARIO(leaves_memory), SCENARIO(limits_files),
        SCENARIO(fills_memory),  SCENARIO(fills_memory_on_a_small_stack),
    };

    (void)argc;
    arguments = argv;
#ifdef IN_JOB
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){ 0 });
    play(scenarios, COUNT_OF(scenarios), argv);
    MPI_Finalize();
    tell_steps();
    return 0; /* on another status, the launcher ends the other ranks */
#else
    play(scenarios, COUNT_OF(scenarios), argv);
    return tell_steps();
#endif
}
