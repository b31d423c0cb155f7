/* What TAU's macros do with threads, forks, hot timers, dumps and misuse. */
#define PROFILING_ON
#include "../check.h"

#include <TAU.h>
#include <errno.h>
#include <pthread.h>
#include <sys/wait.h>
#include <time.h>
#include <unitrace.h>

enum { THREADS = 4, STEPS = 500 };

static pthread_barrier_t all_there;
static int shared_task;

TAU_REGISTER_EVENT(gift, "for the main thread");

static void visit(const char *name)
{
    TAU_START(name);
    TAU_STOP(name);
}

static void *worker(void *id)
{
    TAU_REGISTER_THREAD();
    TAU_PROFILE("worker", "", TAU_USER);
    TAU_REGISTER_CONTEXT_EVENT(items, "items");

    *static_cast<int *>(id) = RtsLayer::myThread();
    pthread_barrier_wait(&all_there);
    for (int step = 0; step < STEPS; step++) {
        TAU_PROFILE_TIMER(never, "never", "", TAU_DISABLE);

        TAU_PROFILE_START(never);
        visit("step");
        TAU_PROFILE_STOP(never);
        TAU_CONTEXT_EVENT(items, 2);
        TAU_TRIGGER_CONTEXT_EVENT_THREAD("for the task", 1, shared_task);
    }
    TAU_DYNAMIC_TIMER_START("own");
    TAU_DYNAMIC_TIMER_STOP("own");

    TAU_EVENT_THREAD(gift, 3, 0);
    return NULL;
}

static void threads()
{
    pthread_t workers[THREADS];
    int ids[THREADS];

    TAU_CREATE_TASK(shared_task);
    TAU_START_TASK("stream", shared_task);
    pthread_barrier_init(&all_there, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&workers[i], NULL, worker, &ids[i]);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(workers[i], NULL);
        printf("%d ", ids[i]);
    }
    TAU_STOP_TASK("stream", shared_task);
    printf("%d %d\n", shared_task, TAU_PROFILE_GET_THREAD());
}

static bool is_over;

static void *look_timers_up(void *)
{
    while (!__atomic_load_n(&is_over, __ATOMIC_RELAXED)) {
        TAU_PROFILE_TIMER_DYNAMIC(timer, "looked up", "", TAU_USER);
    }
    return NULL;
}

/* The other thread has the adapter's lock at many of the forks. */
static void forks()
{
    pthread_t other;

    pthread_create(&other, NULL, look_timers_up, NULL);
    for (int child = 1; child <= 30; child++) {
        int status;

        if (fork() == 0) {
            alarm(20);
            TAU_REGISTER_FORK(child, TAU_EXCLUDE_PARENT_DATA);
            visit("in the child");
            _exit(TAU_PROFILE_GET_NODE());
        }
        CHECK(wait(&status) > 0 && WIFEXITED(status) && WEXITSTATUS(status) == child);
        visit("in the parent");
    }
    __atomic_store_n(&is_over, true, __ATOMIC_RELAXED);
    pthread_join(other, NULL);
}

static void hot()
{
    TAU_PROFILE_TIMER(handle, "handle", "", TAU_USER);
    TAU_PROFILE("loop", "", TAU_USER);

    for (int i = 0; i < 150000; i++) {
        TAU_PROFILE("scope", "", TAU_USER);
    }
    for (int i = 0; i < 150000; i++) {
        TAU_PROFILE_START(handle);
        TAU_PROFILE_STOP(handle);
    }
}

static void quick_and_slow()
{
    for (int i = 0; i < 50; i++) {
        visit("quick");
        TAU_START("slow");
        usleep(2000);
        TAU_STOP("slow");
    }
}

static void brief()
{
    visit("brief");
    printf("node %d\n", TAU_PROFILE_GET_NODE());
}

