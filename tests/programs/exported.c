/* Runs whose export is known. Arguments after the scenario are metadata, as KEY=VALUE. */
#include "check.h"

#include <math.h>
#include <pthread.h>
#include <unitrace_tools.h>

static unitrace_region region(const char *name, int line)
{
    return unitrace_region_define(name, "exported.c", line);
}

/* A path with exactly these visits and microseconds. */
static unitrace_path give(unitrace_path parent, unitrace_region child, int visits, double us)
{
    unitrace_path path = unitrace_path_child(parent, child);

    CHECK(path);
    unitrace_path_add(path, visits, (int64_t)(us * 1000));
    return path;
}

static void visit(const char *name)
{
    unitrace_begin(name);
    unitrace_end(name);
}

static void record(const char *name, const char *unit, double value)
{
    unitrace_counter_record(unitrace_counter_define(name, unit), value);
}

/* `length` bytes of one repeated piece, and then the ending. */
static const char *repeated(const char *piece, size_t length, const char *ending)
{
    static char text[32000];

    for (size_t i = 0; i < length; i++)
        text[i] = piece[i % strlen(piece)];
    snprintf(text + length, sizeof text - length, "%s", ending);
    return text;
}

static void tree(void)
{
    unitrace_region solve = region("solve", 1), step = region("step", 2), io = region("io", 3);
    unitrace_path root = unitrace_path_current();
    unitrace_path outer = give(root, solve, 2, 9000);
    unitrace_path inner = give(give(outer, step, 4, 7000), solve, 8, 4000);

    unitrace_region_label(io, NULL, "TAU_IO | TAU_USER");
    give(give(inner, step, 16, 2500), io, 32, 500.5);
    give(outer, io, 3, 1000);
    give(give(root, region("step", 4), 5, 600), io, 7, 100);
    give(root, region("unvisited", 5), 0, 0);
}

static void *idle(void *nothing)
{
    return nothing;
}

static void *work(void *nothing)
{
    for (int i = 1; i <= 7; i++) {
        visit("work");
        record("items", NULL, i);
    }
    return nothing;
}

static void run_thread(void *(*function)(void *))
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, function, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void threads(void)
{
    unitrace_interval_end(unitrace_interval_begin(region("transfer", 1)));
    unitrace_phase_switch(region("setup", 2));
    run_thread(idle);
    run_thread(work);
    unitrace_counter_record_for(2, unitrace_counter_define("items", NULL), 8);
}

static void events(void)
{
    for (int i = 1; i <= 10; i++)
        record("size", i % 2 ? "bytes" : "octets", 10 * i);
    record("balance", NULL, -1.5);
    record("balance", NULL, 0.25);
    record("balance", NULL, 2);
    record("huge", NULL, 1e200);
    record("size : solve => step", NULL, 3);
    record("say \"a=>b\"\n", NULL, 1);
    record("never finite", NULL, NAN);
    unitrace_counter_define("never recorded", NULL);
}

static void names(void)
{
    static const char *const odd[] = {
        "say \"hi\" 1 2 GROUP=\"x\"", "two\nlines", "two  \t lines ", "a => b", "", " ", "\xff é"
    };
    unitrace_region grouped = region("grouped", 1);
    unitrace_path path = unitrace_path_current();

    for (size_t i = 0; i < COUNT_OF(odd); i++)
        visit(odd[i]);
    unitrace_region_label(grouped, NULL, "my \"own\"\ngroup");
    give(path, grouped, 1, 1);
    for (int i = 0; i < 8; i++)
        path =
            give(path, region(repeated("é", 30000, (char[]){ (char)('0' + i), 0 }), 1), 1, 8 - i);
    record(repeated("\xff", 30000, ""), NULL, 1);
}

static void metadata(void)
{
    unitrace_metadata("<a & \"b\">", "x < y && ]]> 'é'\n\tnext\r");
    unitrace_metadata("controls", "\x01\x1b \xef\xbf\xbf \xff");
    unitrace_metadata("Metric Name", "mine");
    for (int i = 0; i < 10; i++)
        unitrace_metadata((char[]){ (char)('0' + i), 0 }, repeated("<é", 30000, ""));
    unitrace_metadata("last", "short");
}

static void metrics(void)
{
    static const char *const others[] = { "bytes/moved", "TIME" };
    unitrace_metric moved = unitrace_metric_define("bytes moved", "bytes");
    unitrace_region solve = region("solve", 1);
    unitrace_path outer = give(unitrace_path_current(), solve, 1, 30);
    unitrace_path step = give(outer, region("step", 2), 2, 20);

    unitrace_metric_add_to(outer, moved, 1.5);
    unitrace_metric_add_to(step, moved, 20);
    unitrace_metric_add_to(give(step, solve, 4, 10), moved, 300);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        unitrace_metric_add_to(step, unitrace_metric_define(others[i], NULL), 7 + (double)i);
    unitrace_metric_add_to(step, unitrace_metric_define(repeated("m", 300, ""), NULL), 9);
    unitrace_metric_define("never added", NULL);
    record("size", NULL, 4);
    run_thread(idle);
}

static void with_own_root(void)
{
    unitrace_region application = region(".TAU application", 1);

    unitrace_region_label(application, NULL, "TAU_UTILITY");
    give(give(unitrace_path_current(), application, 1, 50), region("main", 2), 1, 40);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(tree),     SCENARIO(threads), SCENARIO(events),        SCENARIO(names),
        SCENARIO(metadata), SCENARIO(metrics), SCENARIO(with_own_root),
    };

    for (int i = 2; i < argc; i++) {
        char *value = argv[i];
        const char *key = strsep(&value, "=");

        unitrace_metadata(key, value);
    }
    play(scenarios, COUNT_OF(scenarios), argv);
    return 0;
}
