/* The status for a terminal. */
#include "base/text.h"
#include "tool/report/text/page.h"
#include "tool/status/status.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_FINDINGS = 4, MOST_IN_CYCLE = 8, MOST_GROUPS = 20, MOST_WAITERS = 4 };

struct sheet {
    struct ut_page page;
    const struct ut_status *status;
    const struct ut_job_state *job;
};

/* Threads in one place. */
struct group {
    const struct ut_thread_status **threads;
    size_t count;
};

#define PUT(...) ut_bytes_printf(&sheet->page.line, __VA_ARGS__)

static void end_line(struct sheet *sheet)
{
    ut_page_end_paragraph(&sheet->page);
}

static size_t shown_of(const struct sheet *sheet, size_t count, size_t most)
{
    return sheet->status->shows_all ? count : UT_MIN(count, most);
}

static void put_rest(struct sheet *sheet, size_t count)
{
    if (count > 0)
        fprintf(sheet->page.stream, "  and %zu more; --all shows them\n", count);
}

static void put_ranks_in(struct sheet *sheet, enum ut_rank_liveness state, const char *what)
{
    struct ut_ids ranks = { 0 };

    for (uint32_t rank = 0; rank < sheet->job->rank_count; rank++) {
        if (sheet->job->ranks[rank].state == state)
            UT_PUSH(&ranks, rank);
    }
    if (ranks.count > 0) {
        PUT("%s: ", what);
        ut_text_put_numbers(&sheet->page.line, "rank", &ranks);
        end_line(sheet);
    }
    UT_VECTOR_FREE(&ranks);
}

static void put_title(struct sheet *sheet)
{
    const struct ut_job_state *job = sheet->job;
    char time[UT_NUMBER_SIZE];
    uint64_t oldest_ns = 0;

    PUT(job->is_running ? "%s has been running for %s"
                        : "%s is not running any more; its events span %s",
        ut_job_state_program(job), ut_text_duration(time, job->elapsed_ns));
    if (job->rank_count > 1)
        PUT(", on %" PRIu32 " ranks", job->rank_count);
    for (uint32_t rank = 0; rank < job->rank_count; rank++)
        oldest_ns = UT_MAX(oldest_ns, job->ranks[rank].age_ns);
    if (oldest_ns > 0)
        PUT(" (from checkpoints, up to %s old)", ut_text_duration(time, oldest_ns));
    end_line(sheet);
    put_ranks_in(sheet, UT_RANK_UNKNOWN, "No spool can be read here");
    put_ranks_in(sheet, UT_RANK_STOPPED, "Done with recording");
    if (job->is_running)
        put_ranks_in(sheet, UT_RANK_ENDED, "Ended");
}

static void put_cycle(struct sheet *sheet, const struct ut_cycle *cycle)
{
    const uint32_t *threads = cycle->threads.items;
    size_t count = cycle->threads.count, shown = shown_of(sheet, count, MOST_IN_CYCLE);

    fputs(cycle->is_certain ? "\nDeadlock:\n" : "\nDeadlock, unless a message is on its way:\n",
          sheet->page.stream);
    for (size_t i = 0; i < shown; i++) {
        const struct ut_thread_status *thread = &sheet->job->threads.items[threads[i]];

        PUT("  rank %" PRIu32 " waits for rank %" PRIu32 " in ", thread->rank,
            sheet->job->threads.items[threads[(i + 1) % count]].rank);
        ut_place_put_call(&sheet->page.line, &sheet->job->catalog, thread->place.path);
        end_line(sheet);
    }
    put_rest(sheet, count - shown);
}

static void put_collective(struct sheet *sheet, const struct ut_awaited_collective *collective)
{
    const struct ut_catalog *catalog = &sheet->job->catalog;

    fputc('\n', sheet->page.stream);
    PUT(collective->other_path ? "Different collectives on " : "Missing from a collective on ");
    ut_place_put_comm(&sheet->page.line, catalog, collective->comm);
    PUT(":");
    if (collective->missing.count > 0) {
        PUT(collective->other_path ? " in neither is " : " ");
        ut_text_put_numbers(&sheet->page.line, "rank", &collective->missing);
    }
    end_line(sheet);
    PUT("  ");
    ut_text_put_numbers(&sheet->page.line, "rank", &collective->waiting);
    PUT(collective->waiting.count > 1 ? " wait in " : " waits in ");
    ut_place_put_call(&sheet->page.line, catalog, collective->path);
    if (collective->other_path) {
        PUT(", or in ");
        ut_place_put_call(&sheet->page.line, catalog, collective->other_path);
    }
    end_line(sheet);
}

static void put_findings(struct sheet *sheet)
{
    const struct ut_hangs *hangs = sheet->status->hangs;
    size_t count = hangs->cycles.count, most = shown_of(sheet, SIZE_MAX, MOST_FINDINGS);

    for (size_t i = 0; i < UT_MIN(count, most); i++)
        put_cycle(sheet, &hangs->cycles.items[i]);
    put_rest(sheet, count - UT_MIN(count, most));
    count = 0;
    UT_FOR_EACH(collective, hangs->collectives.list) {
        if ((collective->missing.count > 0 || collective->other_path) && count++ < most)
            put_collective(sheet, collective);
    }
    put_rest(sheet, count - UT_MIN(count, most));
}

