#include "runtime/job.h"

#include "base/entries.h"
#include "base/files.h"
#include "base/guest.h"
#include "core/clock.h"
#include "core/process.h"
#include "core/texts.h"
#include "core/warn.h"
#include "profile/file.h"
#include "results/finalize/exit_message.h"
#include "results/finalize/finalize.h"
#include "results/recover/descendants.h"
#include "results/recover/finish.h"
#include "results/unify/offsets.h"
#include "run/ancestors.h"
#include "run/directory.h"
#include "run/earlier.h"
#include "run/launcher.h"
#include "run/lookup.h"
#include "run/rendezvous.h"
#include "runtime/family.h"
#include "runtime/family_gaps.h"
#include "runtime/own_spool.h"
#include "runtime/startup.h"
#include "spool/sweep.h"
#include "spool/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* The rank that is fittest leads; among equals, the lowest. */
enum fitness { SWITCHED_OFF, CANNOT_WRITE, CAN_WRITE };

/* One process would take too long over the results of more, so they are left to the command. */
enum { MOST_RANKS_APART = 256 };

/* What the leader tells the others. */
struct decision {
    char run_id[UT_RUN_ID_SIZE];
    bool leader_could_write;
    char directory[PATH_MAX]; /* empty if nothing can be saved */
    char writer[UT_WRITER_SIZE];
    bool is_new_run; /* at the end: the first directory is gone, and this one replaces it */
};

static struct {
    bool joined, has_claim;
    bool is_apart; /* no rank sends anything, since some lack the library or all lack MPI */
    bool has_met;  /* the other ranks that are apart */
    struct ut_rendezvous rendezvous;
    long lone_rank; /* of a process that cannot meet them, and so is a run of its own; else 0 */
    struct ut_transport transport;
    struct decision decision;
    struct ut_claim claim;
    struct ut_draft followed; /* the leader's, as a rank without the claim sees it */
    struct ut_draft *draft;   /* the one or the other; NULL if nothing can be saved */
} job;

static struct ut_marker make_marker(void)
{
    struct ut_marker marker = { .ranks = job.transport.size, .launch_key = ut_startup.launch_key };

    memcpy(marker.id, ut_startup.unique_name, sizeof ut_startup.unique_name);
    ut_marker_set_batch_ids(&marker, ut_batch_ids());
    return marker;
}

static bool claim_place(const char *wanted, const char *parent, const char *fresh_name)
{
    struct ut_marker marker = make_marker();

    return ut_directory_claim(
        &job.claim,
        &(struct ut_claim_request){ wanted, parent, fresh_name, &marker, .kind = UT_WRITER_JOB });
}

static const char *claimed_directory(void)
{
    return job.claim.draft.run.directory;
}

static bool claim(const char *wanted)
{
    static char place[PATH_MAX];
    char name[NAME_MAX], suffix[32] = "";

    if (job.lone_rank > 0)
        snprintf(suffix, sizeof suffix, "-rank%ld", job.lone_rank);
    ut_directory_name(name, sizeof name - sizeof suffix, program_invocation_short_name,
                      ut_startup.start_real_ns, ut_batch_ids().job);
    memcpy(name + strlen(name), suffix, sizeof suffix);

    /* Not beside the wanted directory if that is the working one, which holds other files. */
    bool is_inside = strcmp(wanted, ut_startup.first_directory) == 0;

    return ut_path_format(place, "%s%s", is_inside && *suffix ? "" : wanted,
                          *wanted && !is_inside ? suffix : "") &&
           claim_place(place, ut_startup.first_directory, name);
}

/* The path as the user would type it in the directory where the job was started. */
static const char *shown(const char *path)
{
    return ut_path_from(ut_startup.first_directory, path);
}

static void announce(void)
{
    const char *path = shown(claimed_directory());

    if (job.lone_rank > 0)
        return;
    if (job.claim.met_live_run)
        ut_warn("another job is writing to %s, so the results go to %s", shown(ut_settings.output),
                path);
    else if (job.claim.earlier[0] && !ut_settings.quiet)
        ut_say("results go to %s (the earlier run there is now %s)", path,
               shown(job.claim.earlier));
    else if (!ut_settings.quiet)
        ut_say("results go to %s", path);
}

