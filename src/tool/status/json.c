/* The status as JSON. Scripts rely on its keys: add, but never rename or remove. */
#include "base/text.h"
#include "tool/status/status.h"

#include <jansson.h>

enum { JSON_FORMAT = 1 };

static json_t *text_of(const char *text)
{
    struct ut_bytes valid = { 0 };

    ut_text_put_terminated(&valid, text);

    json_t *string = json_string(ut_bytes_text(&valid));

    ut_bytes_free(&valid);
    return string;
}

static json_t *numbers_of(const struct ut_ids *list)
{
    json_t *array = json_array();

    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(array, json_integer(list->items[i]));
    return array;
}

static json_t *comm_of(const struct ut_catalog *catalog, uint32_t comm)
{
    struct ut_bytes name = { 0 };

    if (comm)
        ut_place_put_comm(&name, catalog, comm);

    json_t *string = comm ? text_of(ut_bytes_text(&name)) : json_null();

    ut_bytes_free(&name);
    return string;
}

static json_t *name_of(const struct ut_catalog *catalog, uint32_t path)
{
    return text_of(ut_catalog_bytes(catalog, ut_catalog_entry(catalog, path)->key.path.region));
}

static json_t *site_of(const struct ut_catalog *catalog, uint32_t path)
{
    uint32_t site = ut_catalog_entry(catalog, path)->key.path.site;

    if (!site)
        return json_null();

    uint32_t line = ut_catalog_entry(catalog, site)->key.site.line;
    json_t *place = text_of(ut_catalog_second_text(catalog, site));

    return json_pack("{so so? so? so*}", "function", text_of(ut_catalog_bytes(catalog, site)),
                     "file", line ? place : NULL, "line", line ? json_integer(line) : NULL,
                     "address", line ? NULL : place);
}

static json_t *waits_of(const struct ut_catalog *catalog, const struct ut_place *place)
{
    static const char *const kinds[] = { "unknown", "send", "receive", "collective", "finalize" };
    json_t *array = json_array();

    for (uint32_t i = 0; i < UT_MIN(place->wait_count, UT_MAX_WAITS); i++) {
        const struct ut_spool_wait *wait = &place->waits[i];
        bool has_tag = (wait->kind == UT_WAIT_SEND || wait->kind == UT_WAIT_RECEIVE) &&
                       wait->tag != UT_WAIT_ANY;

        json_array_append_new(array,
                              json_pack("{ss so? so? so}", "kind", kinds[wait->kind], "peer",
                                        wait->peer == UT_WAIT_ANY ? NULL : json_integer(wait->peer),
                                        "tag", has_tag ? json_integer(wait->tag) : NULL,
                                        "communicator", comm_of(catalog, wait->comm)));
    }
    return array;
}

static json_t *thread_of(const struct ut_catalog *catalog, const struct ut_thread_status *thread)
{
    const struct ut_place *place = &thread->place;
    json_t *names = json_array();

    for (uint32_t path = place->path; path; path = ut_catalog_entry(catalog, path)->key.path.parent)
        json_array_insert_new(names, 0, name_of(catalog, path));
    return json_pack("{sI sI so so sf sb so}", "rank", (json_int_t)thread->rank, "thread",
                     (json_int_t)thread->thread, "path", names, "site",
                     site_of(catalog, place->path), "seconds", (double)place->ns / 1e9, "polling",
                     place->is_polling, "waits", waits_of(catalog, place));
}

static json_t *rank_of(const struct ut_job_state *job, uint32_t number)
{
    static const char *const states[] = { "unknown", "running", "finishing", "ended" };
    const struct ut_rank_status *rank = &job->ranks[number];
    bool is_known = rank->state != UT_RANK_UNKNOWN;

    return json_pack("{sI ss so? so? so?}", "rank", (json_int_t)number, "state",
                     states[rank->state], "host", is_known ? text_of(rank->host) : NULL, "pid",
                     is_known ? json_integer((json_int_t)rank->pid) : NULL, "checkpoint_age_s",
                     rank->age_ns ? json_real((double)rank->age_ns / 1e9) : NULL);
}

static json_t *cycle_of(const struct ut_job_state *job, const struct ut_cycle *cycle)
{
    json_t *ranks = json_array();

    for (size_t i = 0; i < cycle->threads.count; i++)
        json_array_append_new(ranks,
                              json_integer(job->threads.items[cycle->threads.items[i]].rank));
    return json_pack("{so sb}", "ranks", ranks, "certain", cycle->is_certain);
}

static json_t *collective_of(const struct ut_catalog *catalog,
                             const struct ut_awaited_collective *collective)
{
    return json_pack(
        "{so so so so so so?}", "call", name_of(catalog, collective->path), "site",
        site_of(catalog, collective->path), "communicator", comm_of(catalog, collective->comm),
        "waiting", numbers_of(&collective->waiting), "missing", numbers_of(&collective->missing),
        "other_call", collective->other_path ? name_of(catalog, collective->other_path) : NULL);
}

static bool fill(json_t *object, const struct ut_job_state *job, const struct ut_hangs *hangs)
{
    int failed = json_object_set_new(object, "program", text_of(ut_job_state_program(job))) |
                 json_object_set_new(object, "elapsed_s", json_real((double)job->elapsed_ns / 1e9));

    for (uint32_t rank = 0; rank < job->rank_count; rank++)
        failed |= json_array_append_new(json_object_get(object, "ranks"), rank_of(job, rank));
    for (uint32_t i = 0; i < job->threads.count; i++)
        failed |= json_array_append_new(json_object_get(object, "threads"),
                                        thread_of(&job->catalog, &job->threads.items[i]));
    for (size_t i = 0; i < hangs->cycles.count; i++)
        failed |= json_array_append_new(json_object_get(object, "deadlocks"),
                                        cycle_of(job, &hangs->cycles.items[i]));
    UT_FOR_EACH(collective, hangs->collectives.list) {
        if (collective->missing.count > 0 || collective->other_path)
            failed |= json_array_append_new(json_object_get(object, "collectives"),
                                            collective_of(&job->catalog, collective));
    }
    return !failed;
}

bool ut_status_write_json(const struct ut_status *status, FILE *stream)
{
    const struct ut_job_state *job = status->job;
    /* clang-format off */
    json_t *object = json_pack("{si so? ss sn sn s[] s[] s[] s[]}",
        "format", JSON_FORMAT,
        "directory", *status->directory ? text_of(status->directory) : NULL,
        "state", !job ? "finished" : job->is_running ? "running" : "ended",
        "program", "elapsed_s", "deadlocks", "collectives", "ranks", "threads");
    /* clang-format on */
    bool is_written = object && (!job || fill(object, job, status->hangs)) &&
                      json_dumpf(object, stream, JSON_INDENT(1)) == 0;

    if (is_written)
        fputc('\n', stream);
    json_decref(object);
    return is_written;
}
