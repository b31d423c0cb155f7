/* Uses every macro of TAU, as C89 or as C++98, with profiling on or off. With it on, the program
 * checks the answers to its own queries. */
#include <TAU.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) TAU_PROFILE_STMT(expect(!!(condition), #condition))

TAU_GLOBAL_TIMER(solver, "global", "()", TAU_USER1)
TAU_GLOBAL_PHASE(stage, "global phase", "", TAU_USER2)

void use_globals_elsewhere(void);

static int pass, work_done;

#ifdef TAU_ENABLED
static void expect(int holds, const char *text)
{
    if (!holds)
        printf("%s does not hold\n", text);
}

static int is(const char *text, const char *wanted)
{
    return text && strcmp(text, wanted) == 0;
}

static int index_of(const char *name, const char **names, int count)
{
    while (count > 0 && !is(names[count - 1], name))
        count--;
    return count - 1;
}
#endif

static void handles(void)
{
    TAU_PROFILE_TIMER(whole, "whole", "int (void)", TAU_FIELD | TAU_IO);
    TAU_PROFILE_DECLARE_TIMER(halves);
    TAU_PROFILE_STMT(void *own);

    TAU_PROFILE_CREATE_TIMER(halves, "halves", " ", TAU_GROUP_12);
    TAU_PROFILER_CREATE(own, "own", "", TAU_MESSAGE);
    TAU_PROFILE_START(whole);
    for (pass = 0; pass < 3; pass++) {
        TAU_PROFILE_START(halves);
        TAU_PROFILER_START(own);
        TAU_PROFILER_STOP(own);
        TAU_PROFILE_STOP(halves);
    }
    TAU_PROFILE_STOP(whole);
}

static void by_name(void)
{
    TAU_PROFILE_STMT(char name[16]);

    for (pass = 0; pass < 4; pass++) {
        TAU_PROFILE_STMT(sprintf(name, "named %d", pass % 2));
        TAU_START(name);
        TAU_STATIC_TIMER_START("static");
        TAU_STATIC_TIMER_STOP("static");
        TAU_STOP(name);
    }
    for (pass = 0; pass < 2; pass++) {
        TAU_PROFILE_TIMER_DYNAMIC(chosen, pass ? "second" : "first", "", TAU_USER);
        TAU_PROFILE_CREATE_DYNAMIC_AUTO(numbered, "auto", "", TAU_USER);

        TAU_PROFILE_START(chosen);
        TAU_PROFILE_START(numbered);
        TAU_DYNAMIC_TIMER_START("dynamic");
        TAU_DYNAMIC_TIMER_STOP("dynamic");
        TAU_PROFILE_STOP(numbered);
        TAU_PROFILE_STOP(chosen);
    }
}

static void phases(void)
{
    TAU_PHASE_CREATE_STATIC(pass, "phase", "", TAU_USER);

    TAU_PHASE_START(pass);
    for (pass = 0; pass < 2; pass++) {
        TAU_PHASE_CREATE_DYNAMIC(chosen, pass ? "odd" : "even", "", TAU_USER);
        TAU_PHASE_CREATE_DYNAMIC_AUTO(numbered, "step", "", TAU_USER);

        TAU_PHASE_START(chosen);
        TAU_PHASE_STOP(chosen);
        TAU_PHASE_START(numbered);
        TAU_PHASE_STOP(numbered);
        TAU_STATIC_PHASE_START("static phase");
        TAU_STATIC_PHASE_STOP("static phase");
        TAU_DYNAMIC_PHASE_START("round");
        TAU_DYNAMIC_PHASE_STOP("round");
    }
    TAU_PHASE_METADATA("of the phase", "b");
    TAU_PHASE_STOP(pass);
}

/* In C these are empty. */
static void scopes(void)
{
    TAU_TYPE_STRING(type, CT(pass) + " (" + TAU_CT(1.5) + ")");
    TAU_PROFILE("scope", type, TAU_USER);

    TAU_PROFILE_SET_GROUP_NAME("regrouped");
    for (pass = 0; pass < 2; pass++) {
        TAU_PHASE("scoped phase", "", TAU_USER);
    }
    for (pass = 0; pass < 2; pass++) {
        TAU_DYNAMIC_PROFILE("pass", "", TAU_USER);
    }
    for (pass = 0; pass < 2; pass++) {
        TAU_DYNAMIC_PHASE("lap", "", TAU_USER);
    }
}

