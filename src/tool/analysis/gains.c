#include "tool/analysis/gains.h"

#include "tool/analysis/replay.h"
#include "tool/index/linker.h"
#include "tool/index/progress.h"

#include <inttypes.h>

/* The time between samples is on an outer frame, and shrinks by the share that the paths have of
 * the profile's time below that frame. */
static float *weigh(const struct ut_pass *pass, const struct ut_shortening *shortening)
{
    const struct ut_profile *profile = pass->profile;
    float *weights = UT_NEW(float, pass->key_count);
    double *own = UT_NEW(double, profile->paths.count), *all = UT_NEW(double, profile->paths.count);

    weights[UT_NO_CORE_KEY] = shortening->gives_cores;
    UT_FOR_EACH(path, shortening->paths)
        weights[UT_PIECE_KEY(*path, true)] = (float)shortening->share;
    for (uint32_t i = (uint32_t)profile->paths.count; i-- > 0;) {
        const struct ut_path *path = &profile->paths.items[i];
        float weight = weights[UT_PIECE_KEY(i, true)];

        all[i] += (double)path->sums.exclusive_ns;
        own[i] += weight * (double)path->sums.exclusive_ns;
        weights[UT_PIECE_KEY(i, false)] = all[i] > 0 ? (float)(own[i] / all[i]) : weight;
        if (pass->traced[i] != i) {
            all[path->parent] += all[i];
            own[path->parent] += own[i];
        }
    }
    free(own);
    free(all);
    return weights;
}

static void replay(const struct ut_analysis *analysis, struct ut_shortening **all, size_t count,
                   struct ut_gain *gains)
{
    struct ut_pass pass;
    struct ut_remedies remedies = { 0 };

    if (!ut_pass_open(&pass, analysis->index, analysis->profile, UT_EVERYTHING)) {
        if (!pass.graph.is_complete)
            ut_link_steps(pass.index, &pass.graph, NULL);
        for (size_t i = 0; i < count && !pass.graph.error; i++)
            *UT_APPEND(&remedies) =
                (struct ut_remedy){ UT_SHORTEN, weigh(&pass, all[i]), .gain = &gains[i] };
        ut_replay(&pass, &remedies);
    }
    ut_progress_end();
    UT_FOR_EACH(remedy, remedies)
        free((float *)remedy->weights);
    UT_VECTOR_FREE(&remedies);
    ut_pass_close(&pass);
}

void ut_find_gains(const struct ut_analysis *analysis, struct ut_shortening **all, size_t count)
{
    struct ut_bytes gains = { 0 };
    uint64_t hash = analysis->profile->mapping_size;
    char name[32];

    for (size_t i = 0; i < count; i++) {
        hash = ut_hash_bytes(hash, all[i]->paths.items, all[i]->paths.count * sizeof(uint32_t));
        hash = ut_hash_bytes(hash + all[i]->gives_cores, &all[i]->share, sizeof all[i]->share);
    }
    snprintf(name, sizeof name, "gains-%016" PRIx64, hash);
    if (count > 0 && !ut_cache_load(&analysis->index->cache, name, &gains)) {
        struct ut_gain *found = ut_must(ut_bytes_extend(&gains, count * sizeof *found));

        replay(analysis, all, count, found);
        if (found->is_known)
            ut_cache_save(&analysis->index->cache, name, &gains);
    }

    struct ut_cursor cursor = ut_cursor_over(&gains);

    for (size_t i = 0; i < count; i++)
        ut_cursor_copy(&cursor, &all[i]->gain, sizeof all[i]->gain);
    ut_bytes_free(&gains);
}
