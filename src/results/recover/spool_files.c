#include "results/recover/spool_files.h"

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
    struct ut_spool_files *spool_files;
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
    struct ut_spool_files *spool_files = search->spool_files;
    const struct ut_spool_header *header = start->header;

    if (start->launch->key != spool_files->marker.launch_key ||
        header->ranks > (spool_files->is_unclaimed ? UT_MAX_RANKS : spool_files->marker.ranks) ||
        (header->run_id[0] && strcmp(header->run_id, spool_files->marker.id) != 0))
        return;
    /* Before it has joined its run, a rank may know only how many there are at least. */
    spool_files->marker.ranks = UT_MAX(spool_files->marker.ranks, header->ranks);

    struct ut_unjoined_spool *unjoined = UT_EXTEND(&spool_files->unjoined, 1);

    if (unjoined)
        *unjoined =
            (struct ut_unjoined_spool){ header->rank, strdup(state),
                                        access(journal, F_OK) == 0 ? strdup(journal) : NULL };
}

static int by_rank(const void *one, const void *other)
{
    return UT_COMPARE(((const struct ut_unjoined_spool *)one)->rank,
                      ((const struct ut_unjoined_spool *)other)->rank);
}

static void find_unjoined(struct ut_spool_files *spool_files)
{
    struct search search = { .spool_files = spool_files, .consider = take_if_ours };
    char place[PATH_MAX];

    for (int level = 0;
         level <= MOST_NEW_LEVELS &&
         (level ? strlen(place) > 1 : realpath(spool_files->directory, place) != NULL);
         level++) {
        if (level > 0)
            ut_path_cut(place);
        search_in(&search, place);
    }
    UT_VECTOR_SORT(&spool_files->unjoined, by_rank);
}

struct state_count {
    struct ut_spool_files *spool_files;
    uint32_t states;
};

/* The marker of an older run has no number of ranks, and a copy of a run may have no marker. */
static bool count_state(const char *name, void *context)
{
    struct state_count *count = context;
    struct ut_marker *marker = &count->spool_files->marker;
    struct ut_spool_reader start;
    struct ut_rank_files files;

    count->states += has_suffix(name, UT_STATE_SUFFIX);
    if (marker->ranks > 0)
        return true;
    ut_spool_files_locate(count->spool_files, (uint32_t)strtoul(name, NULL, 10), &files);
    if (!ut_spool_read_start(&start, files.state[0] ? files.state : files.checkpoint)) {
        marker->ranks = start.header->ranks;
        snprintf(marker->id, sizeof marker->id, "%s", start.header->run_id);
    }
    ut_spool_reader_close(&start);
    return true;
}

const char *ut_spool_files_of_run(struct ut_spool_files *spool_files, const char *directory)
{
    struct state_count count = { spool_files, 0 };
    char spools[PATH_MAX];

    memset(spool_files, 0, sizeof *spool_files);
    ut_directory_read_marker(directory, &spool_files->marker);
    if (!ut_path_format(spool_files->directory, "%s", directory) ||
        !ut_path_format(spools, "%s/%s", directory, UT_SPOOL_NAME))
        return "its path is too long";
    if (!ut_list_directory(spools, count_state, &count))
        return access(spools, F_OK) == 0 ? "its spools are private to the user who ran the job"
                                         : "it has no spools";
    if (spool_files->marker.ranks == 0)
        return "none of its spools can be read";
    if (spool_files->marker.ranks > UT_MAX_RANKS)
        return "it claims more than 1,048,576 ranks";
    if (count.states < spool_files->marker.ranks && spool_files->marker.launch_key)
        find_unjoined(spool_files);
    return NULL;
}

static void take_if_newest(struct search *search, const struct ut_spool_reader *start,
                           const char *state, const char *journal)
{
    const struct ut_spool_launch *launch = start->launch;
    struct ut_spool_files *spool_files = search->spool_files;

    (void)state, (void)journal;
    if (start->header->run_id[0] || launch->start_real_ns <= search->newest_ns ||
        start->header->ranks > UT_MAX_RANKS ||
        (search->wanted && strcmp(launch->output, search->wanted) != 0))
        return;
    search->newest_ns = launch->start_real_ns;
    spool_files->marker =
        (struct ut_marker){ .ranks = start->header->ranks, .launch_key = launch->key };
    snprintf(spool_files->marker.id, UT_RUN_ID_SIZE, "%016" PRIx64 "-%016" PRIx64,
             launch->start_real_ns, launch->key);
    snprintf(spool_files->directory, sizeof spool_files->directory, "%s", launch->output);
}

bool ut_spool_files_of_unclaimed_run(struct ut_spool_files *spool_files, const char *parent,
                                     const char *wanted)
{
    struct search search = { .spool_files = spool_files,
                             .consider = take_if_newest,
                             .wanted = wanted };

    memset(spool_files, 0, sizeof *spool_files);
    spool_files->is_unclaimed = true;
    if (!realpath(parent, spool_files->parent))
        return false;
    search_in(&search, spool_files->parent);
    search.consider = take_if_ours;
    if (search.newest_ns)
        search_in(&search, spool_files->parent);
    UT_VECTOR_SORT(&spool_files->unjoined, by_rank);
    return spool_files->unjoined.count > 0;
}