static void note_batch_ids(void)
{
    struct ut_batch_ids ids = ut_batch_ids();
    const char *const pairs[][2] = { { "batch job", ids.job },
                                     { "batch job step", ids.step },
                                     { "batch array", ids.array },
                                     { "batch array task", ids.array_task } };

    for (size_t i = 0; i < UT_COUNT_OF(pairs); i++) {
        if (pairs[i][1])
            ut_definition_set_value(
                ut_define_text((struct ut_definition_key){ .kind = UT_KIND_METADATA }, pairs[i][0],
                               NULL),
                pairs[i][1]);
    }
}

static void note_claim_in_decision(void)
{
    ut_path_format(job.decision.directory, "%s", job.has_claim ? claimed_directory() : "");
    memcpy(job.decision.writer, job.claim.draft.writer, sizeof job.decision.writer);
}

static void decide(void)
{
    static char draft[PATH_MAX];

    note_batch_ids();
    if (!job.joined && !ut_process_is_descendant)
        ut_family_tell_outer_job();
    memcpy(job.decision.run_id, ut_startup.unique_name, sizeof job.decision.run_id);
    job.decision.leader_could_write = ut_startup.output_error == 0;
    if (job.has_claim) {
        /* It had taken itself for a serial program before it loaded MPI. */
        struct ut_marker marker = make_marker();

        ut_directory_rewrite_marker(&job.claim, &marker);
    } else if ((job.has_claim = claim(ut_settings.output))) {
        announce();
    } else {
        const char *cause = ut_error_text(errno);

        job.decision.leader_could_write = false;
        job.has_claim = ut_settings.output[0] && claim("");
        if (job.has_claim)
            ut_warn("cannot write to %s (%s), so the results go to %s", ut_startup_wanted_place(),
                    cause, shown(claimed_directory()));
        else
            ut_warn("cannot write to %s (%s), so no results are saved. Set UNITRACE_OUTPUT to a "
                    "directory that can be written",
                    ut_startup_wanted_place(), cause);
    }
    if (job.has_claim && ut_draft_path(&job.claim.draft, draft))
        ut_profile_file_reserve(draft, job.transport.size);
    note_claim_in_decision();
}

/* This rank may have looked for the directory before the leader made it. */
static bool open_followed_run(void)
{
    static char spools[PATH_MAX];

    ut_handle_close(&job.followed.run);
    memcpy(job.followed.writer, job.decision.writer, sizeof job.followed.writer);
    if (ut_path_format(spools, "%s/%s/", job.decision.directory, UT_SPOOL_NAME))
        ut_lookup_refresh(spools);
    return ut_handle_open(&job.followed.run, job.decision.directory, job.decision.run_id, NULL);
}

/* Once its spool is no longer in the old family's directory. */
static void leave_family(void)
{
    if (ut_process_is_descendant)
        ut_family_leave();
}

static void follow_decision(bool leads)
{
    /* In this order, a kill never finds a rank past the last. */
    ut_spool_header->rank = 0;
    atomic_signal_fence(memory_order_seq_cst);
    ut_spool_header->ranks = job.transport.size;
    atomic_signal_fence(memory_order_seq_cst);
    ut_spool_header->rank = job.transport.rank;
    memcpy(ut_spool_header->run_id, job.decision.run_id, sizeof job.decision.run_id);
    job.draft = !job.decision.directory[0] ? NULL : leads ? &job.claim.draft : &job.followed;
    if (!job.draft) {
        ut_spool_remove_files();
        leave_family();
        ut_family_dissolve();
        return;
    }
    if (ut_startup.spool_error)
        ut_warn("cannot write to UNITRACE_SPOOL=%s (%s); it is ignored", ut_settings.spool,
                ut_error_text(ut_startup.spool_error));
    if (ut_startup.output_error && !ut_spool_has_files())
        ut_warn("a spool cannot be made (%s), so there is no trace, and a kill loses the profile",
                ut_error_text(ut_startup.output_error));
    else if (ut_startup.output_error && job.decision.leader_could_write)
        ut_warn("some ranks cannot write to %s (%s)", ut_startup_wanted_place(),
                ut_error_text(ut_startup.output_error));
    if ((!leads && !open_followed_run()) || !ut_spool_join(&job.draft->run))
        ut_note("some ranks could not put their spool in the run's directory (%s)",
                ut_error_text(errno));
    leave_family();
    ut_family_set_run(job.decision.directory, job.decision.run_id, job.transport.rank);
}

