/* The process as TAU sees it: its numbers, arguments, metadata and dumps. */
#include "adapter.h"

#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static atomic_int chosen_node = -1, chosen_context, highest_thread;
static _Thread_local int chosen_thread = -1;

/* `unitrace export tau` names its files by these. */
static void choose(atomic_int *chosen, const char *key, int number)
{
    char text[16];

    if (number < 0)
        return;
    *chosen = number;

    snprintf(text, sizeof text, "%d", number);
    unitrace_metadata(key, text);
}

void Tau_set_node(int node)
{
    choose(&chosen_node, "TAU node", node);
}

void Tau_set_context_(int context)
{
    choose(&chosen_context, "TAU context", context);
}

void Tau_set_thread_(int thread)
{
    chosen_thread = thread;
}

int Tau_get_node(void)
{
    static const char *const variables[] = {
        "PMI_RANK",    "PMIX_RANK", "PALS_RANKID", "ALPS_APP_PE", "OMPI_COMM_WORLD_RANK",
        "SLURM_PROCID"
    };
    long node = chosen_node;

    for (size_t i = 0; node < 0 && i < UT_COUNT_OF(variables); i++)
        tau_number_variable(variables[i], &node);
    return node < 0 ? 0 : (int)node;
}

int Tau_get_context_(void)
{
    return chosen_context;
}

int tau_reserve_thread_id(int id)
{
    int highest = highest_thread;

    while (highest < id && !atomic_compare_exchange_weak(&highest_thread, &highest, id))
        continue;
    return id;
}

int tau_new_thread_id(void)
{
    return atomic_fetch_add(&highest_thread, 1) + 1;
}

/* Programs index arrays with the id, so each thread has its own even while nothing is recorded. */
int Tau_get_thread(void)
{
    static _Thread_local int last = -1;

    if (chosen_thread >= 0)
        return chosen_thread;

    int recorded = unitrace_thread_current();

    if (recorded >= 0)
        last = tau_reserve_thread_id(recorded);
    else if (last < 0)
        last = syscall(SYS_gettid) == getpid() ? 0 : tau_new_thread_id();
    return last;
}

/* The child is recorded from here on, even if it starts no timer. */
void Tau_register_fork_(void)
{
    unitrace_thread_current();
}

/* The index of --profile, if a list follows it; or 0. */
static int apply_arguments(int argc, char **argv)
{
    for (int i = 1; argv && i + 1 < argc && argv[i] && argv[i + 1]; i++) {
        if (strcmp(argv[i], "--profile") == 0 && argv[i + 1][0] != '-') {
            tau_choose_groups(argv[i + 1]);
            return i;
        }
    }
    return 0;
}

void Tau_init(int argc, char **argv)
{
    apply_arguments(argc, argv);
}

void Tau_init_and_remove_(int *argc, char ***argv)
{
    int at = argc && argv ? apply_arguments(*argc, *argv) : 0;

    if (at > 0) {
        *argc -= 2;
        memmove(*argv + at, *argv + at + 2, (size_t)(*argc - at) * sizeof **argv);
        (*argv)[*argc] = NULL;
    }
}

void Tau_metadata(const char *name, const char *value)
{
    unitrace_metadata(name, value);
}

static void store_and_free_key(const char *key, const char *value)
{
    unitrace_metadata(key, value);
    tau_free_text(key);
}

void Tau_context_metadata_(const char *name, const char *value)
{
    const struct tau_timer *timer =
        tau_timer_of(unitrace_path_region(tau_timer_path(unitrace_path_current())));

    store_and_free_key(
        tau_format("%s%s%s", timer ? timer->label.text : "", timer ? " : " : "", name ? name : ""),
        value);
}

void Tau_iteration_metadata_(const char *name, long iteration, const char *value)
{
    store_and_free_key(tau_format("%s_|_%ld", name ? name : "", iteration), value);
}

int Tau_dump_prefix(const char *prefix)
{
    return unitrace_snapshot(prefix) ? 0 : -1;
}

int Tau_dump(void)
{
    return Tau_dump_prefix("dump");
}

/* The label has no local time, since that would fix the time zone before the program has set it. */
void Tau_dump_dated_(void)
{
    static atomic_int count;
    const char *label = tau_format("dump__%lld-%d__", (long long)time(NULL), ++count);

    Tau_dump_prefix(label);
    tau_free_text(label);
}

void Tau_purge_(void)
{
    unitrace_reset();
}

/* The caller may go on to abort, after which only the snapshot is there to read. */
void Tau_exit(const char *message)
{
    if (message && *message)
        unitrace_metadata("TAU_PROFILE_EXIT", message);
    tau_close_timers();
    unitrace_snapshot("exit");
}
