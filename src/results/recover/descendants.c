#include "results/recover/descendants.h"

#include "base/entries.h"
#include "base/files.h"
#include "base/text.h"
#include "results/recover/journal_copy.h"
#include "results/recover/liveness.h"
#include "results/recover/spool_end.h"
#include "spool/check.h"
#include "spool/file.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct listing {
    struct ut_descendants *descendants;
    const struct ut_spool_header *rank;
    bool reads_journals;
};

static bool path_of(char path[PATH_MAX], const char *directory, const char *name,
                    const char *suffix)
{
    return ut_path_format(path, "%s/%s%s", directory, name, suffix);
}

/* On a network file system the state lies in the node's memory, where anyone can write, until its
 * process or a later job copies it to the journal's side. */
static bool find_state(char state[PATH_MAX], const char *directory, const char *name,
                       const char *journal)
{
    struct stat one, other;

    if (path_of(state, directory, name, UT_STATE_SUFFIX) && access(state, F_OK) == 0)
        return true;
    if (path_of(state, UT_NODE_MEMORY, name, UT_STATE_SUFFIX) && lstat(state, &one) == 0)
        return lstat(journal, &other) == 0 && one.st_uid == other.st_uid;
    return path_of(state, directory, name, UT_STATE_SUFFIX) && access(state, F_OK) == 0;
}

/* The question comes before the reading, so that nothing is missed of a process that has ended. */
static bool still_records(const char *state)
{
    struct ut_spool_reader start;
    bool records = !ut_spool_read_start(&start, state) && start.header->end_ticks == 0 &&
                   ut_process_lives(&start.header->identity, state);

    ut_spool_reader_close(&start);
    return records;
}

static void give_an_end(struct ut_descendant *descendant, bool reads_journal)
{
    struct ut_spool_reader *spool = &descendant->spool;
    struct ut_spool_header *header = ut_copied_header(spool);
    const char *problem;
    uint64_t last = ut_spool_find_end(spool, reads_journal, &problem);

    /* The newest events of a running process may name what it has defined since the copy. */
    if (descendant->is_running && problem)
        header->gaps &= ~(uint32_t)UT_GAP_TRACE_CUT;
    if (header->end_ticks != 0 && !descendant->is_running)
        return;
    header->end_ticks = descendant->is_running ? UT_MAX(ut_ticks_now(header), last) : last;
    header->gaps |= UT_GAP_UNFINISHED;
}

/* False, but not unread, if the process has only just started, or was killed then. */
static bool read_spool(struct ut_descendant *descendant, const struct listing *listing,
                       const char *state, const char *journal)
{
    struct ut_spool_reader *spool = &descendant->spool;
    char magic[sizeof UT_SPOOL_MAGIC];

    descendant->is_running = still_records(state);

    const char *problem = ut_spool_read_files(spool, state, journal);

    if (problem && access(state, R_OK) == 0 &&
        (ut_read_start(state, magic, sizeof magic) == 0 || !*magic))
        return false;
    if (!problem && !(spool->ancestors && spool->launch && ut_spool_has_begun(spool)))
        return false;
    if (problem || ut_spool_check(spool)) {
        listing->descendants->unread++;
        return false;
    }

    struct ut_spool_header *header = ut_copied_header(spool);

    header->rank = listing->rank->rank;
    header->ranks = listing->rank->ranks;
    memcpy(header->run_id, listing->rank->run_id, sizeof header->run_id);
    descendant->start_real_ns = spool->launch->start_real_ns;
    if (descendant->is_running)
        ut_spool_recheck_windows(spool, state);
    if (descendant->is_running && listing->descendants->journal_copies)
        ut_journal_copy_if_reused(spool, listing->descendants->journal_copies);
    give_an_end(descendant, listing->reads_journals);
    return true;
}

static bool visit_entry(const char *entry, void *context)
{
    const struct listing *listing = context;
    struct ut_descendants *descendants = listing->descendants;
    const char *suffix = strrchr(entry, '.');
    char state[PATH_MAX], journal[PATH_MAX];

    descendants->has_passed_limit |= strcmp(entry, UT_LIMIT_NAME) == 0;
    if (!ut_starts_with(entry, UT_EARLY_SPOOL_PREFIX) || strcmp(suffix, UT_JOURNAL_SUFFIX) != 0)
        return true;

    struct ut_descendant descendant = { .name = strndup(entry, (size_t)(suffix - entry)) };
    bool is_found = descendant.name && path_of(journal, descendants->directory, entry, "") &&
                    find_state(state, descendants->directory, descendant.name, journal);

    /* On a local file system, a state is missing only if its process was killed as it started. */
    descendants->unread += !is_found && !ut_spool_is_local(descendants->directory);
    if (is_found && read_spool(&descendant, listing, state, journal)) {
        if (UT_PUSH(&descendants->all, descendant))
            return true;
        descendants->unread++;
    }
    ut_spool_reader_close(&descendant.spool);
    free(descendant.name);
    return true;
}

