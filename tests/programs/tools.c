/* The calls of the API that tools and adapters build on. */
#include "check.h"

#include <math.h>
#include <pthread.h>
#include <unistd.h>
#include <unitrace.h>

static unitrace_region named(const char *name)
{
    return unitrace_region_define(name, NULL, 0);
}

static void in_a_thread(void *(*work)(void *), void *argument)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, work, argument) == 0 && pthread_join(thread, NULL) == 0);
}

static unitrace_path load(double bytes)
{
    UNITRACE_SCOPE("load");
    unitrace_metric_add(unitrace_metric_define("moved", "bytes"), bytes);
    return unitrace_path_current();
}

static void *add_from_afar(void *path)
{
    unitrace_totals totals;

    CHECK(!unitrace_path_totals(*(unitrace_path *)path, &totals) && totals.visits == 0);
    unitrace_metric_add_to(*(unitrace_path *)path, unitrace_metric_define("moved", NULL), 1000);
    return NULL;
}

static void metrics(void)
{
    unitrace_path root = unitrace_path_current(), alone = load(1);

    unitrace_begin("step");

    unitrace_path inside = load(20);

    CHECK(inside != alone && load(20.5) == inside && unitrace_path_parent(alone) == root);
    CHECK(unitrace_path_parent(inside) == unitrace_path_current() && !unitrace_path_parent(root));
    CHECK(strcmp(unitrace_path_name(inside), "load") == 0 && !unitrace_path_name(0));
    unitrace_metric_add(unitrace_metric_define("moved", NULL), 300);
    unitrace_metric_add(unitrace_metric_define("=debt", NULL), -2);
    unitrace_end("step");
    in_a_thread(add_from_afar, &alone);
}

static void misuse(void)
{
    char name[16];

    unitrace_metric_add(named("not a metric"), 1);
    unitrace_metric_add_to(12345, unitrace_metric_define("m0", NULL), 1);
    unitrace_metric_add(unitrace_metric_define("m0", NULL), NAN);
    for (int i = 0; i < 70; i++) {
        snprintf(name, sizeof name, "m%d", i);
        unitrace_metric_add(unitrace_metric_define(name, NULL), 1);
    }

    unitrace_interval interval = unitrace_interval_begin(named("once"));

    unitrace_interval_end(interval);
    unitrace_interval_end(interval);
    unitrace_interval_end(unitrace_interval_begin(54321));
}

static void *end_interval(void *interval)
{
    unitrace_interval_end(*(unitrace_interval *)interval);
    return NULL;
}

static void intervals(void)
{
    unitrace_interval crowd[100], fetch = unitrace_interval_begin(named("fetch"));

    unitrace_phase_switch(named("setup"));
    usleep(10000);
    unitrace_begin("between");

    unitrace_interval store = unitrace_interval_begin(named("store"));

    unitrace_phase_switch(named("solve"));
    unitrace_end("between");
    in_a_thread(end_interval, &fetch);
    usleep(20000);
    unitrace_interval_end(store);
    for (size_t i = 0; i < COUNT_OF(crowd); i++)
        crowd[i] = unitrace_interval_begin(named("crowd"));
    usleep(1000);
    for (size_t i = 0; i < COUNT_OF(crowd); i++)
        unitrace_interval_end(crowd[i]);
    unitrace_interval_begin(named("unfinished"));
}

static void *receive(void *unused)
{
    unitrace_message_receive(0, 7, 100);
    return unused;
}

static void messages(void)
{
    unitrace_message_send(0, 7, 100);
    in_a_thread(receive, NULL);
    unitrace_message_send(5, 7, 11);
}

static void totals(void)
{
    unitrace_region outer = named("outer"), inner = named("inner");
    unitrace_totals region, path;

    unitrace_enter(outer);
    for (int i = 0; i < 3; i++) {
        unitrace_enter(inner);
        unitrace_enter(outer);
        usleep(5000);
        unitrace_leave(outer);
        usleep(5000);
        unitrace_leave(inner);
    }
    CHECK(unitrace_region_totals(outer, &region) && region.event_count == 0);
    CHECK(unitrace_path_totals(unitrace_path_current(), &path));
    unitrace_leave(outer);
    CHECK(region.visits == 4 && region.child_visits == 3 && path.visits == 1);
    CHECK(region.inclusive_ns >= 30000000 && region.exclusive_ns >= 15000000);
    CHECK(path.exclusive_ns + 30000000 <= path.inclusive_ns);
    CHECK(unitrace_region_totals(outer, &region) && !unitrace_region_totals(outer, NULL));
    printf("%lu %lu\n", (unsigned long)region.inclusive_ns, (unsigned long)region.exclusive_ns);
}

static void snapshots(void)
{
    unitrace_begin("open");
    load(1);
    usleep(10000);
    CHECK(unitrace_snapshot("../early"));
    load(2);
    CHECK(unitrace_snapshot(NULL));
    load(4);
    unitrace_end("open");
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(metrics),  SCENARIO(misuse), SCENARIO(intervals),
        SCENARIO(messages), SCENARIO(totals), SCENARIO(snapshots),
    };

    (void)argc;
    play(scenarios, COUNT_OF(scenarios), argv);
    return 0;
}
