#include "tool/index/path_finder.h"

struct path_finder {
    const struct ut_trace *trace;
    const struct ut_profile *profile;
    uint32_t *timed;          /* by path: itself or the nearest caller that is not a frame */
    uint32_t *traced;         /* see ut_profile_find_traced */
    struct ut_map candidates; /* -> path + 1 */
};

uint32_t *ut_profile_find_traced(const struct ut_profile *profile)
{
    uint32_t *traced = UT_NEW(uint32_t, profile->paths.count);

    for (uint32_t i = 0; i < profile->paths.count; i++) {
        const struct ut_path *path = &profile->paths.items[i];
        bool is_hidden =
            ut_region_is_frame(&profile->regions.items[path->region]) || path->sums.throttled;

        traced[i] = is_hidden && path->parent != UT_NO_PARENT ? traced[path->parent] : i;
    }
    return traced;
}

static uint64_t hash_of_place(const char *text, uint32_t line)
{
    return ut_hash_bytes(line, text, strlen(text));
}

/* As the archive writes it. */
static uint64_t hash_of_site(const struct ut_site *site, struct ut_bytes *text)
{
    if (!site)
        return 0;
    text->size = 0;
    if (site->line == 0 && strcmp(site->function, site->place) != 0)
        ut_bytes_printf(text, "%s at ", site->function);
    ut_bytes_printf(text, "%s", site->place);
    return hash_of_place(ut_bytes_text(text), site->line);
}

/* Not by its number: recovery may have written the archive with other names than the profile. */
static uint64_t hash_of_region(const char *name, const char *file, uint32_t line)
{
    return ut_key_of(hash_of_place(name, 0), hash_of_place(file, line));
}

static uint64_t region_on(const struct ut_profile *profile, const struct ut_path *path)
{
    const struct ut_region *region = &profile->regions.items[path->region];

    return hash_of_region(region->name, region->file, region->line);
}

/* Which of a path's callers it is looked up under. */
enum caller { DIRECT, TIMED, TRACED };

static uint64_t key_of(uint32_t above, enum caller caller, uint64_t region, uint64_t site)
{
    return ut_key_of(UT_PAIR(above, caller), ut_key_of(region, site));
}

/* Of several that look alike, the longest is the best guess. */
static void offer(struct path_finder *finder, uint64_t key, uint32_t path)
{
    struct ut_map_slot *slot = ut_map_slot(&finder->candidates, key);

    if (slot->number == 0 ||
        finder->profile->paths.items[path].sums.inclusive_ns >
            finder->profile->paths.items[(uint32_t)slot->number - 1].sums.inclusive_ns)
        slot->number = path + UINT64_C(1);
}

static void start(struct path_finder *finder, const struct ut_trace *trace,
                  const struct ut_profile *profile)
{
    uint32_t count = profile->paths.count;
    struct ut_bytes text = { 0 };

    *finder = (struct path_finder){ trace, profile, .timed = UT_NEW(uint32_t, count),
                                    .traced = ut_profile_find_traced(profile) };
    for (uint32_t i = 0; i < count; i++) {
        const struct ut_path *path = &profile->paths.items[i];
        uint32_t kind = UT_CLASS_PARADIGM(profile->regions.items[path->region].region_class);

        finder->timed[i] = i;
        if (path->parent == UT_NO_PARENT)
            continue;
        if (kind == UT_PARADIGM_STACK)
            finder->timed[i] = finder->timed[path->parent];
        if (kind == UT_PARADIGM_STACK && *profile->run_id)
            continue;

        uint64_t site = hash_of_site(ut_profile_site(profile, path->site), &text);
        uint64_t region = region_on(profile, path);

        /* A profile that was made from the archive has the very paths that the trace shows. */
        if (!*profile->run_id)
            offer(finder, key_of(path->parent, DIRECT, region, site), i);
        if (kind == UT_PARADIGM_STACK)
            continue;
        offer(finder, key_of(finder->timed[path->parent], TIMED, region, site), i);
        offer(finder, key_of(finder->traced[path->parent], TRACED, region, site), i);
    }
    ut_bytes_free(&text);
}

static int by_place(const void *wanted, const void *item)
{
    const struct ut_trace_location *a = wanted;
    const struct ut_location *b = item;

    return UT_COMPARE_LOCATIONS(a, b);
}