static void labels(void)
{
    TAU_PROFILE_TIMER(timer, "old name", "old type", TAU_VIZ);

    TAU_PROFILE_START(timer);
    TAU_PROFILE_STOP(timer);
    EXPECT(is(TAU_PROFILE_TIMER_GET_GROUP_NAME(timer), "TAU_VIZ"));
    TAU_PROFILE_TIMER_SET_NAME(timer, "new name");
    TAU_PROFILE_TIMER_SET_TYPE(timer, "new type");
    TAU_PROFILE_TIMER_SET_GROUP_NAME(timer, "new group");
    TAU_PROFILE_TIMER_SET_GROUP(timer, TAU_DISABLE);
    TAU_PROFILE_START(timer);
    TAU_PROFILE_STOP(timer);
    EXPECT(is(TAU_PROFILE_TIMER_GET_NAME(timer), "new name"));
    EXPECT(is(TAU_PROFILE_TIMER_GET_TYPE(timer), "new type"));
    EXPECT(is(TAU_PROFILE_TIMER_GET_GROUP_NAME(timer), "new group"));
    EXPECT(TAU_PROFILE_TIMER_GET_GROUP(timer) == TAU_DISABLE);
}

static void grouped_work(int times)
{
    TAU_PROFILE_TIMER(constant, "in a constant", "", TAU_PARTICLE);
    TAU_PROFILE_TIMER(named, "in a named group", "", TAU_GET_PROFILE_GROUP("TAU_PARTICLE"));

    for (pass = 0; pass < times; pass++) {
        TAU_PROFILE_START(constant);
        TAU_PROFILE_STOP(constant);
        TAU_PROFILE_START(named);
        TAU_PROFILE_STOP(named);
    }
}

/* Each power of two shows in a count if that call was recorded. */
static void groups(void)
{
    TAU_DISABLE_GROUP(TAU_PARTICLE);
    grouped_work(1);
    TAU_DISABLE_GROUP(TAU_PARTICLE | TAU_IO);
    grouped_work(2);
    TAU_ENABLE_GROUP(TAU_PARTICLE);
    TAU_DISABLE_GROUP_NAME("TAU_PARTICLE");
    grouped_work(4);
    TAU_DISABLE_ALL_GROUPS();
    grouped_work(8);
    TAU_ENABLE_GROUP_NAME("TAU_PARTICLE");
    grouped_work(16);
    TAU_ENABLE_ALL_GROUPS();
    TAU_DISABLE_INSTRUMENTATION();
    grouped_work(32);
    TAU_ENABLE_INSTRUMENTATION();
    grouped_work(64);
    EXPECT(TAU_GET_PROFILE_GROUP("TAU_PARTICLE") == 2 && TAU_GET_PROFILE_GROUP("next") == 4);
}

static void events(void)
{
    TAU_REGISTER_EVENT(size, "size");
    TAU_REGISTER_EVENT(renamed, "before");
    TAU_REGISTER_CONTEXT_EVENT(load, "load");

    for (pass = 0; pass < 4; pass++) {
        TAU_EVENT(size, pass + 1);
    }
    TAU_TRIGGER_EVENT("size", 10);
    TAU_EVENT(renamed, 1);
    TAU_EVENT_SET_NAME(renamed, "after");
    TAU_EVENT_THREAD(renamed, 2, 0);
    TAU_CONTEXT_EVENT(load, 1);
    TAU_START("outer");
    TAU_CONTEXT_EVENT_THREAD(load, 2, 0);
    TAU_START("inner");
    TAU_CONTEXT_EVENT(load, 4);
    TAU_DISABLE_CONTEXT_EVENT(load);
    TAU_CONTEXT_EVENT(load, 8);
    TAU_ENABLE_CONTEXT_EVENT(load);
    TAU_TRIGGER_CONTEXT_EVENT("load", 16);
    TAU_TRIGGER_CONTEXT_EVENT_THREAD("load", 32, 0);
    TAU_CONTEXT_METADATA("of the timer", "a");
    TAU_STOP("inner");
    TAU_STOP("outer");

    TAU_EVENT_DISABLE_MIN(size);
    TAU_EVENT_DISABLE_MAX(size);
    TAU_EVENT_DISABLE_MEAN(size);
    TAU_EVENT_DISABLE_STDDEV(size);
}

