#include "results/archive/locations.h"

#include "base/files.h"
#include "base/guest.h"
#include "results/archive/events.h"
#include "results/archive/ids.h"
#include "spool/journal_index.h"

#include <errno.h>

void *__libc_malloc(size_t); // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* A thread is started for at least this much of the journals, which takes some milliseconds. */
enum { WORDS_PER_THREAD = 1 << 18 };

struct task {
    const struct ut_unified *unified;
    uint32_t thread;
    uint64_t words;
    struct ut_archive_location *result;
    bool is_done;
};

struct work {
    const struct ut_output *output;
    struct UT_VECTOR(struct task) tasks; /* the largest first */
    uint64_t words;
    struct ut_spare_cores cores;
    _Atomic size_t next;
};

static OTF2_LocationRef location_of(const struct task *task)
{
    return ut_location_id(ut_unified_index(task->unified), task->thread);
}

static bool open_events(struct ut_encoder *encoder, const struct ut_output *output,
                        OTF2_LocationRef location, struct ut_spare_cores *cores)
{
    char path[PATH_MAX];

    if (ut_output_path(output, OTF2_FILETYPE_EVENTS, location, path))
        return ut_encoder_open(encoder, path, cores);
    *encoder = (struct ut_encoder){ .problem = ut_error_text(errno), .file.fd = -1 };
    return false;
}

/* Gives NULL, or the problem. It calls nothing of OTF2, and changes nothing that tasks share. */
static const char *do_task(struct work *work, struct task *task)
{
    struct ut_encoder encoder;

    if (open_events(&encoder, work->output, location_of(task), &work->cores) &&
        task->unified->spool->header->mode == UT_MODE_TRACE)
        ut_archive_write_events(&encoder, task->unified, task->thread);
    task->result->checksum = ut_encoder_close(&encoder);
    task->result->events = encoder.position.events;
    task->is_done = !encoder.problem;
    return encoder.problem;
}

static void do_tasks(struct work *work)
{
    for (size_t next; (next = work->next++) < work->tasks.count;) {
        if (do_task(work, &work->tasks.items[next]))
            work->next = work->tasks.count;
    }
    ut_spare_cores_release(&work->cores);
}

static void *help(void *work)
{
    ut_mute(true);
    do_tasks(work);
    return NULL;
}

/* These threads call malloc. A program that has had only one thread may have brought an allocator
 * that cannot take more. */
static bool may_allocate_in_threads(const struct ut_unified_rank *rank)
{
    const struct ut_spool_reader *spool = rank->processes.items->spool;

    return malloc == __libc_malloc ||
           (spool->locations.count > 1 && UT_IS_THREAD(spool->locations.items[1].live->kind));
}

static void work_side_by_side(struct work *work, const struct ut_unified_rank *rank)
{
    uint64_t wanted =
        UT_MIN((work->words - work->tasks.items->words) / WORDS_PER_THREAD, work->tasks.count - 1);
    pthread_t threads[UT_MOST_SPARE_CORES];
    size_t started = 0;

    if (wanted == 0 || work->cores.idle == 0 || !may_allocate_in_threads(rank))
        return;
    UT_FOR_EACH(unified, rank->processes)
        ut_journal_index_build(unified->spool);
    while (started < UT_MIN(wanted, UT_COUNT_OF(threads)) &&
           ut_spare_cores_start(&work->cores, &threads[started], help, work))
        started++;
    do_tasks(work);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    work->cores.idle = 0;
}

static int largest_first(const void *one, const void *other)
{
    const struct task *a = one, *b = other;

    return a->words != b->words ? UT_COMPARE(b->words, a->words) : UT_COMPARE(a->result, b->result);
}

static void add_process(struct work *work, const struct ut_unified *unified,
                        struct ut_archive_location *results)
{
    for (uint32_t thread = 0; thread < ut_traced_locations(unified->spool); thread++) {
        const struct ut_location_view *location = &unified->spool->locations.items[thread];

        results[thread].kind = location->live->kind;
        results[thread].is_worker = location->live->is_worker;
        UT_PUSH(&work->tasks,
                (struct task){ unified, thread, location->position, .result = &results[thread] });
        work->words += location->position;
    }
}

static bool list_tasks(struct work *work, const struct ut_unified_rank *rank,
                       struct ut_archive_locations *locations)
{
    size_t count = 0;

    UT_FOR_EACH(unified, rank->processes)
        count += ut_traced_locations(unified->spool);

    struct ut_archive_location *results = UT_EXTEND(locations, count);

    if (!results)
        return false;
    UT_FOR_EACH(unified, rank->processes) {
        add_process(work, unified, results);
        results += ut_traced_locations(unified->spool);
    }
    UT_VECTOR_SORT(&work->tasks, largest_first);
    return !work->tasks.failed;
}

void ut_archive_write_locations(struct ut_output *output, const struct ut_unified_rank *rank,
                                struct ut_archive_locations *locations)
{
    struct work work = { .output = output };

    if (!list_tasks(&work, rank, locations))
        ut_output_fail(output, ut_error_text(ENOMEM));
    if (!ut_tree_all(output->transport, work.words < WORDS_PER_THREAD))
        ut_spare_cores_find(&work.cores, output->transport);
    ut_output_listen(output);
    if (!output->problem[0] && work.tasks.count > 1)
        work_side_by_side(&work, rank);
    /* What has failed side by side is tried again, since it may have lacked only the memory or the
     * descriptors that the other threads had. */
    UT_FOR_EACH(task, work.tasks) {
        const char *problem = task->is_done || output->problem[0] ? NULL : do_task(&work, task);

        if (problem)
            ut_output_fail(output, problem);
        ut_output_write_local_definitions(output, location_of(task));
    }
    UT_VECTOR_FREE(&work.tasks);
}

void ut_archive_write_empty_location(struct ut_output *output, OTF2_LocationRef location)
{
    struct ut_spare_cores none = { 0 };
    struct ut_encoder encoder;

    if (output->problem[0])
        return;
    open_events(&encoder, output, location, &none);
    ut_encoder_close(&encoder);
    if (encoder.problem)
        ut_output_fail(output, encoder.problem);
    ut_output_write_local_definitions(output, location);
}
