/* Which of the given runs form a study, and what their sizes are. */
#include "tool/scaling/study.h"

/* Shares of a run's time in its own code. */
#define MOSTLY 0.5
#define HARDLY 0.1

enum { FEW_SAMPLES = 50 };

static const char *why_left_out(const struct ut_study *study, size_t kept,
                                const struct ut_measurement *run, bool has_success)
{
    if (run->why_incomplete)
        return run->why_incomplete;
    if (run->exit_status != 0 && has_success)
        return "its program failed, unlike in other runs";
    for (size_t i = 0; i < kept; i++) {
        if (study->runs.items[i].identity == run->identity &&
            study->runs.items[i].size == run->size)
            return "it is the same run as one before it";
    }
    return NULL;
}

static void leave_out_runs(struct ut_study *study)
{
    bool has_success = false;
    size_t kept = 0;

    UT_FOR_EACH(run, study->runs)
        has_success |= !run->why_incomplete && run->exit_status == 0;
    UT_FOR_EACH(run, study->runs) {
        const char *why = why_left_out(study, kept, run, has_success);

        if (why) {
            UT_ADD(&study->notes,
                   ut_field_printf(NULL, "%s is left out, since %s.", run->name, why));
            ut_measurement_free(run);
        } else {
            study->runs.items[kept++] = *run;
        }
    }
    study->runs.count = kept;
}

static bool are_all_of_one_size(const struct ut_study *study)
{
    UT_FOR_EACH(run, study->runs) {
        if (run->size != study->runs.items[0].size)
            return false;
    }
    return true;
}

/* Threads other than OpenMP's count only if nothing else differs, since many are mere helpers. */
static void set_sizes(struct ut_study *study)
{
    const struct ut_measurement *first = study->runs.items;
    bool has_equal_teams = true, has_equal_ranks = true, are_sizes_ranks = true,
         are_sizes_threads = true;

    UT_FOR_EACH(run, study->runs) {
        has_equal_teams &= run->team_threads == first->team_threads;
        has_equal_ranks &= run->ranks == first->ranks;
    }
    UT_FOR_EACH(run, study->runs) {
        if (has_equal_teams && has_equal_ranks && run->all_threads != run->team_threads) {
            run->team_threads = run->size ? UT_MAX(run->size / run->ranks, 1) : run->all_threads;
            run->factors[UT_THREAD_EFFICIENCY] = fmin(run->busy_threads / run->team_threads, 1);
        }
        if (run->size == 0)
            run->size = has_equal_teams && !has_equal_ranks
                            ? run->ranks
                            : (uint32_t)UT_MIN((uint64_t)run->ranks * run->team_threads, INT32_MAX);
        are_sizes_ranks &= run->size == run->ranks;
        are_sizes_threads &= run->size == (uint64_t)run->ranks * run->team_threads;
    }
    study->unit = are_sizes_ranks ? "rank" : are_sizes_threads ? "thread" : "unit";
}

/* Shares of a run's time in its own code. */
struct overlap {
    double named;  /* in regions and functions; 0 if the samples are too few to tell */
    double common; /* in those that the other run has too */
};

static struct overlap overlap_of(const struct ut_study *study, const struct ut_measurement *run,
                                 const struct ut_measurement *other)
{
    const struct ut_part_name *names = study->names.all.items;
    struct ut_map known = { 0 };
    double all = 0, named = 0, common = 0;

    for (size_t i = 0; i < other->parts.count; i++) {
        if (other->parts.items[i].own > 0)
            ut_map_slot(&known, ut_key_of_name(names[i].name));
    }
    for (size_t i = 0; i < run->parts.count; i++) {
        double seconds = names[i].kind <= UT_PART_FUNCTION ? run->parts.items[i].own : 0;

        all += seconds;
        if (names[i].kind != UT_PART_UNNAMED) {
            named += seconds;
            common += ut_map_find(&known, ut_key_of_name(names[i].name)) ? seconds : 0;
        }
    }
    ut_map_free(&known);
    if (run->is_sampled && all * run->recorded_ranks < FEW_SAMPLES * UT_SAMPLE_SECONDS)
        named = 0;
    return all > 0 ? (struct overlap){ named / all, common / all } : (struct overlap){ 0 };
}

/* Some programs are built anew for each size, and an interpreter has one name for all programs. So
 * the names of the regions and functions decide, if there are any. */
static bool are_of_one_program(struct ut_study *study)
{
    const struct ut_measurement *renamed = NULL;

    for (size_t i = 1; i < study->runs.count; i++) {
        const struct ut_measurement *run = &study->runs.items[i], *before = run - 1;
        struct overlap one = overlap_of(study, run, before), other = overlap_of(study, before, run);
        bool has_same_name = strcmp(run->program, before->program) == 0;
        bool is_comparable =
            run->is_sampled == before->is_sampled && fmin(one.named, other.named) >= MOSTLY;

        if (has_same_name ? is_comparable && fmax(one.common, other.common) < HARDLY
                          : fmin(one.common, other.common) < MOSTLY) {
            ut_say("%s and %s are runs of different programs: '%s' and '%s' do not spend their "
                   "time in the same regions or functions",
                   before->name, run->name, before->program, run->program);
            return false;
        }
        renamed = has_same_name || renamed ? renamed : run;
    }
    if (renamed)
        UT_ADD(&study->notes,
               ut_field_printf(NULL,
                               "The runs are of programs with different names, such as '%s' and "
                               "'%s'. They count as one, since their time is in the same places.",
                               renamed[-1].program, renamed->program));
    return true;
}

static int by_size(const void *one, const void *other)
{
    const struct ut_measurement *a = one, *b = other;

    return a->size != b->size ? UT_COMPARE(a->size, b->size) : strcmp(a->name, b->name);
}

static void say_too_few(const struct ut_study *study)
{
    struct ut_bytes text = { 0 };

    ut_bytes_printf(&text, "scaling needs complete runs of two sizes or more, but ");
    if (study->runs.count == 0)
        ut_bytes_printf(&text, "there is none.");
    else
        ut_bytes_printf(&text, "has only size %" PRIu32 ".", study->runs.items[0].size);
    for (size_t i = 0; i < study->notes.count; i++)
        ut_bytes_printf(&text, " %s", study->notes.items[i].text);
    if (study->notes.count == 0)
        ut_bytes_printf(&text, " 'unitrace diff' compares runs of one size, and --sizes sets the "
                               "sizes.");
    ut_say("%s", ut_bytes_text(&text));
    ut_bytes_free(&text);
}

bool ut_study_choose_runs(struct ut_study *study)
{
    leave_out_runs(study);
    set_sizes(study);
    UT_VECTOR_SORT(&study->runs, by_size);
    if (!are_of_one_program(study))
        return false;
    if (study->runs.count > 0 && !are_all_of_one_size(study))
        return true;
    say_too_few(study);
    return false;
}
