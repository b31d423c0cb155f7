/* The status as JSON. Scripts rely on its keys: add keys, but never rename or remove one. */
#include "tool/report/json/json.h"

#include "base/text.h"
#include "tool/status/status.h"

enum { JSON_FORMAT = 1 };

/* A spool's texts are as the program gave them, and need not be UTF-8. */
static struct ut_field text_of(const char *key, const char *text)
{
    struct ut_bytes valid = { 0 };

    ut_text_put_terminated(&valid, text);
    return ut_field_take(key, &valid);
}

static struct ut_field comm_of(const struct ut_catalog *catalog, uint32_t comm)
{
    struct ut_bytes name = { 0 };

    if (comm)
        ut_current_call_put_comm(&name, catalog, comm);

    struct ut_field field = ut_known_if(comm, text_of("communicator", ut_bytes_text(&name)));

    ut_bytes_free(&name);
    return field;
}

static struct ut_field site_of(const struct ut_catalog *catalog, uint32_t path)
{
    uint32_t site = ut_catalog_key(catalog, path)->path.site;

    if (!site)
        return UT_NULL("site");

    uint32_t line = ut_catalog_key(catalog, site)->site.line;
    const char *place = ut_catalog_second_text(catalog, site);

    return UT_FIELDS("site", text_of("function", ut_catalog_bytes(catalog, site)),
                     ut_known_if(line > 0, text_of("file", place)),
                     ut_known_if(line > 0, UT_COUNT("line", line)),
                     UT_ONLY_IF(line == 0, text_of("address", place)));
}

static struct ut_field wait_of(const struct ut_catalog *catalog, const struct ut_spool_wait *wait)
{
    static const char *const kinds[] = { "unknown", "send", "receive", "collective", "finalize" };
    bool has_tag =
        (wait->kind == UT_WAIT_SEND || wait->kind == UT_WAIT_RECEIVE) && wait->tag != UT_WAIT_ANY;
    int64_t tag = ut_is_neighbour_tag((uint32_t)wait->tag) ? (int64_t)UT_NEIGHBOUR_TAG : wait->tag;

    return UT_FIELDS(NULL, ut_field_text("kind", kinds[wait->kind]),
                     ut_known_if(wait->peer != UT_WAIT_ANY, UT_INTEGER("peer", wait->peer)),
                     ut_known_if(has_tag, UT_INTEGER("tag", tag)), comm_of(catalog, wait->comm));
}

static struct ut_field thread_of(const struct ut_job_state *job,
                                 const struct ut_thread_status *thread)
{
    const struct ut_current_call *place = &thread->place;
    struct ut_field names = UT_EMPTY("path", LIST), waits = UT_EMPTY("waits", LIST);
    struct ut_ids upwards = { 0 };

    for (uint32_t path = place->path; path; path = ut_catalog_key(&job->catalog, path)->path.parent)
        *UT_APPEND(&upwards) = path;
    for (size_t i = upwards.count; i-- > 0;)
        UT_ADD(&names, text_of(NULL, ut_job_state_call(job, upwards.items[i])));
    UT_VECTOR_FREE(&upwards);
    for (uint32_t i = 0; i < ut_listed_waits(thread); i++)
        UT_ADD(&waits, wait_of(&job->catalog, &place->waits[i]));
    return UT_FIELDS(NULL, UT_ID("rank", thread->rank), UT_ID("process", thread->process),
                     UT_COUNT("pid", thread->pid), UT_ID("thread", thread->thread), names,
                     site_of(&job->catalog, place->path), UT_DURATION("seconds", place->ns),
                     UT_FLAG("polling", place->is_polling), waits);
}

static struct ut_field rank_of(const struct ut_rank_status *rank, uint32_t number)
{
    static const char *const states[] = { "unknown", "running", "finishing", "ended" };
    bool is_known = rank->state != UT_RANK_UNKNOWN;

    return UT_FIELDS(NULL, UT_ID("rank", number), ut_field_text("state", states[rank->state]),
                     ut_known_if(is_known, text_of("host", rank->host)),
                     ut_known_if(is_known, UT_COUNT("pid", rank->pid)),
                     ut_known_if(rank->age_ns > 0, UT_DURATION("checkpoint_age_s", rank->age_ns)));
}

static struct ut_field cycle_of(const struct ut_job_state *job, const struct ut_cycle *cycle)
{
    struct ut_field ranks = UT_EMPTY("ranks", LIST);

    UT_FOR_EACH(thread, cycle->threads)
        UT_ADD(&ranks, UT_ID(NULL, job->threads.items[*thread].rank));
    return UT_FIELDS(NULL, ranks, UT_FLAG("certain", cycle->is_certain));
}

static struct ut_field collective_of(const struct ut_job_state *job,
                                     const struct ut_awaited_collective *collective)
{
    uint32_t other = collective->other_path;

    return UT_FIELDS(
        NULL, text_of("call", ut_job_state_call(job, collective->path)),
        site_of(&job->catalog, collective->path), comm_of(&job->catalog, collective->comm),
        ut_field_ids("waiting", &collective->waiting),
        ut_field_ids("missing", &collective->missing),
        other ? text_of("other_call", ut_job_state_call(job, other)) : UT_NULL("other_call"));
}

bool ut_status_write_json(const struct ut_status *status, FILE *stream)
{
    const struct ut_job_state *job = status->job;
    struct ut_field deadlocks = UT_EMPTY("deadlocks", LIST), ranks = UT_EMPTY("ranks", LIST);
    struct ut_field collectives = UT_EMPTY("collectives", LIST),
                    threads = UT_EMPTY("threads", LIST);

    if (job) {
        for (uint32_t rank = 0; rank < job->rank_count; rank++)
            UT_ADD(&ranks, rank_of(&job->ranks[rank], rank));
        UT_FOR_EACH(thread, job->threads)
            UT_ADD(&threads, thread_of(job, thread));
        UT_FOR_EACH(cycle, status->hangs->cycles)
            UT_ADD(&deadlocks, cycle_of(job, cycle));
        UT_FOR_EACH(collective, status->hangs->collectives.list) {
            if (collective->missing.count > 0 || collective->other_path)
                UT_ADD(&collectives, collective_of(job, collective));
        }
    }

    struct ut_field all =
        UT_FIELDS(NULL, UT_COUNT("format", JSON_FORMAT),
                  ut_known_if(*status->directory, text_of("directory", status->directory)),
                  ut_field_text("state", !job              ? "finished"
                                         : job->is_running ? "running"
                                                           : "ended"),
                  job ? text_of("program", ut_job_state_program(job)) : UT_NULL("program"),
                  job ? UT_DURATION("elapsed_s", job->elapsed_ns) : UT_NULL("elapsed_s"), deadlocks,
                  collectives, ranks, threads);

    return ut_json_write(NULL, all, UT_JSON_INDENTED, stream) && !ferror(stream);
}