/* At the start and at the end, so that drift shows. */
static void measure_clock_offset(void)
{
    if (job.transport.size == 1)
        return;

    struct ut_clock_offset offset =
        ut_offsets_measure(&job.transport, &ut_spool_header->identity, ut_clock_monotonic_ns);
    struct ut_guest guest;

    ut_guest_begin(&guest);
    ut_spool_add(UT_BLOCK_OFFSET, &offset, sizeof offset);
    ut_guest_end(&guest);
}

/* It had taken itself for a serial program before it loaded MPI. */
static void settle_in(bool leads)
{
    if (job.has_claim && !leads) {
        ut_directory_abandon(&job.claim);
        job.has_claim = false;
    }
    job.joined = true;
}

bool ut_job_join(const struct ut_transport *transport, bool has_spool)
{
    enum fitness fitness = ut_settings.mode == UT_MODE_OFF ? SWITCHED_OFF
                           : ut_startup.output_error       ? CANNOT_WRITE
                                                           : CAN_WRITE;

    job.lone_rank = transport ? 0 : ut_launch()->rank;
    job.transport = transport ? *transport : (struct ut_transport){ .size = 1 };

    uint64_t votes[] = { UT_PAIR(fitness, ~job.transport.rank), !has_spool };

    ut_tree_maximum(&job.transport, votes, UT_COUNT_OF(votes));
    if (UT_HIGH(votes[0]) == SWITCHED_OFF)
        return false;
    if (votes[1]) {
        if (job.transport.rank == 0)
            ut_say("warning: nothing is recorded, since a rank is out of memory or called MPI_Init "
                   "in a forked child");
        return false;
    }
    job.transport.root = ~UT_LOW(votes[0]);
    ut_speaks_for_job = ut_tree_is_root(&job.transport) && (transport || ut_speaks_for_job);

    if (ut_tree_is_root(&job.transport))
        decide();
    ut_tree_share(&job.transport, &job.decision, sizeof job.decision);
    follow_decision(ut_tree_is_root(&job.transport));
    if (!transport && ut_launcher_least_size() > 1)
        ut_warn("the %ld%s processes of this launch cannot find each other without MPI_Init, so "
                "each is a run of its own; from the second on, their names end in -rank and a "
                "number",
                ut_launcher_least_size(), ut_launch()->size ? "" : " or more");
    measure_clock_offset();
    settle_in(ut_tree_is_root(&job.transport));
    return true;
}

/* A spawned job stays only as a whole, or its ranks would disagree on whether to talk. */
bool ut_job_stays_with_family(const struct ut_transport *transport)
{
    bool stays = ut_process_is_descendant && (transport->size == 1 || ut_family_is_by_spawn());

    return transport->send ? ut_tree_all(transport, stays) : stays;
}

/* The ranks of one host may run in different directories. */
static const char *rendezvous_place(void)
{
    if (ut_launch_has_one_host(ut_launch()) && access(UT_NODE_MEMORY, W_OK) == 0)
        return UT_NODE_MEMORY;
    return ut_settings.output[0] && ut_make_directories(ut_settings.output)
               ? ut_settings.output
               : ut_startup.first_directory;
}

/* While no process holds the run, another job may take its name. */
static void find_moved_run(void)
{
    static char moved[PATH_MAX];

    if (job.decision.directory[0] &&
        !ut_marker_has_id(job.decision.directory, job.decision.run_id) &&
        ut_earlier_find(job.decision.directory, job.decision.run_id, moved))
        memcpy(job.decision.directory, moved, sizeof moved);
}

/* A rank that cannot meet the others leads a run of its own. */
static void join_apart(uint32_t rank, uint32_t size, bool has_met)
{
    bool leads = !has_met || job.rendezvous.is_first;

    job.transport = (struct ut_transport){ .rank = rank, .size = size };
    job.is_apart = true;
    ut_speaks_for_job = leads;
    if (leads) {
        decide();
    } else {
        ut_lookup_refresh(job.decision.directory);
        find_moved_run();
    }
    if (leads && has_met)
        ut_rendezvous_tell(&job.rendezvous, &job.decision, sizeof job.decision);
    job.has_met = has_met;
    follow_decision(leads);
    settle_in(leads);
}

/* The programs of a launcher's command line belong together. A script may run a further program on
 * some ranks only, so its programs meet by name. */