static void put_numbers_of(struct sheet *sheet, struct group group, bool of_ranks)
{
    struct ut_ids list = { 0 };
    uint32_t *numbers = UT_EXTEND(&list, group.count);
    size_t kept = 0;

    if (!numbers)
        return;
    for (size_t i = 0; i < group.count; i++)
        numbers[i] = of_ranks ? group.threads[i]->rank : group.threads[i]->thread;
    qsort(numbers, group.count, sizeof *numbers, ut_ascending);
    for (size_t i = 0; i < group.count; i++) {
        if (kept == 0 || numbers[kept - 1] != numbers[i])
            numbers[kept++] = numbers[i];
    }
    list.count = kept;
    if (of_ranks || numbers[kept - 1] > 0) {
        PUT("%s", of_ranks ? "" : ", ");
        ut_text_put_numbers(&sheet->page.line, of_ranks ? "rank" : "thread", &list);
    }
    UT_VECTOR_FREE(&list);
}

static void put_waits(struct sheet *sheet, struct group group)
{
    size_t count = 0, most = shown_of(sheet, SIZE_MAX, MOST_WAITERS);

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
        ut_place_put_waits(&sheet->page.line, &sheet->job->catalog, &thread->place);
        end_line(sheet);
    }
    put_rest(sheet, count - UT_MIN(count, most));
}

static void put_group(struct sheet *sheet, struct group group)
{
    char shortest[UT_NUMBER_SIZE], longest[UT_NUMBER_SIZE];
    const struct ut_place *place = &group.threads[0]->place;
    uint64_t least = UINT64_MAX, most = 0;

    for (size_t i = 0; i < group.count; i++) {
        least = UT_MIN(least, group.threads[i]->place.ns);
        most = UT_MAX(most, group.threads[i]->place.ns);
    }
    fputc('\n', sheet->page.stream);
    put_numbers_of(sheet, group, true);
    put_numbers_of(sheet, group, false);
    PUT(place->is_polling ? ", polling; in the region around it for %s%s" : ", for %s%s",
        sheet->job->is_running ? "" : "at least ", ut_text_duration(shortest, least));
    if (strcmp(shortest, ut_text_duration(longest, most)) != 0)
        PUT(" to %s", longest);
    PUT(":");
    end_line(sheet);
    PUT("  ");
    ut_place_put_path(&sheet->page.line, &sheet->job->catalog, place->path);
    end_line(sheet);
    put_waits(sheet, group);
}

static int by_place(const void *one, const void *other)
{
    const struct ut_thread_status *a = *(const struct ut_thread_status *const *)one,
                                  *b = *(const struct ut_thread_status *const *)other;

    return a->place.path != b->place.path ? UT_COMPARE(a->place.path, b->place.path)
                                          : UT_COMPARE(a, b);
}

/* Main threads come first, and among them the few, who often hold up the many. */
static int by_interest(const void *one, const void *other)
{
    const struct group *a = one, *b = other;
    int order = UT_COMPARE(UT_PAIR(a->threads[0]->thread > 0, a->count),
                           UT_PAIR(b->threads[0]->thread > 0, b->count));

    return order ? order : UT_COMPARE(a->threads[0], b->threads[0]);
}

static bool put_groups(struct sheet *sheet)
{
    size_t count = sheet->job->threads.count, group_count = 0;
    const struct ut_thread_status **threads = calloc(count + 1, sizeof(void *));
    struct group *groups = threads ? calloc(count + 1, sizeof *groups) : NULL;

    if (groups) {
        for (uint32_t i = 0; i < count; i++)
            threads[i] = &sheet->job->threads.items[i];
        qsort(threads, count, sizeof(void *), by_place);
        for (size_t i = 0; i < count; i++) {
            if (i == 0 || threads[i]->place.path != threads[i - 1]->place.path)
                groups[group_count++].threads = &threads[i];
            groups[group_count - 1].count++;
        }
        qsort(groups, group_count, sizeof *groups, by_interest);
    }
    for (size_t i = 0; i < shown_of(sheet, group_count, MOST_GROUPS); i++)
        put_group(sheet, groups[i]);
    put_rest(sheet, group_count - shown_of(sheet, group_count, MOST_GROUPS));

    bool has_room = groups;

    free(threads);
    free(groups);
    return has_room;
}

bool ut_status_write_text(const struct ut_status *status, FILE *stream)
{
    struct sheet *sheet = &(struct sheet){ { .stream = stream, .width = ut_terminal_start(stream) },
                                           status,
                                           status->job };
    bool is_whole = true;

    if (status->job) {
        put_title(sheet);
        put_findings(sheet);
        is_whole = put_groups(sheet);
        if (!status->job->is_running)
            fputs("\n'unitrace recover' finishes the run.\n", stream);
    } else {
        PUT("%s has finished; 'unitrace report' shows its results", status->directory);
        end_line(sheet);
    }
    is_whole &= !sheet->page.line.failed;
    ut_bytes_free(&sheet->page.line);
    return is_whole;
}
