#include "tool/recover/spool_files.h"

#include "base/files.h"
#include "base/text.h"
#include "spool/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The directories above a run that may not have existed when its job began. */
enum { MOST_NEW_LEVELS = 4 };

struct search {
    struct ut_remains *remains;
    const char *directory;
    void (*consider)(struct search *search, const struct ut_spool_reader *start, const char *state,
                     const char *journal);
    const char *wanted;
    uint64_t newest_ns;
};

static bool has_suffix(const char *name, const char *suffix)
{
    const char *dot = strrchr(name, '.');

    return dot && strcmp(dot, suffix) == 0;
}

static bool is_spool_name(const char *name, const char *suffix)
{
    return ut_starts_with(name, UT_EARLY_SPOOL_PREFIX) && has_suffix(name, suffix);
}

/* Anyone can write to a node's memory, and to some directories for scratch. */
static bool is_trusted(const char *state, const char *journal)
{
    struct stat one, other;

    return lstat(state, &one) == 0 &&
           (lstat(journal, &other) == 0 ? one.st_uid == other.st_uid : one.st_uid == geteuid());
}

/* On a network file system only the journal is here; and a kill may find that moved already. */
static bool visit_entry(const char *name, void *context)
{
    struct search *search = context;
    char state[PATH_MAX], journal[PATH_MAX];
    bool is_state = is_spool_name(name, UT_STATE_SUFFIX);
    struct ut_spool_reader start;

    if (!is_state && !is_spool_name(name, UT_JOURNAL_SUFFIX))
        return true;

    int stem = (int)(strrchr(name, '.') - name);

    if (!ut_path_format(journal, "%s/%.*s%s", search->directory, stem, name, UT_JOURNAL_SUFFIX) ||
        !ut_path_format(state, "%s/%.*s%s", search->directory, stem, name, UT_STATE_SUFFIX))
        return true;
    if (!is_state &&
        (access(state, F_OK) == 0 ||
         !ut_path_format(state, "%s/%.*s%s", UT_NODE_MEMORY, stem, name, UT_STATE_SUFFIX)))
        return true;
    if (!ut_spool_read_start(&start, state) && start.launch && is_trusted(state, journal))
        search->consider(search, &start, state, journal);
    ut_spool_reader_close(&start);
    return true;
}

static void search_in(struct search *search, const char *directory)
{
    search->directory = directory;
    ut_list_directory(directory, visit_entry, search);
}

static void take_if_ours(struct search *search, const struct ut_spool_reader *start,
                         const char *state, const char *journal)
{
    struct ut_remains *remains = search->remains;
    const struct ut_spool_header *header = start->header;

    if (start->launch->key != remains->marker.launch_key ||
        header->ranks > (remains->is_unborn ? UT_MAX_RANKS : remains->marker.ranks) ||
        (header->run_id[0] && strcmp(header->run_id, remains->marker.id) != 0))
        return;
    /* Before it has joined its run, a rank may know only how many there are at least. */
    remains->marker.ranks = UT_MAX(remains->marker.ranks, header->ranks);

    struct ut_stray *stray = UT_EXTEND(&remains->strays, 1);

    if (stray)
        *stray = (struct ut_stray){ header->rank, strdup(state),
                                    access(journal, F_OK) == 0 ? strdup(journal) : NULL };
}

static int by_rank(const void *one, const void *other)
{
    return UT_COMPARE(((const struct ut_stray *)one)->rank, ((const struct ut_stray *)other)->rank);
}

static void find_strays(struct ut_remains *remains)
{
    struct search search = { .remains = remains, .consider = take_if_ours };
    char place[PATH_MAX];

    for (int level = 0; level <= MOST_NEW_LEVELS &&
                        (level ? strlen(place) > 1 : realpath(remains->directory, place) != NULL);
         level++) {
        if (level > 0)
            ut_path_cut(place);
        search_in(&search, place);
    }
    UT_VECTOR_SORT(&remains->strays, by_rank);
}

struct census {
    struct ut_remains *remains;
    uint32_t states;
};