static bool meet(enum ut_rendezvous_kind kind, uint32_t rank)
{
    bool is_by_name = kind == UT_RENDEZVOUS_AT_EXIT && !ut_is_child_of_launcher();
    struct ut_rendezvous_point point = { kind, rendezvous_place(), ut_launch()->key,
                                         is_by_name ? program_invocation_short_name : "" };

    return ut_rendezvous_arrive(&job.rendezvous, point, rank) &&
           (job.rendezvous.is_first ||
            ut_rendezvous_hear(&job.rendezvous, &job.decision, sizeof job.decision));
}

bool ut_job_join_apart(uint32_t rank, uint32_t size, bool has_spool)
{
    if (!has_spool || ut_settings.mode == UT_MODE_OFF)
        return false;
    ut_spool_note_gap(UT_GAP_PARTIAL_JOB);
    join_apart(rank, size, meet(UT_RENDEZVOUS_IN_MPI_INIT, rank));
    return true;
}

static bool is_finished_by_last_rank(void)
{
    return job.has_met && job.transport.size <= MOST_RANKS_APART;
}

void ut_job_join_at_exit(void)
{
    const struct ut_launch *launch = ut_launch();

    if (launch->size < 2 || launch->size > UT_MAX_RANKS || !launch->key ||
        !meet(UT_RENDEZVOUS_AT_EXIT, (uint32_t)launch->rank)) {
        ut_job_join(NULL, true);
        return;
    }
    join_apart((uint32_t)launch->rank, (uint32_t)launch->size, true);
    if (job.has_claim && !ut_settings.quiet && is_finished_by_last_rank())
        ut_say("the last of the %" PRIu32 " processes writes them; if one lacks the library or is "
               "killed, 'unitrace recover' does",
               job.transport.size);
}

/* The descriptors stay open, since the parent's may be any numbers by now. */
void ut_job_fork_child(void)
{
    job.joined = job.has_claim = job.is_apart = job.has_met = false;
    job.followed.run.is_open = false;
    job.draft = NULL;
}

bool ut_job_has_joined(void)
{
    return job.joined;
}

static bool has_run(void)
{
    return job.joined && job.draft;
}

const char *ut_job_find_directory(char path[PATH_MAX])
{
    if (!has_run() && ut_family_find_run(path))
        return NULL;
    if (!has_run())
        return "the run has no directory, as is so before MPI_Init";
    return ut_handle_follow(&job.draft->run) && ut_handle_path(&job.draft->run, path, "..")
               ? NULL
               : "the run's directory has been removed, or cannot be seen from this rank";
}

/* The name may be the next job's by now, so the new directory only takes a free one like it. */
static void replace_claim(void)
{
    static char gone[PATH_MAX];
    bool is_refused =
        faccessat(AT_FDCWD, job.decision.directory, W_OK, AT_EACCESS) != 0 && errno == EACCES;
    const char *what = is_refused ? "may no longer be written by this process"
                                  : "was removed or finished while the job ran";

    memcpy(gone, job.decision.directory, sizeof gone);
    ut_directory_release(&job.claim);
    job.has_claim = claim_place("", gone, "") || claim("");
    job.decision.is_new_run = true;
    if (job.has_claim)
        ut_warn("%s %s, so the results go to a new directory, %s", shown(gone), what,
                shown(claimed_directory()));
    else
        ut_warn("%s %s, and no other directory can be made (%s), so %s", shown(gone), what,
                ut_error_text(errno),
                is_refused ? "its events stay for 'unitrace recover'" : "no results are saved");
}

/* The run may have been moved, removed, or taken for a dead one. The leader finds out which. */
static void agree_on_final_directory(void)
{
    bool leads = job.draft == &job.claim.draft;

    if (leads && !ut_directory_claim_back(&job.claim))
        replace_claim();
    else if (leads && strcmp(job.decision.directory, claimed_directory()) != 0 &&
             !ut_settings.quiet)
        ut_say("%s was moved while the job ran, so the results go to %s",
               shown(job.decision.directory), shown(claimed_directory()));
    if (leads)
        note_claim_in_decision();
    ut_tree_share(&job.transport, &job.decision, sizeof job.decision);
    if (job.decision.is_new_run)
        ut_spool_change_run(&job.draft->run);
    if (!leads && (job.decision.is_new_run || ut_handle_descriptor(&job.followed.run) < 0))
        open_followed_run();
    if (!job.decision.directory[0])
        job.draft = NULL;
}

/* The node may be wiped before anyone comes for the spool. */
static void move_spool_into_run(void)
{
    if (ut_family && ut_family->started > 0)
        ut_sweep_node_memory();
    if (has_run() && !ut_spool_move_into_run() && ut_spool_is_outside_run() && ut_speaks_for_job)
        ut_say("warning: the spool could not be moved into the run's directory (%s), so 'unitrace "
               "recover' must run on the job's nodes",
               ut_error_text(errno));
}

