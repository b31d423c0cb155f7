/* User events, which are the library's counters; context events; and messages. */
#include "adapter.h"

#include <string.h>

/* Without this limit, a deep recursion would make names, and take memory, without end. */
enum { LONGEST_CONTEXT = 30000 };

/* A context event has the counter of the plain one of its name. */
struct event {
    struct tau_label label;
    unitrace_counter counter;
    atomic_bool has_context;
    struct event *plain;
};

static struct ut_trie plain_events, context_events; /* by the name that they were made with */
static struct ut_trie events_in_context;            /* by plain event and path */
static _Atomic(const struct tau_label *) newest;    /* of the plain events */

/* Gives a plain event if `plain` is NULL, and otherwise a context event. */
static struct event *obtain(const char *name, struct event *plain)
{
    if (!tau_lock())
        return NULL;
    name = name ? name : "(unnamed)";

    struct event *event = tau_table_obtain(plain ? &context_events : &plain_events, name,
                                           strlen(name) + 1, sizeof *event);

    if (event && !event->plain) {
        const char *copy_of_name = (const char *)(event + 1);

        event->label = (struct tau_label){ copy_of_name, event, newest };
        event->counter = unitrace_counter_define(name, NULL);
        event->has_context = plain != NULL;
        event->plain = plain ? plain : event;
        if (!plain)
            newest = &event->label;
    }
    tau_unlock();
    return event;
}

void *Tau_get_userevent(const char *name)
{
    return obtain(name, NULL);
}

void *Tau_context_event_(const char *name)
{
    return obtain(name, obtain(name, NULL));
}

static char *put_before(char *start, const char *text, size_t length)
{
    return memcpy(start - length, text, length);
}

/* Such as "size : outer => inner". One that is too long loses outer timers. */
static const struct event *name_context(const struct event *event, unitrace_path path)
{
    static const char arrow[] = " => ", more[] = "...";
    const char *innermost = tau_timer_of(unitrace_path_region(path))->label.text;
    size_t room = LONGEST_CONTEXT + sizeof arrow + sizeof more, used = strlen(innermost);
    char *timers = tau_allocate(room, 1);

    if (!timers)
        return NULL;

    char *end = timers + room - 1, *start = end;

    while ((path = tau_timer_path(unitrace_path_parent(path)))) {
        const char *shown = tau_timer_of(unitrace_path_region(path))->label.text;
        size_t length = strnlen(shown, LONGEST_CONTEXT);

        start = put_before(start, arrow, strlen(arrow));
        if (used + (size_t)(end - start) + length > LONGEST_CONTEXT) {
            start = put_before(start, more, strlen(more));
            break;
        }
        start = put_before(start, shown, length);
    }

    const char *name = tau_format("%s : %s%s", event->label.text, start, innermost);
    const struct event *own = obtain(name, NULL);

    tau_free_text(timers);
    tau_free_text(name);
    return own;
}

static const struct event *in_context(const struct event *event)
{
    unitrace_path path = tau_timer_path(unitrace_path_current());
    const uintptr_t key[] = { (uintptr_t)event, path };

    if (!path || !tau_lock())
        return NULL;

    const void **known = tau_table_find(&events_in_context, key, sizeof key);
    const struct event *named = known ? *known : NULL;

    tau_unlock();
    if (known)
        return named;
    named = name_context(event, path);
    if (tau_lock()) {
        if ((known = tau_table_obtain(&events_in_context, key, sizeof key, sizeof *known)))
            *known = named;
        tau_unlock();
    }
    return named;
}

static void record(const struct event *event, double value, int thread)
{
    if (event && (thread < 0 || thread == Tau_get_thread()))
        unitrace_counter_record(event->counter, value);
    else if (event)
        unitrace_counter_record_for(thread, event->counter, value);
}

void Tau_record_(void *handle, double value, int thread)
{
    const struct event *event = handle;
    bool is_switched = tau_switch_to_task(thread);

    record(event, value, is_switched ? -1 : thread);
    if (event && event->has_context)
        record(in_context(event->plain), value, is_switched ? -1 : thread);
    tau_switch_back(is_switched);
}

void Tau_userevent(void *event, double value)
{
    Tau_record_(event, value, -1);
}

void Tau_trigger_userevent(const char *name, double value)
{
    Tau_userevent(Tau_get_userevent(name), value);
}

void Tau_switch_context_(void *event, int on)
{
    if (event)
        ((struct event *)event)->has_context = on;
}

void Tau_rename_event_(void *handle, const char *name)
{
    struct event *event = handle ? ((struct event *)handle)->plain : NULL;

    if (event && name && strcmp(event->label.text, name) != 0) {
        event->label.text = tau_copy_text(name);
        unitrace_counter_label(event->counter, name);
    }
}

/* A macro may come after the MPI call that it describes, so MPI's messages are noted from the
 * start. */
__attribute__((constructor)) static void expect_messages(void)
{
    unitrace_announcements_expect();
}

/* A process cannot write to another's time line, so such a record counts here, without a peer. */
void Tau_message_(int is_sent, int tag, int peer, int bytes, int node)
{
    static _Atomic(void *) sizes[2];

    if (peer < 0 || !(__atomic_load_n(&Tau_mask_, __ATOMIC_RELAXED) & TAU_MESSAGE))
        return;
    if (!sizes[!is_sent])
        sizes[!is_sent] = Tau_get_userevent(is_sent ? "Message size sent to all nodes"
                                                    : "Message size received from all nodes");
    Tau_userevent(sizes[!is_sent], bytes);
    unitrace_message_announce(is_sent, node < 0 || node == Tau_get_node() ? peer : -1, tag,
                              (uint64_t)(bytes > 0 ? bytes : 0));
}

void Tau_event_names_(const char ***names, int *count)
{
    tau_list_labels(newest, names, count);
}

void Tau_event_values_(const char *const *names, int count, int **samples, double **max,
                       double **min, double **mean, double **sum_of_squares)
{
    size_t room = count > 0 ? (size_t)count : 1;
    struct tau_index index = tau_index_labels(newest);

    *samples = tau_allocate(room, sizeof **samples);
    *max = tau_allocate(room, sizeof **max);
    *min = tau_allocate(room, sizeof **min);
    *mean = tau_allocate(room, sizeof **mean);
    *sum_of_squares = tau_allocate(room, sizeof **sum_of_squares);
    for (int i = 0; i < count && *samples && *max && *min && *mean && *sum_of_squares; i++) {
        const struct event *event = tau_index_find(&index, names[i]).owner;
        unitrace_readings readings;

        unitrace_counter_readings(event ? event->counter : 0, &readings);
        (*samples)[i] = (int)readings.count;
        (*max)[i] = readings.max;
        (*min)[i] = readings.min;
        (*mean)[i] = readings.count ? readings.sum / (double)readings.count : 0;
        (*sum_of_squares)[i] = readings.sum_of_squares;
    }
    tau_index_free(&index);
}
