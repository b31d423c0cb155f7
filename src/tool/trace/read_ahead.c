#include "tool/trace/read_ahead.h"

#include <pthread.h>

/* A thread that waits is woken only when half of the ring is ready for it. */
enum { BATCHES = 8, EVENTS_IN_BATCH = 8192 };

struct batch {
    struct UT_VECTOR(struct ut_trace_event) events;
    struct UT_VECTOR(struct ut_event_run) runs; /* none in the last batch */
};

struct ut_read_ahead {
    struct ut_merge *merge;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    uint64_t filled, used; /* batches */
    struct batch batches[BATCHES];
    char gap[UT_CACHE_LINE];
    const struct ut_event_run *next, *end; /* in the batch that is being used; or NULL */
};

static bool fill(struct batch *shared, struct ut_merge *merge)
{
    struct batch batch = *shared;
    size_t count = 0;

    batch.runs.count = 0;
    for (struct ut_event_run run; count < EVENTS_IN_BATCH && ut_merge_next(merge, &run);) {
        if (batch.events.count < count + run.count)
            ut_must(UT_EXTEND(&batch.events, run.count));
        memcpy(batch.events.items + count, run.events, run.count * sizeof *run.events);
        count += run.count;
        *UT_NEXT(&batch.runs) = run;
    }
    count = 0;
    UT_FOR_EACH(run, batch.runs) {
        run->events = batch.events.items + count;
        count += run->count;
    }
    *shared = batch;
    return count > 0;
}

static void *fill_batches(void *item)
{
    struct ut_read_ahead *reader = item;

    for (bool has_more = true; has_more;) {
        has_more = fill(&reader->batches[reader->filled % BATCHES], reader->merge);
        pthread_mutex_lock(&reader->lock);
        if (++reader->filled - reader->used == BATCHES / 2 || !has_more)
            pthread_cond_signal(&reader->has_changed);
        while (has_more && reader->filled - reader->used == BATCHES)
            pthread_cond_wait(&reader->has_changed, &reader->lock);
        pthread_mutex_unlock(&reader->lock);
    }
    return NULL;
}

struct ut_read_ahead *ut_read_ahead_start(struct ut_merge *merge)
{
    struct ut_read_ahead *reader = UT_NEW(struct ut_read_ahead, 0);

    *reader = (struct ut_read_ahead){ merge, .lock = PTHREAD_MUTEX_INITIALIZER,
                                      .has_changed = PTHREAD_COND_INITIALIZER };
    if (pthread_create(&reader->thread, NULL, fill_batches, reader) == 0)
        return reader;
    free(reader);
    return NULL;
}

static bool take_batch(struct ut_read_ahead *reader)
{
    pthread_mutex_lock(&reader->lock);
    reader->used += reader->next != NULL;
    if (reader->filled - reader->used == BATCHES / 2)
        pthread_cond_signal(&reader->has_changed);
    while (reader->filled == reader->used)
        pthread_cond_wait(&reader->has_changed, &reader->lock);
    pthread_mutex_unlock(&reader->lock);

    const struct batch *batch = &reader->batches[reader->used % BATCHES];

    if (batch->runs.count == 0)
        return false;
    reader->next = batch->runs.items;
    reader->end = reader->next + batch->runs.count;
    return true;
}

bool ut_read_ahead_next(struct ut_read_ahead *reader, struct ut_event_run *run)
{
    if (reader->next != reader->end || take_batch(reader)) {
        *run = *reader->next++;
        return true;
    }
    pthread_join(reader->thread, NULL);
    for (size_t i = 0; i < BATCHES; i++) {
        UT_VECTOR_FREE(&reader->batches[i].events);
        UT_VECTOR_FREE(&reader->batches[i].runs);
    }
    free(reader);
    return false;
}