/* The marker of an older run has no number of ranks, and a copy of a run may have no marker. */
static bool count_state(const char *name, void *context)
{
    struct census *census = context;
    struct ut_marker *marker = &census->remains->marker;
    struct ut_spool_reader start;
    struct ut_rank_files files;

    census->states += has_suffix(name, UT_STATE_SUFFIX);
    if (marker->ranks > 0)
        return true;
    ut_remains_locate(census->remains, (uint32_t)strtoul(name, NULL, 10), &files);
    if (!ut_spool_read_start(&start, files.state[0] ? files.state : files.checkpoint)) {
        marker->ranks = start.header->ranks;
        snprintf(marker->id, sizeof marker->id, "%s", start.header->run_id);
    }
    ut_spool_reader_close(&start);
    return true;
}

const char *ut_remains_of_run(struct ut_remains *remains, const char *directory)
{
    struct census census = { remains, 0 };
    char spools[PATH_MAX];

    memset(remains, 0, sizeof *remains);
    ut_directory_read_marker(directory, &remains->marker);
    if (!ut_path_format(remains->directory, "%s", directory) ||
        !ut_path_format(spools, "%s/%s", directory, UT_SPOOL_NAME))
        return "its path is too long";
    if (!ut_list_directory(spools, count_state, &census))
        return access(spools, F_OK) == 0 ? "its spools are private to the user who ran the job"
                                         : "it has no spools";
    if (remains->marker.ranks == 0)
        return "none of its spools can be read";
    if (remains->marker.ranks > UT_MAX_RANKS)
        return "it claims more than 1,048,576 ranks";
    if (census.states < remains->marker.ranks && remains->marker.launch_key)
        find_strays(remains);
    return NULL;
}

static void take_if_newest(struct search *search, const struct ut_spool_reader *start,
                           const char *state, const char *journal)
{
    const struct ut_spool_launch *launch = start->launch;
    struct ut_remains *remains = search->remains;

    (void)state, (void)journal;
    if (start->header->run_id[0] || launch->start_real_ns <= search->newest_ns ||
        start->header->ranks > UT_MAX_RANKS ||
        (search->wanted && strcmp(launch->output, search->wanted) != 0))
        return;
    search->newest_ns = launch->start_real_ns;
    remains->marker =
        (struct ut_marker){ .ranks = start->header->ranks, .launch_key = launch->key };
    snprintf(remains->marker.id, UT_RUN_ID_SIZE, "%016" PRIx64 "-%016" PRIx64,
             launch->start_real_ns, launch->key);
    snprintf(remains->directory, sizeof remains->directory, "%s", launch->output);
}

bool ut_remains_of_unborn(struct ut_remains *remains, const char *parent, const char *wanted)
{
    struct search search = { .remains = remains, .consider = take_if_newest, .wanted = wanted };

    memset(remains, 0, sizeof *remains);
    remains->is_unborn = true;
    if (!realpath(parent, remains->parent))
        return false;
    search_in(&search, remains->parent);
    search.consider = take_if_ours;
    if (search.newest_ns)
        search_in(&search, remains->parent);
    UT_VECTOR_SORT(&remains->strays, by_rank);
    return remains->strays.count > 0;
}

void ut_remains_free(struct ut_remains *remains)
{
    for (size_t i = 0; i < remains->strays.count; i++) {
        free(remains->strays.items[i].state);
        free(remains->strays.items[i].journal);
    }
    UT_VECTOR_FREE(&remains->strays);
}

/* A link counts only if it leads straight to a spool of the same user. Gives whether it does. */
static bool resolve(const char *spools, uint32_t rank, const char *suffix, char path[PATH_MAX],
                    char lost[PATH_MAX])
{
    char entry[PATH_MAX];
    struct stat link, target;

    path[0] = '\0';
    if (!*spools || !ut_path_format(entry, "%s/%" PRIu32 "%s", spools, rank, suffix) ||
        lstat(entry, &link) != 0)
        return false;
    if (!ut_spool_read_link(entry, &link, path)) {
        memcpy(path, entry, PATH_MAX);
        return false;
    }
    if (*path == '/' && is_spool_name(basename(path), suffix) && lstat(path, &target) == 0 &&
        S_ISREG(target.st_mode) && target.st_uid == link.st_uid)
        return true;
    memcpy(lost, path, PATH_MAX);
    path[0] = '\0';
    return false;
}

