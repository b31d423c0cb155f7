/* Only the program that has written an index reads it, so structures are stored as they are. */
#include "tool/analysis/stored.h"

#include <inttypes.h>

#define VECTORS(X)                                                                                 \
    X(parallel_regions)                                                                            \
    X(waits) X(causes) X(losses) X(gains) X(ranks) X(threads) X(critical) X(rank_pairs) X(gaps)

#define BY_PATH(X) X(partnerless_ns) X(no_core_ns) X(overslept_ns)

enum { NAME_BYTES = 64 };

static const char *name_of(char name[NAME_BYTES], const struct ut_analysis *analysis)
{
    snprintf(name, NAME_BYTES, "analysis-%016" PRIx64,
             ut_hash_bytes(analysis->profile->mapping_size, &analysis->selection,
                           sizeof analysis->selection));
    return name;
}

void ut_analysis_store(const struct ut_analysis *analysis)
{
    size_t by_path = analysis->profile->paths.count * sizeof(uint64_t);
    struct ut_bytes bytes = { 0 };
    char name[NAME_BYTES];

    ut_bytes_put(&bytes, analysis, sizeof *analysis);
#define STORE(vector) UT_STORE_VECTOR(&bytes, analysis->vector);
    VECTORS(STORE)
    UT_FOR_EACH(wait, analysis->waits) {
        UT_STORE_VECTOR(&bytes, wait->ranks);
        UT_STORE_VECTOR(&bytes, wait->culprits);
    }
    UT_FOR_EACH(loss, analysis->losses)
        UT_STORE_VECTOR(&bytes, loss->culprits);
#define STORE_BY_PATH(times) ut_bytes_put(&bytes, analysis->times, by_path);
    BY_PATH(STORE_BY_PATH)
    ut_bytes_put(&bytes, analysis->warnings.data, analysis->warnings.size);
    ut_cache_save(&analysis->index->cache, name_of(name, analysis), &bytes);
    ut_bytes_free(&bytes);
}

bool ut_analysis_load(struct ut_analysis *analysis)
{
    const struct ut_profile *profile = analysis->profile;
    struct ut_index *index = analysis->index;
    struct ut_bytes bytes = { 0 };
    char name[NAME_BYTES];

    if (!ut_cache_load(&index->cache, name_of(name, analysis), &bytes))
        return false;

    struct ut_cursor cursor = ut_cursor_over(&bytes);

    ut_cursor_copy(&cursor, analysis, sizeof *analysis);
    analysis->profile = profile;
    analysis->index = index;
#define LOAD(vector) UT_LOAD_VECTOR(&cursor, &analysis->vector);
    VECTORS(LOAD)
    UT_FOR_EACH(wait, analysis->waits) {
        UT_LOAD_VECTOR(&cursor, &wait->ranks);
        UT_LOAD_VECTOR(&cursor, &wait->culprits);
    }
    UT_FOR_EACH(loss, analysis->losses)
        UT_LOAD_VECTOR(&cursor, &loss->culprits);
#define LOAD_BY_PATH(times)                                                                        \
    analysis->times = UT_NEW(uint64_t, profile->paths.count);                                      \
    ut_cursor_copy(&cursor, analysis->times, profile->paths.count * sizeof(uint64_t));
    BY_PATH(LOAD_BY_PATH)
    analysis->warnings = (struct ut_bytes){ 0 };
    ut_bytes_put(&analysis->warnings, cursor.at, cursor.left);
    ut_bytes_free(&bytes);
    return true;
}