static void transfers(void)
{
    TAU_TRACE_SENDMSG(7, 0, 100);
    TAU_TRACE_RECVMSG(7, 0, 100);
    TAU_TRACE_SENDMSG_REMOTE(8, 0, 20, TAU_PROFILE_GET_NODE());
    TAU_TRACE_RECVMSG_REMOTE(8, 0, 20, TAU_PROFILE_GET_NODE());
    TAU_TRACE_SENDMSG(9, -1, 1000);
    TAU_DISABLE_GROUP(TAU_MESSAGE);
    TAU_TRACE_RECVMSG(9, 0, 1000);
    TAU_ENABLE_GROUP(TAU_MESSAGE);
}

static void timer_queries(void)
{
    TAU_PROFILE_TIMER(timer, "whole", "int (void)", TAU_USER);
    TAU_PROFILE_STMT(long calls; long children; double whole[TAU_MAX_COUNTERS];
                     double own[TAU_MAX_COUNTERS]);
    TAU_PROFILE_STMT(const char **names; const char **metrics; int count; int metric_count; int at);
    TAU_PROFILE_STMT(double **exclusive; double **inclusive; int *all_calls; int *all_children);

    TAU_PROFILER_GET_CALLS(timer, &calls);
    TAU_PROFILER_GET_CHILD_CALLS(timer, &children);
    TAU_PROFILER_GET_INCLUSIVE_VALUES(timer, &whole);
    TAU_PROFILER_GET_EXCLUSIVE_VALUES(timer, own);
    EXPECT(calls == 2 && children == 6 && whole[0] > own[0] && own[0] > 0);
    TAU_PROFILER_GET_COUNTER_INFO(&metrics, &metric_count);
    EXPECT(metric_count == 1 && is(metrics[0], "TIME"));
    TAU_GET_COUNTER_NAMES(metrics, metric_count);
    EXPECT(metric_count == 1 && is(metrics[0], "TIME"));
    TAU_GET_FUNC_NAMES(names, count);
    TAU_GET_FUNC_VALS(names, count, exclusive, inclusive, all_calls, all_children, metrics,
                      metric_count);
    EXPECT((at = index_of("halves", names, count)) >= 0 && all_calls[at] == 6 &&
           all_children[at] == 6);
    EXPECT(inclusive[at][0] > exclusive[at][0] && inclusive[at][0] < whole[0]);
    TAU_DUMP_FUNC_VALS(names, count);
    TAU_DUMP_FUNC_VALS_INCR(names, count);
}

static void event_queries(void)
{
    TAU_PROFILE_STMT(const char **names; int count; int at; int *samples);
    TAU_PROFILE_STMT(double *max; double *min; double *mean; double *squares);

    TAU_GET_EVENT_NAMES(names, count);
    TAU_GET_EVENT_VALS(names, count, samples, max, min, mean, squares);
    EXPECT((at = index_of("size", names, count)) >= 0 && samples[at] == 5);
    EXPECT(max[at] == 10 && min[at] == 1 && mean[at] == 4 && squares[at] == 1 + 4 + 9 + 16 + 100);
}

static void stack_queries(void)
{
    TAU_QUERY_DECLARE_EVENT(open);
    TAU_PROFILE_STMT(const char *name);

    TAU_START("outer");
    TAU_START("inner");
    TAU_QUERY_GET_CURRENT_EVENT(open);
    TAU_QUERY_GET_EVENT_NAME(open, name);
    EXPECT(is(name, "inner"));
    TAU_QUERY_GET_PARENT_EVENT(open);
    TAU_QUERY_GET_EVENT_NAME(open, name);
    EXPECT(is(name, "outer"));
    TAU_QUERY_GET_PARENT_EVENT(open);
    EXPECT(!open);
    TAU_STOP("inner");
    TAU_STOP("outer");
}