const struct ut_location *ut_profile_location_of(const struct ut_profile *profile,
                                                 const struct ut_trace_location *location)
{
    const struct ut_location *found =
        profile->locations.count == 0 ? NULL
                                      : bsearch(location, profile->locations.items,
                                                profile->locations.count, sizeof *found, by_place);

    const struct ut_location *end = found ? &UT_LAST(profile->locations) : NULL;

    /* Threads that have started since the trace was written come before the other kinds. */
    while (found < end && UT_IS_THREAD(found->kind) && !UT_IS_THREAD(location->kind) &&
           found->kind != UT_LOCATION_MAIN && found[1].thread > 0)
        found++;
    return found;
}

static bool lies_under(const struct path_finder *finder, uint32_t path, uint32_t parent,
                       uint64_t region)
{
    const struct ut_path *named =
        path < finder->profile->paths.count ? &finder->profile->paths.items[path] : NULL;

    /* A worker's parallel region hangs under the path that has forked it. */
    return named && region_on(finder->profile, named) == region && named->parent != UT_NO_PARENT &&
           (finder->traced[named->parent] == finder->traced[parent] ||
            UT_CLASS_ROLE(ut_profile_class_of(finder->profile, path)) == UT_ROLE_PARALLEL);
}

/* A task that interrupts another hangs beside it. UT_NONE if the path is in no task. */
static uint32_t above_task(const struct ut_profile *profile, uint32_t path)
{
    for (; path != UT_NO_PARENT; path = profile->paths.items[path].parent) {
        uint32_t role = UT_CLASS_ROLE(ut_profile_class_of(profile, path));

        if (role == UT_ROLE_TASK || role == UT_ROLE_PARALLEL)
            return role == UT_ROLE_TASK ? profile->paths.items[path].parent : UT_NONE;
    }
    return UT_NONE;
}

static const struct ut_map_slot *find_candidate(const struct path_finder *finder, uint32_t parent,
                                                uint64_t region, uint64_t site)
{
    const struct ut_map_slot *slot =
        ut_map_find(&finder->candidates, key_of(parent, DIRECT, region, site));

    if (!slot)
        slot = ut_map_find(&finder->candidates, key_of(finder->timed[parent], TIMED, region, site));
    return slot ? slot
                : ut_map_find(&finder->candidates,
                              key_of(finder->traced[parent], TRACED, region, site));
}

/* The parent itself if the profile lacks the call. */
static uint32_t search(const struct path_finder *finder, uint32_t parent,
                       const struct ut_index_path *enter)
{
    const struct ut_trace_region *entered = &finder->trace->regions.items[enter->region];
    uint64_t region = hash_of_region(entered->name, entered->file, entered->line);

    /* A profile that was made from the archive has no run's id, and other numbers for its paths. */
    if (*finder->profile->run_id && lies_under(finder, enter->stack, parent, region))
        return enter->stack;

    const struct ut_trace_source *source =
        enter->source == UT_NONE ? NULL : &finder->trace->sources.items[enter->source];
    uint64_t site = source ? hash_of_place(source->file, source->line) : 0;
    const struct ut_map_slot *slot = find_candidate(finder, parent, region, site);
    uint32_t above = !slot && UT_CLASS_ROLE(entered->region_class) == UT_ROLE_TASK
                         ? above_task(finder->profile, parent)
                         : UT_NONE;

    if (above != UT_NONE)
        slot = find_candidate(finder, above, region, site);
    return slot ? (uint32_t)slot->number - 1 : parent;
}

uint32_t *ut_index_find_paths(const struct ut_index *index, const struct ut_profile *profile)
{
    const struct ut_index_contents *contents = &index->contents;
    uint32_t *found = UT_NEW(uint32_t, contents->paths.count);
    struct path_finder finder;

    start(&finder, &index->trace, profile);
    memset(found, 0xff, contents->paths.count * sizeof *found);
    UT_FOR_EACH(location, contents->locations) {
        const struct ut_location *stored =
            ut_profile_location_of(profile, &index->trace.locations.items[location->index]);

        if (stored && stored->root != UT_NO_PARENT)
            found[location->first_path + location->root] = stored->root;
    }
    for (size_t i = 0; i < contents->paths.count; i++) {
        const struct ut_index_path *path = &contents->paths.items[i];

        if (path->parent != UT_NONE && found[path->parent] != UT_NONE)
            found[i] = search(&finder, found[path->parent], path);
    }
    free(finder.timed);
    free(finder.traced);
    ut_map_free(&finder.candidates);
    return found;
}