void ut_spool_files_free(struct ut_spool_files *spool_files)
{
    for (size_t i = 0; i < spool_files->unjoined.count; i++) {
        free(spool_files->unjoined.items[i].state);
        free(spool_files->unjoined.items[i].journal);
    }
    UT_VECTOR_FREE(&spool_files->unjoined);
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

static const struct ut_unjoined_spool *unjoined_spool_of(const struct ut_spool_files *spool_files,
                                                         uint32_t rank)
{
    return spool_files->unjoined.count == 0
               ? NULL
               : bsearch(&(struct ut_unjoined_spool){ .rank = rank }, spool_files->unjoined.items,
                         spool_files->unjoined.count, sizeof(struct ut_unjoined_spool), by_rank);
}

static void locate_in(const struct ut_spool_files *spool_files, const char *spools, uint32_t rank,
                      struct ut_rank_files *files)
{
    const struct ut_unjoined_spool *unjoined = unjoined_spool_of(spool_files, rank);

    files->lost[0] = '\0';
    resolve(spools, rank, UT_JOURNAL_SUFFIX, files->journal, files->lost);
    resolve(spools, rank, UT_STATE_SUFFIX, files->state, files->lost);
    resolve(spools, rank, UT_CHECKPOINT_SUFFIX, files->checkpoint, files->lost);
    if (unjoined && unjoined->state && !files->state[0] && !files->checkpoint[0])
        ut_path_format(files->state, "%s", unjoined->state);
    if (unjoined && unjoined->journal && !files->journal[0])
        ut_path_format(files->journal, "%s", unjoined->journal);
}

void ut_spool_files_locate(const struct ut_spool_files *spool_files, uint32_t rank,
                           struct ut_rank_files *files)
{
    char spools[PATH_MAX];

    if (spool_files->is_unclaimed ||
        !ut_path_format(spools, "%s/%s", spool_files->directory, UT_SPOOL_NAME))
        spools[0] = '\0';
    locate_in(spool_files, spools, rank, files);
}

/* An unjoined spool that was not read belongs to another program of the same job step. */
static void remove_unjoined(const struct ut_spool_files *spool_files, const char *spools,
                            uint32_t rank)
{
    const struct ut_unjoined_spool *unjoined = unjoined_spool_of(spool_files, rank);
    struct ut_rank_files files;

    if (!unjoined || !unjoined->state)
        return;
    locate_in(spool_files, spools, rank, &files);
    if (strcmp(files.state, unjoined->state) != 0)
        return;
    if (unjoined->journal && strcmp(files.journal, unjoined->journal) == 0)
        unlink(unjoined->journal);
    unlink(unjoined->state);
}

static bool is_named_for_run(const struct ut_spool_files *spool_files, const char *path)
{
    return spool_files->marker.id[0] && strstr(basename(path), spool_files->marker.id);
}

/* The state goes last, since the other files are found through it. */
void ut_spool_files_remove(const struct ut_spool_files *spool_files, struct ut_run_handle *run,
                           uint32_t rank, bool spares_nodes)
{
    static const char *const suffixes[] = { UT_JOURNAL_SUFFIX, UT_CHECKPOINT_SUFFIX,
                                            UT_STATE_SUFFIX };
    char spools[PATH_MAX], path[PATH_MAX], lost[PATH_MAX];

    if (!ut_handle_path(run, spools, "."))
        return;
    remove_unjoined(spool_files, spools, rank);
    for (size_t i = 0; i < UT_COUNT_OF(suffixes); i++) {
        if (resolve(spools, rank, suffixes[i], path, lost) && !spares_nodes &&
            is_named_for_run(spool_files, path))
            unlink(path);
        if (ut_path_format(path, "%s/%" PRIu32 "%s", spools, rank, suffixes[i]))
            unlink(path);
    }
}

/* A state becomes the rank's checkpoint, as it does when its own process or a later job brings it.
 */
void ut_spool_files_fetch(const struct ut_spool_files *spool_files, struct ut_run_handle *run,
                          uint32_t rank, bool spares_nodes)
{
    static const char *const suffixes[][2] = { { UT_JOURNAL_SUFFIX, UT_JOURNAL_SUFFIX },
                                               { UT_STATE_SUFFIX, UT_CHECKPOINT_SUFFIX } };
    char spools[PATH_MAX], path[PATH_MAX], lost[PATH_MAX], name[32];
    bool goes_on = ut_handle_path(run, spools, ".");

    for (size_t i = 0; goes_on && i < UT_COUNT_OF(suffixes); i++) {
        int fd =
            resolve(spools, rank, suffixes[i][0], path, lost) && is_named_for_run(spool_files, path)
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