static int by_start(const void *one, const void *other)
{
    const struct ut_descendant *a = one, *b = other;
    int order = UT_COMPARE(a->start_real_ns, b->start_real_ns);

    return order ? order : strcmp(a->name, b->name);
}

void ut_descendants_open(struct ut_descendants *descendants, const char *directory,
                         const struct ut_spool_header *rank, bool reads_journals,
                         const char *journal_copies)
{
    *descendants = (struct ut_descendants){ journal_copies, .directory = strdup(directory) };
    if (descendants->directory)
        ut_list_directory(directory, visit_entry,
                          &(struct listing){ descendants, rank, reads_journals });
    UT_VECTOR_SORT(&descendants->all, by_start);
    if (descendants->has_passed_limit)
        UT_BYTES_ADD_TEXT(&descendants->warnings,
                          "only the first %d child processes of a rank are recorded, and more "
                          "were started",
                          UT_MAX_DESCENDANTS);
}

/* `numbers` has the newest process with each id among those that have started so far. */
static uint32_t find_parent(const struct ut_spool_ancestors *ancestors,
                            const struct ut_map *numbers)
{
    for (size_t i = 0; i < UT_MOST_ANCESTORS && ancestors->pids[i]; i++) {
        const struct ut_map_slot *slot = ut_map_find(numbers, ancestors->pids[i]);

        if (slot)
            return (uint32_t)slot->number;
    }
    return 0;
}

struct ut_process_spools ut_descendants_list(struct ut_descendants *descendants,
                                             struct ut_spool_reader *own)
{
    struct ut_map numbers = { 0 };
    uint32_t number = 0;

    if (own) {
        ut_spool_add_warnings(own, &descendants->warnings);
        UT_PUSH(&descendants->list,
                (struct ut_process_spool){ .spool = own, .end_ticks = own->header->end_ticks });
    }
    UT_FOR_EACH(descendant, descendants->all) {
        const struct ut_spool_reader *spool = &descendant->spool;
        struct ut_process_spool process = { spool, spool->header->end_ticks, ++number,
                                            find_parent(spool->ancestors, &numbers),
                                            descendant->is_running };
        struct ut_map_slot *slot = ut_map_obtain(&numbers, UT_MAX(spool->header->identity.pid, 1));

        if (slot)
            slot->number = number;
        UT_PUSH(&descendants->list, process);
    }
    ut_map_free(&numbers);
    return (struct ut_process_spools){ descendants->list.items,
                                       descendants->list.failed ? 0 : descendants->list.count };
}

static void remove_file(const char *directory, const char *name, const char *suffix)
{
    char path[PATH_MAX];

    if (path_of(path, directory, name, suffix))
        unlink(path);
}

void ut_descendants_remove(const struct ut_descendants *descendants)
{
    const char *directory = descendants->directory;
    char journal[PATH_MAX];

    if (!directory)
        return;
    UT_FOR_EACH(descendant, descendants->all) {
        if (descendant->is_running) {
            if (path_of(journal, directory, descendant->name, UT_JOURNAL_SUFFIX))
                (void)!truncate(journal, 0);
            continue;
        }
        remove_file(directory, descendant->name, UT_JOURNAL_SUFFIX);
        remove_file(directory, descendant->name, UT_STATE_SUFFIX);
        remove_file(UT_NODE_MEMORY, descendant->name, UT_STATE_SUFFIX);
    }
    if (descendants->has_passed_limit)
        remove_file(directory, UT_LIMIT_NAME, "");
    rmdir(directory);
}

void ut_descendants_close(struct ut_descendants *descendants)
{
    UT_FOR_EACH(descendant, descendants->all) {
        if (descendants->journal_copies)
            ut_journal_copy_remove(&descendant->spool, descendants->journal_copies);
        ut_spool_reader_close(&descendant->spool);
        free(descendant->name);
    }
    UT_VECTOR_FREE(&descendants->all);
    UT_VECTOR_FREE(&descendants->list);
    ut_bytes_free(&descendants->warnings);
    free(descendants->directory);
}
