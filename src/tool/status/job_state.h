/* What all threads of a job are doing at one time. */
#ifndef UT_SCENE_H
#define UT_SCENE_H

#include "results/unify/places.h"
#include "tool/recover/remains.h"

enum ut_rank_state { UT_RANK_UNKNOWN, UT_RANK_RUNNING, UT_RANK_STOPPED, UT_RANK_ENDED };

struct ut_scene_rank {
    enum ut_rank_state state; /* stopped: it lives, but has finished recording */
    char host[sizeof((struct ut_process_identity){ 0 }).host];
    uint64_t pid;
    uint64_t age_ns;  /* of its checkpoint; 0 if it is seen directly */
    uint64_t seen_ns; /* the job's time when it was as shown, or a little after */
    uint64_t lag_ns;  /* at most that much earlier, another rank was as shown */
    bool sends_ahead; /* it has made calls that return before a long message is sent */
    uint32_t first_thread, thread_count;
};

/* Its ids are those of the scene's catalog. */
struct ut_scene_thread {
    uint32_t rank, thread;
    bool uses_mpi;
    struct ut_place place;
};

struct ut_scene {
    struct ut_catalog catalog;
    uint32_t rank_count;
    struct ut_scene_rank *ranks;
    struct UT_VECTOR(struct ut_scene_thread) threads; /* by rank; without those that have ended */
    struct ut_map tallies; /* the ordinal of a communicator, plus 1|rank -> its collectives */
    uint64_t elapsed_ns;
    bool is_running;
};

/* Gives NULL, or else why it has failed. Free the scene either way. */
const char *ut_scene_take(struct ut_scene *scene, const struct ut_remains *remains);
void ut_scene_free(struct ut_scene *scene);

static inline uint32_t ut_listed_waits(const struct ut_scene_thread *thread)
{
    return UT_MIN(thread->place.wait_count, UT_MAX_WAITS);
}

/* The name of a path's last region. */
static inline const char *ut_scene_call(const struct ut_scene *scene, uint32_t path)
{
    return ut_catalog_bytes(&scene->catalog,
                            ut_catalog_entry(&scene->catalog, path)->key.path.region);
}

static inline const char *ut_scene_program(const struct ut_scene *scene)
{
    return ut_catalog_bytes(&scene->catalog, ut_catalog_next(&scene->catalog, UT_KIND_REGION, 0));
}

#endif