static void tasks(void)
{
    TAU_PROFILE_TIMER(kernel, "kernel", "", TAU_USER);
    TAU_PROFILE_TIMER(told, "told", "", TAU_USER);
    TAU_PROFILE_STMT(int task; long calls; long children; const char **metrics; int count);
    TAU_PROFILE_STMT(double whole = 5000; double own = 3000);

    TAU_CREATE_TASK(task);
    TAU_START_TASK("stream", task);
    for (pass = 0; pass < 3; pass++) {
        TAU_PROFILER_START_TASK(kernel, task);
        TAU_PROFILER_STOP_TASK(kernel, task);
    }
    TAU_STOP_TASK("stream", task);
    TAU_PROFILER_GET_CALLS_TASK(kernel, &calls, task);
    EXPECT(task == 1 && calls == 3);
    TAU_PROFILER_SET_CALLS_TASK(told, 40, task);
    TAU_PROFILER_SET_CHILD_CALLS_TASK(told, 9, task);
    TAU_PROFILER_SET_INCLUSIVE_VALUES_TASK(told, &whole, task);
    TAU_PROFILER_SET_EXCLUSIVE_VALUES_TASK(told, &own, task);
    TAU_PROFILE_STMT(whole = own = 0);
    TAU_PROFILER_GET_CHILD_CALLS_TASK(told, &children, task);
    TAU_PROFILER_GET_INCLUSIVE_VALUES_TASK(told, &whole, task);
    TAU_PROFILER_GET_EXCLUSIVE_VALUES_TASK(told, &own, task);
    TAU_PROFILER_GET_COUNTER_INFO_TASK(&metrics, &count, task);
    EXPECT(children == 9 && (int)(whole + 0.5) == 5000 && (int)(own + 0.5) == 3000 && count == 1);
}

struct deferred {
    TAU_MAPPING_OBJECT(timer)
    int amount;
};

static void run_deferred(const struct deferred *job)
{
    TAU_MAPPING_PROFILE(job->timer);

    work_done += job->amount;
}

/* The keys differ only above bit 32. */
static void mapping(void)
{
    static struct deferred job;
    TAU_PROFILE_STMT(const TauGroup_t high = (TauGroup_t)1 << 40);

    job.amount = 10;
    TAU_MAPPING(work_done += 100, TAU_USER3);
    TAU_MAPPING_REGISTER("registered", high + 1);
    TAU_MAPPING_CREATE("created", "()", 2 * high + 1, "arrays", 0);
    TAU_MAPPING_CREATE1("masked", "", 3 * high + 1, TAU_DISABLE, "arrays", 0);
    for (pass = 0; pass < 4; pass++) {
        TAU_MAPPING_LINK(job.timer, (pass + 1) * high + 1);
        run_deferred(&job);
        {
            TAU_MAPPING_PROFILE_TIMER(copy, job.timer, 0);

            TAU_MAPPING_PROFILE_START(copy, 0);
            TAU_MAPPING_PROFILE_STOP(0);
        }
    }
    EXPECT(!job.timer);
    TAU_MAPPING_TIMER_CREATE(job.timer, "filled", "", TAU_USER, "arrays");
    TAU_MAPPING_TIMER_CREATE(job.timer, "not filled again", "", TAU_USER, "arrays");
    TAU_MAPPING_PROFILE_START(job.timer, 0);
    TAU_MAPPING_PROFILE_STOP_TIMER(job.timer, 0);
    TAU_MAPPING_PROFILE_SET_NAME(job.timer, "mapped");
    TAU_MAPPING_PROFILE_SET_TYPE(job.timer, "late");
    TAU_MAPPING_PROFILE_SET_GROUP(job.timer, TAU_FFT);
    TAU_MAPPING_PROFILE_SET_GROUP_NAME(job.timer, "transforms");
    EXPECT(is(TAU_MAPPING_PROFILE_GET_NAME(job.timer), "mapped"));
    EXPECT(is(TAU_MAPPING_PROFILE_GET_TYPE(job.timer), "late"));
    EXPECT(is(TAU_MAPPING_PROFILE_GET_GROUP_NAME(job.timer), "transforms"));
    EXPECT(TAU_MAPPING_PROFILE_GET_GROUP(job.timer) == TAU_FFT);
    TAU_MAPPING_LINK(job.timer, TAU_USER3);
    run_deferred(&job);
}