static const struct ut_stray *stray_of(const struct ut_remains *remains, uint32_t rank)
{
    return remains->strays.count == 0
               ? NULL
               : bsearch(&(struct ut_stray){ .rank = rank }, remains->strays.items,
                         remains->strays.count, sizeof(struct ut_stray), by_rank);
}

static void locate_in(const struct ut_remains *remains, const char *spools, uint32_t rank,
                      struct ut_rank_files *files)
{
    const struct ut_stray *stray = stray_of(remains, rank);

    files->lost[0] = '\0';
    resolve(spools, rank, UT_JOURNAL_SUFFIX, files->journal, files->lost);
    resolve(spools, rank, UT_STATE_SUFFIX, files->state, files->lost);
    resolve(spools, rank, UT_CHECKPOINT_SUFFIX, files->checkpoint, files->lost);
    if (stray && stray->state && !files->state[0] && !files->checkpoint[0])
        ut_path_format(files->state, "%s", stray->state);
    if (stray && stray->journal && !files->journal[0])
        ut_path_format(files->journal, "%s", stray->journal);
}

void ut_remains_locate(const struct ut_remains *remains, uint32_t rank, struct ut_rank_files *files)
{
    char spools[PATH_MAX];

    if (remains->is_unborn || !ut_path_format(spools, "%s/%s", remains->directory, UT_SPOOL_NAME))
        spools[0] = '\0';
    locate_in(remains, spools, rank, files);
}

/* An unjoined spool that was not read belongs to another program of the same job step. */
static void remove_strays(const struct ut_remains *remains, const char *spools, uint32_t rank)
{
    const struct ut_stray *stray = stray_of(remains, rank);
    struct ut_rank_files files;

    if (!stray || !stray->state)
        return;
    locate_in(remains, spools, rank, &files);
    if (strcmp(files.state, stray->state) != 0)
        return;
    if (stray->journal && strcmp(files.journal, stray->journal) == 0)
        unlink(stray->journal);
    unlink(stray->state);
}

static bool is_named_for_run(const struct ut_remains *remains, const char *path)
{
    return remains->marker.id[0] && strstr(basename(path), remains->marker.id);
}

/* The state goes last, since the other files are found through it. */
void ut_remains_remove(const struct ut_remains *remains, struct ut_run_handle *run, uint32_t rank,
                       bool spares_nodes)
{
    static const char *const suffixes[] = { UT_JOURNAL_SUFFIX, UT_CHECKPOINT_SUFFIX,
                                            UT_STATE_SUFFIX };
    char spools[PATH_MAX], path[PATH_MAX], lost[PATH_MAX];

    if (!ut_handle_path(run, spools, "."))
        return;
    remove_strays(remains, spools, rank);
    for (size_t i = 0; i < UT_COUNT_OF(suffixes); i++) {
        if (resolve(spools, rank, suffixes[i], path, lost) && !spares_nodes &&
            is_named_for_run(remains, path))
            unlink(path);
        if (ut_path_format(path, "%s/%" PRIu32 "%s", spools, rank, suffixes[i]))
            unlink(path);
    }
}

/* A state becomes the rank's checkpoint, as it does when its own process or a later job brings it.
 */
void ut_remains_fetch(const struct ut_remains *remains, struct ut_run_handle *run, uint32_t rank,
                      bool spares_nodes)
{
    static const char *const suffixes[][2] = { { UT_JOURNAL_SUFFIX, UT_JOURNAL_SUFFIX },
                                               { UT_STATE_SUFFIX, UT_CHECKPOINT_SUFFIX } };
    char spools[PATH_MAX], path[PATH_MAX], lost[PATH_MAX], name[32];
    bool goes_on = ut_handle_path(run, spools, ".");

    for (size_t i = 0; goes_on && i < UT_COUNT_OF(suffixes); i++) {
        int fd =
            resolve(spools, rank, suffixes[i][0], path, lost) && is_named_for_run(remains, path)
                ? open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW)
                : -1;

        if (fd < 0)
            continue;
        snprintf(name, sizeof name, "%" PRIu32 "%s", rank, suffixes[i][1]);
        goes_on = ut_spool_copy_file(fd, ut_handle_descriptor(run), name);
        close(fd);
        if (goes_on && !spares_nodes)
            unlink(path);
    }
}