static void metrics()
{
    TAU_PROFILE_TIMER(timer, "touch", "", TAU_USER);
    const char **names;
    double values[TAU_MAX_COUNTERS];
    int count;

    TAU_PROFILE_START(timer);
    CHECK(vector<char>(1 << 22, 1).back() == 1);
    TAU_PROFILE_STOP(timer);
    TAU_GET_COUNTER_NAMES(names, count);
    TAU_PROFILER_GET_INCLUSIVE_VALUES(timer, values);
    for (int i = 0; i < count; i++)
        printf("%s %f\n", names[i], values[i]);
    free(names);
}

static void dumps()
{
    TAU_PROFILE("open", "", TAU_USER);

    visit("step");
    TAU_DB_DUMP();
    visit("step");
    TAU_DB_DUMP_PREFIX(string("a/b"));
    for (int i = 0; i < 2; i++) {
        visit("step");
        TAU_DB_DUMP_INCR();
    }
    visit("step");
    TAU_PROFILE_EXIT("giving up");
    _exit(3);
}

static void switches()
{
    TAU_PROFILE_TIMER(timer, "timer", "", TAU_IO);

    TAU_PROFILE_START(timer);
    TAU_DISABLE_INSTRUMENTATION();
    TAU_PROFILE_START(timer);
    TAU_ENABLE_INSTRUMENTATION();
    TAU_PROFILE_STOP(timer);
    visit("inside");
    TAU_DISABLE_GROUP(TAU_IO);
    TAU_PROFILE_STOP(timer);
    visit("outside");
    TAU_START("starter");
    TAU_PROFILE_START(timer);
    TAU_STOP("starter");
    TAU_PROFILE_STOP(timer);
}

TAU_GLOBAL_TIMER(inner, "inner", "", TAU_IO)

static void inner_then(const char *name)
{
    TAU_GLOBAL_TIMER_START(inner);
    TAU_GLOBAL_TIMER_STOP();
    visit(name);
}

/* None of the stops may hit "outer", whatever has left "inner" out. */
static void nameless_stops()
{
    TAU_START("outer");
    inner_then("plain");
    TAU_DISABLE_GROUP(TAU_IO);
    inner_then("disabled");
    TAU_ENABLE_GROUP(TAU_IO);
    unitrace_pause();
    inner_then("unseen");
    TAU_GLOBAL_TIMER_START(inner);
    unitrace_resume();
    TAU_GLOBAL_TIMER_STOP();
    visit("resumed");
    TAU_GLOBAL_TIMER_STOP();
    visit("outside");
}

static void misuse()
{
    void *none = NULL;

    TAU_GLOBAL_TIMER_STOP();
    TAU_STOP("unknown");
    TAU_START("a");
    TAU_START("b");
    TAU_STOP("a");
    TAU_STOP("b");
    TAU_PROFILE_START(none);
    TAU_PROFILE_STOP(none);
    TAU_EVENT(none, 1);
    visit(NULL);
}

static void functions()
{
    static char program[] = "program", option[] = "--profile", list[] = "u+99999999999999999999";
    char *arguments[] = { program, option, list, NULL };
    void *made = NULL;

    errno = EDOM;
    Tau_init(3, arguments);
    Tau_set_node(8);
    Tau_profile_c_timer(&made, "made", "()", TAU_USER, "mine");
    CHECK(made == Tau_get_profiler("made", "()", TAU_IO, "other"));
    Tau_start_timer(made, 0, Tau_get_thread());
    Tau_start("started");
    Tau_stop("started");
    Tau_pure_start("pure");
    Tau_pure_stop("pure");
    Tau_start_timer(Tau_get_profiler("not chosen", "", TAU_IO, "io"), 0, 0);
    Tau_stop_current_timer();
    Tau_stop_timer(made, 0);
    Tau_userevent(Tau_get_userevent("event"), 1);
    Tau_trigger_userevent("event", 2);
    Tau_metadata("key", "value");
    CHECK(Tau_get_node() == 8 && Tau_dump() == 0 && Tau_dump_prefix("part") == 0);
    Tau_exit("done");
    CHECK(errno == EDOM);
}

