/* The status for a terminal. */
#include "tool/report/terminal.h"
#include "tool/report/wording.h"
#include "tool/status/status.h"

enum { MOST_HANGS = 4, MOST_IN_CYCLE = 8, MOST_GROUPS = 20, MOST_WAITERS = 4 };

enum level { RANKS, PROCESSES, THREADS };

struct writer {
    struct ut_terminal terminal;
    const struct ut_status *status;
    const struct ut_job_state *job;
};

/* Threads that are on the same call path. */
struct group {
    const struct ut_thread_status **threads;
    size_t count;
};

#define PUT(...) ut_bytes_printf(&writer->terminal.line, __VA_ARGS__)

static void put_ranks_in(struct writer *writer, enum ut_rank_liveness state, const char *what)
{
    struct ut_ids ranks = { 0 };

    for (uint32_t rank = 0; rank < writer->job->rank_count; rank++) {
        if (writer->job->ranks[rank].state == state)
            UT_PUSH(&ranks, rank);
    }
    if (ranks.count > 0) {
        PUT("%s: ", what);
        ut_text_put_numbers(&writer->terminal.line, "rank", &ranks);
        ut_terminal_end_paragraph(&writer->terminal);
    }
    UT_VECTOR_FREE(&ranks);
}

static void put_title(struct writer *writer)
{
    const struct ut_job_state *job = writer->job;
    uint64_t oldest_ns = 0;

    PUT(job->is_running ? "%s has been running for %s"
                        : "%s is not running any more; its events span %s",
        ut_job_state_program(job), UT_DURATION_TEXT(job->elapsed_ns));
    if (job->rank_count > 1)
        PUT(", on %" PRIu32 " ranks", job->rank_count);
    if (job->descendants > 0)
        PUT(", with %" PRIu64 " child process%s", job->descendants,
            job->descendants > 1 ? "es" : "");
    for (uint32_t rank = 0; rank < job->rank_count; rank++)
        oldest_ns = UT_MAX(oldest_ns, job->ranks[rank].age_ns);
    if (oldest_ns > 0)
        PUT(" (from checkpoints, up to %s old)", UT_DURATION_TEXT(oldest_ns));
    ut_terminal_end_paragraph(&writer->terminal);
    put_ranks_in(writer, UT_RANK_UNKNOWN, "No spool can be read here");
    put_ranks_in(writer, UT_RANK_STOPPED, "Done with recording");
    if (job->is_running)
        put_ranks_in(writer, UT_RANK_ENDED, "Ended");
}

static void put_cycle(struct writer *writer, const struct ut_cycle *cycle)
{
    const uint32_t *threads = cycle->threads.items;
    size_t count = cycle->threads.count, most = ut_terminal_limit(&writer->terminal, MOST_IN_CYCLE);

    fputs(cycle->is_certain ? "\nDeadlock:\n" : "\nDeadlock, unless a message is on its way:\n",
          writer->terminal.stream);
    for (size_t i = 0; i < UT_MIN(count, most); i++) {
        const struct ut_thread_status *thread = &writer->job->threads.items[threads[i]];

        PUT("  rank %" PRIu32 " waits for rank %" PRIu32 " in ", thread->rank,
            writer->job->threads.items[threads[(i + 1) % count]].rank);
        ut_current_call_put_name(&writer->terminal.line, &writer->job->catalog, thread->place.path);
        ut_terminal_end_paragraph(&writer->terminal);
    }
    ut_terminal_put_rest(&writer->terminal, count, most);
}

static void put_collective(struct writer *writer, const struct ut_awaited_collective *collective)
{
    const struct ut_catalog *catalog = &writer->job->catalog;

    fputc('\n', writer->terminal.stream);
    PUT(collective->other_path ? "Different collectives on " : "Missing from a collective on ");
    ut_current_call_put_comm(&writer->terminal.line, catalog, collective->comm);
    PUT(":");
    if (collective->missing.count > 0) {
        PUT(collective->other_path ? " in neither is " : " ");
        ut_text_put_numbers(&writer->terminal.line, "rank", &collective->missing);
    }
    ut_terminal_end_paragraph(&writer->terminal);
    PUT("  ");
    ut_text_put_numbers(&writer->terminal.line, "rank", &collective->waiting);
    PUT(collective->waiting.count > 1 ? " wait in " : " waits in ");
    ut_current_call_put_name(&writer->terminal.line, catalog, collective->path);
    if (collective->other_path) {
        PUT(", or in ");
        ut_current_call_put_name(&writer->terminal.line, catalog, collective->other_path);
    }
    ut_terminal_end_paragraph(&writer->terminal);
}

static void put_hangs(struct writer *writer)
{
    const struct ut_hangs *hangs = writer->status->hangs;
    size_t count = hangs->cycles.count, most = ut_terminal_limit(&writer->terminal, MOST_HANGS);

    for (size_t i = 0; i < UT_MIN(count, most); i++)
        put_cycle(writer, &hangs->cycles.items[i]);
    ut_terminal_put_rest(&writer->terminal, count, most);
    count = 0;
    UT_FOR_EACH(collective, hangs->collectives.list) {
        if ((collective->missing.count > 0 || collective->other_path) && count++ < most)
            put_collective(writer, collective);
    }
    ut_terminal_put_rest(&writer->terminal, count, most);
}

static uint32_t number_at(const struct ut_thread_status *thread, enum level level)
{
    return level == RANKS ? thread->rank : level == PROCESSES ? thread->process : thread->thread;
}