static void ignored(void)
{
    int *number = TAU_NEW((int *)malloc(sizeof *number), sizeof *number);

    TAU_DELETE(free(number), number);
    TAU_PROFILE_CALLSTACK();
    TAU_REPORT_STATISTICS();
    TAU_REPORT_THREAD_STATISTICS();
    TAU_DUMP_FUNC_NAMES();
    TAU_DB_MERGED_DUMP();
    TAU_ONLINE_DUMP();
    TAU_TRACK_MEMORY();
    TAU_TRACK_MEMORY_HERE();
    TAU_ENABLE_TRACKING_MEMORY();
    TAU_DISABLE_TRACKING_MEMORY();
    TAU_TRACK_MEMORY_HEADROOM();
    TAU_TRACK_MEMORY_HEADROOM_HERE();
    TAU_ENABLE_TRACKING_MEMORY_HEADROOM();
    TAU_DISABLE_TRACKING_MEMORY_HEADROOM();
    TAU_TRACK_MEMORY_FOOTPRINT();
    TAU_TRACK_MEMORY_FOOTPRINT_HERE();
    TAU_ENABLE_TRACKING_MEMORY_FOOTPRINT();
    TAU_DISABLE_TRACKING_MEMORY_FOOTPRINT();
    TAU_TRACK_POWER();
    TAU_TRACK_POWER_HERE();
    TAU_ENABLE_TRACKING_POWER();
    TAU_DISABLE_TRACKING_POWER();
    TAU_TRACK_LOAD();
    TAU_TRACK_LOAD_HERE();
    TAU_ENABLE_TRACKING_LOAD();
    TAU_DISABLE_TRACKING_LOAD();
    TAU_TRACK_MPI_T();
    TAU_TRACK_MPI_T_HERE();
    TAU_ENABLE_TRACKING_MPI_T();
    TAU_DISABLE_TRACKING_MPI_T();
    TAU_TRACK_MUSE_EVENTS();
    TAU_TRACK_MUSE_EVENTS_HERE();
    TAU_ENABLE_TRACKING_MUSE_EVENTS();
    TAU_DISABLE_TRACKING_MUSE_EVENTS();
    TAU_SET_INTERRUPT_INTERVAL(1);
    TAU_PROFILE_SNAPSHOT("now");
    TAU_SET_USER_CLOCK(1.0);
    TAU_MEMDBG_PROTECT_ABOVE(1);
    TAU_MEMDBG_PROTECT_BELOW(1);
    TAU_MEMDBG_PROTECT_FREE(1);
    TAU_BCAST_DATA(8);
    TAU_REDUCE_DATA(8);
    TAU_ALLREDUCE_DATA(8);
    TAU_GATHER_DATA(8);
    TAU_ALLGATHER_DATA(8);
    TAU_SCATTER_DATA(8);
    TAU_ALLTOALL_DATA(8);
    TAU_SCAN_DATA(8);
    TAU_REDUCESCATTER_DATA(8);
    TAU_WAIT_DATA(8);
    TYPE_STRING(text, "type");
    PROFILED_BLOCK("block", text);
    TAU_PROFILE_PARAM1L(1, "n");
    TAU_PROFILE_SNAPSHOT_1L("now", 1);
}

static void purges(void)
{
    TAU_START("purged");
    TAU_STOP("purged");
    TAU_DB_PURGE();
    TAU_TRIGGER_EVENT("size", 1000);
    TAU_MAPPING_DB_PURGE(0);
}

static void process(void)
{
    TAU_REGISTER_THREAD();
    TAU_PROFILE_SET_NODE(3);
    TAU_REGISTER_FORK(4, TAU_INCLUDE_PARENT_DATA);
    EXPECT(TAU_PROFILE_GET_NODE() == 4);
    TAU_MAPPING_PROFILE_SET_NODE(5, 0);
    TAU_PROFILE_SET_CONTEXT(2);
    TAU_PROFILE_SET_THREAD(6);
    printf("ids %d %d %d\n", TAU_PROFILE_GET_NODE(), TAU_PROFILE_GET_CONTEXT(),
           TAU_PROFILE_GET_THREAD());
    TAU_PROFILE_SET_THREAD(0);
    TAU_METADATA("grid", "64 x 64");
    TAU_METADATA_ITERATION("residual", 3, "0.5");
}

static void endings(void)
{
    TAU_DB_DUMP();
    TAU_MAPPING_DB_DUMP(0);
    TAU_DB_DUMP_PREFIX("part");
    TAU_DB_DUMP_INCR();
    TAU_START("left open");
    TAU_MAPPING_PROFILE_EXIT("first", 0);
    TAU_START("left open");
    TAU_PROFILE_EXIT("done");
}

int main(int argc, char **argv)
{
    TAU_PROFILE_INIT(argc, argv);
    TAU_INIT(&argc, &argv);
    purges();
    process();
    handles();
    handles();
    by_name();
    use_globals_elsewhere();
    phases();
    scopes();
    labels();
    groups();
    events();
    transfers();
    timer_queries();
    event_queries();
    stack_queries();
    tasks();
    mapping();
    ignored();
    endings();
    printf("work %d\n", work_done);
    return argv[argc] != NULL;
}