static void told_times()
{
    TAU_PROFILE_TIMER(timer, "told", "", TAU_USER);
    int task;

    TAU_CREATE_TASK(task);
    for (int round = 3; round > 1; round--) {
        double own = round * 1e6, whole = round * 4e6;

        TAU_PROFILER_SET_EXCLUSIVE_VALUES_TASK(timer, &own, task);
        TAU_PROFILER_SET_INCLUSIVE_VALUES_TASK(timer, &whole, task);
        TAU_PROFILER_SET_CALLS_TASK(timer, round, task);
    }
}

static void namesakes()
{
    const char **names, **metric_names, *copy = "twin";
    double **exclusive, **inclusive;
    int count, metric_count, *calls, *children;

    for (int i = 0; i < 2; i++) {
        TAU_PROFILE("twin", "", TAU_USER);
    }
    for (int i = 0; i < 3; i++) {
        TAU_PROFILE("twin", " ", TAU_USER);
    }
    TAU_GET_FUNC_NAMES(names, count);
    TAU_GET_FUNC_VALS(names, count, exclusive, inclusive, calls, children, metric_names,
                      metric_count);
    printf("%d: %d %d\n", count, calls[0], calls[1]);
    TAU_GET_FUNC_VALS(&copy, 1, exclusive, inclusive, calls, children, metric_names, metric_count);
    printf("%d\n", calls[0]);
}

extern "C" __attribute__((noinline)) void greet()
{
    CHECK(puts("hello") >= 0);
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 20;)
        ;
}

static void untimed_parts()
{
    const char **metric_names, *name = "whole";
    double **exclusive, **inclusive;
    int metric_count, *calls, *children;

    TAU_START(name);
    greet();
    TAU_STOP(name);
    TAU_DB_DUMP();
    TAU_GET_FUNC_VALS(&name, 1, exclusive, inclusive, calls, children, metric_names, metric_count);
    printf("%d %f %f\n", children[0], exclusive[0][0], inclusive[0][0]);
}

static void exit_and_return()
{
    TAU_PROFILE("scope", "", TAU_USER);

    TAU_START("named");
    TAU_GLOBAL_TIMER_START(inner);
    TAU_PROFILE_EXIT("leaving");
    {
        TAU_PROFILE("afterwards", "", TAU_USER);
        visit("named");
    }
    TAU_GLOBAL_TIMER_STOP();
    TAU_STOP("named");
}

static void descend(int depth) // NOLINT(misc-no-recursion)
{
    TAU_PROFILE(string(96, 'x'), "", TAU_USER);

    TAU_TRIGGER_CONTEXT_EVENT("deep", 1);
    if (depth > 1)
        descend(depth - 1);
}

static void deep_context()
{
    descend(5000);
}

static void many_events()
{
    enum { EVENTS = 50000 };
    const char **names;
    double *max, *min, *mean, *squares;
    int count, *samples;
    clock_t start = clock();

    for (int i = 0; i < EVENTS; i++) {
        char name[32];

        snprintf(name, sizeof name, "%d", i);
        TAU_TRIGGER_EVENT(name, i);
    }
    TAU_GET_EVENT_NAMES(names, count);

    clock_t before = clock();

    TAU_GET_EVENT_VALS(names, count, samples, max, min, mean, squares);
    // Making the events takes linear time, which is the measure for the query.
    CHECK(count > EVENTS && clock() - before < 5 * (before - start));
    for (int i = count - EVENTS; i < count; i++)
        CHECK(samples[i] == 1 && max[i] == atoi(names[i]));
}

int main(int, char **argv)
{
    static const scenario scenarios[] = {
        SCENARIO(threads),        SCENARIO(forks),           SCENARIO(hot),
        SCENARIO(quick_and_slow), SCENARIO(brief),           SCENARIO(metrics),
        SCENARIO(dumps),          SCENARIO(switches),        SCENARIO(nameless_stops),
        SCENARIO(misuse),         SCENARIO(functions),       SCENARIO(told_times),
        SCENARIO(namesakes),      SCENARIO(exit_and_return), SCENARIO(deep_context),
        SCENARIO(many_events),    SCENARIO(untimed_parts),
    };

    play(scenarios, COUNT_OF(scenarios), argv);
}