static void open_descendants(struct ut_descendants *descendants)
{
    static char directory[PATH_MAX];

    *descendants = (struct ut_descendants){ 0 };
    if (!job.draft)
        return;
    ut_family_set_run(job.decision.directory, job.decision.run_id, job.transport.rank);
    if (!ut_family_find_directory(directory))
        return;
    ut_results_begin_reading(&ut_family->results);
    ut_descendants_open(descendants, directory, ut_spool_header, true, NULL);
}

static void remove_descendants(const struct ut_descendants *descendants, uint64_t taken_ticks)
{
    ut_family_note_results(taken_ticks);
    ut_descendants_remove(descendants);
    if (descendants->directory)
        ut_family_tidy();
}

static void finish_together(void)
{
    static char draft[PATH_MAX];

    measure_clock_offset();
    if (job.draft)
        agree_on_final_directory();
    if (job.draft)
        ut_draft_path(job.draft, draft);

    struct ut_descendants descendants;
    uint64_t taken_ticks = ut_clock_now();

    open_descendants(&descendants);

    struct ut_spool_reader spool;
    const char *problem = ut_own_spool_read(&spool);
    struct ut_finalize_request request = {
        .transport = &job.transport,
        .spools =
            problem ? (struct ut_process_spools){ 0 } : ut_descendants_list(&descendants, &spool),
        .directory = job.draft ? draft : NULL,
        .draft = job.draft,
        .shown_directory = job.draft ? shown(job.decision.directory) : NULL,
        .quiet = ut_settings.quiet || job.lone_rank > 0,
        .prints_warnings = job.lone_rank == 0,
        .defers_archive = ut_settings.finalize == UT_FINALIZE_LATER,
    };

    bool is_complete = ut_finalize(&request);

    ut_spool_make_private();
    if (is_complete || !job.draft)
        ut_spool_remove_files();
    else
        move_spool_into_run();
    if (is_complete)
        remove_descendants(&descendants, taken_ticks);
    ut_descendants_close(&descendants);
    ut_spool_reader_close(&spool);
    ut_tree_barrier(&job.transport);
}

static void finish_apart(void)
{
    if (job.draft && ut_handle_follow(&job.draft->run))
        memcpy(job.decision.directory, job.draft->run.directory, sizeof job.decision.directory);
    ut_spool_make_private();
    move_spool_into_run();
    if (job.has_claim && !ut_settings.quiet && !is_finished_by_last_rank())
        ut_exit_message_recover(shown(claimed_directory()));
}

/* The first rank has let go of the run by the time that the last one comes. */
void ut_job_finish_if_last(void)
{
    bool is_last =
        is_finished_by_last_rank() && ut_rendezvous_leave(&job.rendezvous, job.transport.size);

    job.has_met = false;
    if (!is_last || !job.decision.directory[0])
        return;
    ut_finish_own_run(job.decision.directory,
                      (struct ut_finish_options){ shown(job.decision.directory), ut_settings.quiet,
                                                  ut_settings.finalize == UT_FINALIZE_LATER });
}

void ut_job_finish(void)
{
    ut_family_gaps_note();
    if (job.is_apart)
        finish_apart();
    else
        finish_together();
    if (job.has_claim)
        ut_directory_release(&job.claim);
    ut_handle_close(&job.followed.run);
    job.has_claim = false;
    job.draft = NULL;
}

void ut_job_discard(void)
{
    ut_spool_remove_files();
    if (job.has_claim)
        ut_directory_abandon(&job.claim);
    job.has_claim = false;
}

/* The other ranks may never know of it, so whichever comes first to make a file speaks. */
void ut_job_end_early(const char *how, bool may_allocate)
{
    static char token[PATH_MAX];

    if (!has_run())
        return;
    ut_handle_follow(&job.draft->run);
    ut_speaks_for_job = !ut_handle_path(&job.draft->run, token, UT_ENDED_EARLY_NAME) ||
                        ut_make_empty_file(token) || errno != EEXIST;
    if (ut_speaks_for_job)
        ut_say("warning: the program ended %s, so no results were written; 'unitrace recover' "
               "makes them from %s",
               how, shown(job.draft->run.directory));
    if (may_allocate)
        move_spool_into_run();
}