static void put_numbers_of(struct writer *writer, struct group group, enum level level)
{
    struct ut_ids list = { 0 };
    uint32_t *numbers = ut_must(UT_EXTEND(&list, group.count));

    for (size_t i = 0; i < group.count; i++)
        numbers[i] = number_at(group.threads[i], level);
    qsort(numbers, group.count, sizeof *numbers, ut_ascending);
    list.count = 1;
    for (size_t i = 1; i < group.count; i++) {
        if (numbers[i] != UT_LAST(list))
            numbers[list.count++] = numbers[i];
    }
    if (level == RANKS || UT_LAST(list) > 0) {
        static const char *const nouns[] = { "rank", "process", "thread" };

        PUT("%s", level == RANKS ? "" : ", ");
        ut_text_put_numbers(&writer->terminal.line, nouns[level], &list);
    }
    UT_VECTOR_FREE(&list);
}

static void put_waits(struct writer *writer, struct group group)
{
    size_t count = 0, most = ut_terminal_limit(&writer->terminal, MOST_WAITERS);

    for (size_t i = 0; i < group.count; i++) {
        const struct ut_thread_status *thread = group.threads[i];
        const struct ut_spool_wait *wait = thread->place.waits,
                                   *first = group.threads[0]->place.waits;
        bool is_common = thread->place.wait_count == 1 && wait->kind >= UT_WAIT_COLLECTIVE &&
                         wait->comm == first->comm;

        if (thread->place.wait_count == 0 || (is_common && i > 0) || count++ >= most)
            continue;
        PUT("  ");
        if (group.count > 1 && !is_common)
            PUT("rank %" PRIu32 ": ", thread->rank);
        ut_current_call_put_waits(&writer->terminal.line, &writer->job->catalog, &thread->place);
        ut_terminal_end_paragraph(&writer->terminal);
    }
    ut_terminal_put_rest(&writer->terminal, count, most);
}

static void put_group(struct writer *writer, struct group group)
{
    const struct ut_current_call *place = &group.threads[0]->place;
    uint64_t least = UINT64_MAX, most = 0;

    for (size_t i = 0; i < group.count; i++) {
        least = UT_MIN(least, group.threads[i]->place.ns);
        most = UT_MAX(most, group.threads[i]->place.ns);
    }
    fputc('\n', writer->terminal.stream);
    put_numbers_of(writer, group, RANKS);
    put_numbers_of(writer, group, PROCESSES);
    put_numbers_of(writer, group, THREADS);
    PUT(place->is_polling ? ", polling; in the region around it for %s%s" : ", for %s%s",
        writer->job->is_running ? "" : "at least ", UT_DURATION_TEXT(least));
    if (strcmp(UT_DURATION_TEXT(least), UT_DURATION_TEXT(most)) != 0)
        PUT(" to %s", UT_DURATION_TEXT(most));
    PUT(":");
    ut_terminal_end_paragraph(&writer->terminal);
    PUT("  ");
    ut_current_call_put_path(&writer->terminal.line, &writer->job->catalog, place->path);
    ut_terminal_end_paragraph(&writer->terminal);
    put_waits(writer, group);
}

/* Ranks and their descendants are listed apart. */
static uint64_t group_of(const struct ut_thread_status *thread)
{
    return UT_PAIR(thread->place.path, thread->process > 0);
}

static int by_place(const void *one, const void *other)
{
    const struct ut_thread_status *a = *(const struct ut_thread_status *const *)one,
                                  *b = *(const struct ut_thread_status *const *)other;

    return group_of(a) != group_of(b) ? UT_COMPARE(group_of(a), group_of(b)) : UT_COMPARE(a, b);
}

static uint64_t interest_of(const struct group *group)
{
    const struct ut_thread_status *first = group->threads[0];

    return UT_PAIR(2 * (first->process > 0) + (first->thread > 0), group->count);
}

/* Ranks and main threads come first. Small groups come before large ones, which they often hold up.
 */
static int by_interest(const void *one, const void *other)
{
    const struct group *a = one, *b = other;
    int order = UT_COMPARE(interest_of(a), interest_of(b));

    return order ? order : UT_COMPARE(a->threads[0], b->threads[0]);
}

static void put_groups(struct writer *writer)
{
    size_t count = writer->job->threads.count, group_count = 0;
    size_t most = ut_terminal_limit(&writer->terminal, MOST_GROUPS);
    const struct ut_thread_status **threads = UT_NEW(const struct ut_thread_status *, count);
    struct group *groups = UT_NEW(struct group, count);

    for (uint32_t i = 0; i < count; i++)
        threads[i] = &writer->job->threads.items[i];
    qsort(threads, count, sizeof(void *), by_place);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || group_of(threads[i]) != group_of(threads[i - 1]))
            groups[group_count++].threads = &threads[i];
        groups[group_count - 1].count++;
    }
    qsort(groups, group_count, sizeof *groups, by_interest);
    for (size_t i = 0; i < UT_MIN(group_count, most); i++)
        put_group(writer, groups[i]);
    ut_terminal_put_rest(&writer->terminal, group_count, MOST_GROUPS);
    free(threads);
    free(groups);
}

bool ut_status_write_text(const struct ut_status *status, FILE *stream)
{
    struct writer *writer =
        &(struct writer){ ut_terminal_open(stream, status->shows_all), status, status->job };

    if (status->job) {
        put_title(writer);
        put_hangs(writer);
        put_groups(writer);
        if (!status->job->is_running)
            fputs("\n'unitrace recover' finishes the run.\n", stream);
    } else {
        PUT("%s has finished; 'unitrace report' shows its results", status->directory);
        ut_terminal_end_paragraph(&writer->terminal);
    }
    return ut_terminal_close(&writer->terminal);
}
