#include "tool/tracks/tracks.h"

#include "tool/cores/cores.h"
#include "tool/index/link/linking.h"
#include "tool/index/progress.h"
#include "tool/tracks/location.h"

#include <unistd.h>

#define TRACKS_FILE "tracks"
#define TABLE_FILE "tracks-roots"

/* What makes a table belong to the files beside it. */
struct table_head {
    uint64_t scan, seal;
};

struct making {
    struct ut_tracks *tracks;
    struct ut_track_maker *makers; /* by worker */
};

static int by_metric(const void *one, const void *other)
{
    const struct ut_metric_track *a = one, *b = other;

    return UT_COMPARE(UT_PAIR(a->metric, a->location), UT_PAIR(b->metric, b->location));
}

static void make_one(void *context, uint32_t worker, size_t location)
{
    const struct making *making = context;

    if (!making->makers[worker].blocks.file->error)
        making->tracks->locations.items[location] =
            ut_make_tracks(&making->makers[worker], (uint32_t)location);
}

static void add_up_paths(struct ut_tracks *tracks, const struct ut_profile *profile)
{
    struct ut_totals totals = { 0 };

    ut_must(UT_EXTEND(&tracks->own_ns, profile->paths.count));
    for (uint32_t i = 0; i < tracks->locations.count; i++)
        ut_track_add_up(ut_calls_of(tracks, i), &ut_calls_track,
                        (struct ut_time_range){ 0, UINT64_MAX }, &totals);
    UT_FOR_EACH(total, totals.list) {
        if (total->key >= UT_KEY_OF_PATH(0))
            tracks->own_ns.items[total->key - UT_KEY_OF_PATH(0)] = total->amounts[UT_EXCLUSIVE_NS];
    }
    ut_totals_free(&totals);
}

static uint32_t find_threads_root(const struct ut_profile *profile)
{
    for (uint32_t i = 0; i < profile->paths.count; i++) {
        const struct ut_path *path = &profile->paths.items[i];

        if (path->parent == UT_NO_PARENT &&
            strcmp(profile->regions.items[path->region].name, UT_THREAD_ROOT_NAME) == 0)
            return i;
    }
    return UT_NONE;
}

static void make_all(struct ut_tracks *tracks, const struct ut_pass *pass,
                     const struct ut_drafts *drafts, struct ut_large_file *file)
{
    struct ut_track_maker *makers = UT_NEW(struct ut_track_maker, UT_MOST_CORES);
    uint8_t *kinds = ut_time_kinds_find(pass->profile);
    uint32_t threads_root = find_threads_root(pass->profile);

    ut_must(UT_EXTEND(&tracks->locations, pass->location_count));
    for (uint32_t i = 0; i < UT_MOST_CORES; i++)
        makers[i] =
            (struct ut_track_maker){ pass, drafts, kinds, threads_root, .blocks.file = file };
    ut_share_out(pass->location_count, make_one, &(struct making){ tracks, makers });
    for (uint32_t i = 0; i < UT_MOST_CORES; i++) {
        UT_FOR_EACH(track, makers[i].metrics)
            *UT_APPEND(&tracks->metrics) = *track;
        ut_track_maker_close(&makers[i]);
    }
    UT_VECTOR_SORT(&tracks->metrics, by_metric);
    if (!file->error)
        add_up_paths(tracks, pass->profile);
    free(makers);
    free(kinds);
}

static void store(const struct ut_tracks *tracks, const struct ut_index *index,
                  const struct ut_cache *cache)
{
    struct table_head head = { ut_index_identity(index), ut_cache_seal(tracks->fd) };
    struct ut_bytes table = { 0 };

    ut_bytes_put(&table, &head, sizeof head);
    UT_STORE_VECTOR(&table, tracks->locations);
    UT_STORE_VECTOR(&table, tracks->own_ns);
    UT_STORE_VECTOR(&table, tracks->metrics);
    ut_cache_save(cache, TABLE_FILE, &table);
    ut_bytes_free(&table);
}

static bool load(struct ut_tracks *tracks, const struct ut_index *index)
{
    struct ut_bytes table = { 0 };
    bool has_table = ut_cache_load(&index->cache, TABLE_FILE, &table);
    struct ut_cursor cursor = ut_cursor_over(&table);
    struct table_head head;

    ut_cursor_copy(&cursor, &head, sizeof head);
    if (has_table && head.scan == ut_index_identity(index) &&
        (tracks->fd = ut_cache_reopen(&index->cache, TRACKS_FILE, head.seal)) >= 0) {
        UT_LOAD_VECTOR(&cursor, &tracks->locations);
        UT_LOAD_VECTOR(&cursor, &tracks->own_ns);
        UT_LOAD_VECTOR(&cursor, &tracks->metrics);
    }
    ut_bytes_free(&table);
    return tracks->fd >= 0;
}

/* Returns 0, or why a file could not be written. */
static int build_in(struct ut_tracks *tracks, const struct ut_pass *pass,
                    const struct ut_cache *cache)
{
    struct ut_large_file file;
    struct ut_drafts drafts;

    ut_progress_show(0);
    ut_drafts_write(&drafts, pass, cache);
    ut_large_file_start(&file, ut_cache_create(cache, TRACKS_FILE));
    tracks->fd = file.fd;
    if (!drafts.file.error && !file.error)
        make_all(tracks, pass, &drafts, &file);

    int error = drafts.file.error ? drafts.file.error : file.error;

    ut_drafts_free(&drafts);
    ut_progress_end();
    if (error) {
        ut_cache_remove(cache, TRACKS_FILE);
        ut_tracks_close(tracks);
    } else {
        store(tracks, pass->index, cache);
    }
    return error;
}

static const char *build(struct ut_tracks *tracks, struct ut_index *index,
                         const struct ut_analysis *analysis)
{
    struct ut_cache temporary = index->cache;
    struct ut_pass pass;
    const char *problem = ut_pass_open_whole(&pass, analysis);
    int error = 0;

    temporary.place = UT_IN_PROCESS;
    *temporary.directory = '\0';
    if (!problem) {
        pass.graph = ut_linking_begin(index);
        if (!(error = ut_linking_end(index)) && (error = build_in(tracks, &pass, &index->cache)))
            error = build_in(tracks, &pass, &temporary);
    }
    ut_pass_close(&pass);
    return error ? ut_index_lacks_room(error) : problem;
}

const char *ut_tracks_open(struct ut_tracks *tracks, const struct ut_analysis *analysis)
{
    struct ut_index *index = analysis->index->whole ? analysis->index->whole : analysis->index;
    const char *problem = ut_index_load(index);

    if (problem)
        return problem;
    *tracks = (struct ut_tracks){ &index->trace, -1, .length_ns = ut_index_length_ns(index) };
    return load(tracks, index) ? NULL : build(tracks, index, analysis);
}

void ut_tracks_close(struct ut_tracks *tracks)
{
    if (tracks->fd >= 0)
        close(tracks->fd);
    tracks->fd = -1;
    UT_VECTOR_FREE(&tracks->locations);
    UT_VECTOR_FREE(&tracks->own_ns);
    UT_VECTOR_FREE(&tracks->metrics);
}

struct ut_track ut_readings_of(const struct ut_tracks *tracks, uint32_t metric, uint32_t location)
{
    struct ut_metric_track key = { metric, .location = location };
    const struct ut_metric_track *found =
        tracks->metrics.count == 0
            ? NULL
            : bsearch(&key, tracks->metrics.items, tracks->metrics.count, sizeof key, by_metric);

    return (struct ut_track){ tracks->fd, (found ? found : &key)->readings };
}
