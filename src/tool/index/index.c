#include "tool/index/index.h"

#include "base/checksum.h"
#include "tool/index/builder.h"
#include "tool/index/path_finder.h"

#include <signal.h>
#include <unistd.h>

void ut_index_open(struct ut_index *index, const char *anchor, const struct ut_profile *profile)
{
    index->profile = profile;
    index->is_open = true;
    /* A limit on the size of files is then a write error like any other. */
    signal(SIGXFSZ, SIG_IGN);
    ut_cache_open(&index->cache, anchor,
                  profile ? XXH64(profile->mapping, profile->mapping_size, 0) : 0,
                  UT_CONTENTS_FILE);
}

static bool load_scan(struct ut_index *index)
{
    struct ut_bytes bytes = { 0 };
    char name[32];
    int fd = 0;

    if (!ut_cache_load(&index->cache, UT_CONTENTS_FILE, &bytes))
        return false;
    ut_index_contents_load(&index->contents, &bytes);
    ut_bytes_free(&bytes);
    for (uint32_t i = 0; fd >= 0 && i < index->contents.seals.count; i++) {
        fd = ut_cache_reopen(&index->cache, ut_shard_name(name, i), index->contents.seals.items[i]);
        if (fd >= 0)
            *UT_APPEND(&index->shards) = fd;
    }
    return fd >= 0;
}

static uint32_t *find_roots(const struct ut_index *index)
{
    uint32_t *roots = UT_NEW(uint32_t, index->trace.locations.count);

    for (size_t i = 0; i < index->trace.locations.count; i++) {
        const struct ut_location *found =
            ut_profile_location_of(index->profile, &index->trace.locations.items[i]);

        roots[i] = found ? found->root : UT_NONE;
    }
    return roots;
}

static int scan(struct ut_index *index)
{
    uint32_t *roots = index->profile ? find_roots(index) : NULL;
    struct ut_bytes bytes = { 0 };
    int error;

    while ((error = ut_index_build(index, roots)) && ut_cache_move_on(&index->cache))
        continue;
    free(roots);
    if (!error) {
        ut_index_contents_store(&index->contents, &bytes);
        ut_cache_save(&index->cache, UT_CONTENTS_FILE, &bytes);
        ut_bytes_free(&bytes);
    }
    return error;
}

const char *ut_index_lacks_room(int error)
{
    static char text[200];

    snprintf(text, sizeof text, "its index cannot be written, not even to TMPDIR: %s",
             strerror(error));
    return text;
}

const char *ut_index_load(struct ut_index *index)
{
    if (index->is_loaded)
        return NULL;

    const char *problem = ut_trace_open(&index->trace, index->cache.anchor);
    int error = problem || load_scan(index) ? 0 : scan(index);

    ut_index_release_ranks();
    index->is_loaded = !problem && !error;
    return error ? ut_index_lacks_room(error) : problem;
}

void ut_index_close(struct ut_index *index)
{
    UT_FOR_EACH(fd, index->shards)
        close(*fd);
    UT_VECTOR_FREE(&index->shards);
    if (index->whole)
        memset(&index->contents.paths, 0, sizeof index->contents.paths);
    else
        ut_trace_close(&index->trace);
    ut_index_contents_free(&index->contents);
    memset(&index->trace, 0, sizeof index->trace);
    index->is_loaded = false;
}

bool ut_index_move_on(struct ut_index *index)
{
    ut_index_close(index);
    return ut_cache_move_on(&index->cache);
}

void ut_index_read_column(const struct ut_index *index, uint32_t location,
                          enum ut_column_name column, size_t buffer_bytes,
                          struct ut_column_reader *reader)
{
    const struct ut_index_location *stored = &index->contents.locations.items[location];
    size_t count = stored->extents[column + 1] - stored->extents[column];

    ut_column_reader_open(reader, index->shards.items[stored->shard],
                          count > 0 ? &index->contents.extents.items[stored->extents[column]]
                                    : NULL,
                          count, buffer_bytes);
}
