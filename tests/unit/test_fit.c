/* The fit of clocks to messages, on made-up jobs whose true times are known. */
#include "results/unify/fit.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { SEEDS = 40, MOST_HOSTS = 4, ROUNDS = 30, ERROR_NS = 700000, FLIGHT_NS = 5000 };

static const int64_t JOB_NS = 5000000000;

/* A host's clock is ahead by `lead_ns` at the job's start and end, and linearly in between. */
struct job {
    uint32_t hosts;
    int64_t lead_ns[MOST_HOSTS][2];
    struct ut_message_ends ends;
};

static void put_end(struct job *job, uint32_t host, int64_t true_ns)
{
    const int64_t *lead = job->lead_ns[host];
    struct ut_message_end end = {
        job->ends.count, (uint64_t)(true_ns + lead[0] + (lead[1] - lead[0]) * true_ns / JOB_NS),
        host
    };

    UT_PUSH(&job->ends, end);
}

static void exchange(struct job *job, int64_t ns, int64_t flight_ns)
{
    for (uint32_t from = 0; from < job->hosts; from++) {
        for (uint32_t step = 1; step < job->hosts; step++) {
            put_end(job, from, ns);
            put_end(job, (from + step) % job->hosts, ns + flight_ns);
        }
    }
}

/* Messages are quick in one part in `parts` of the job, and slow where they come outside it. */
static struct job make_job(unsigned seed, int64_t parts)
{
    struct job job = { .hosts = 2 + seed % (MOST_HOSTS - 1) };
    int64_t quick_ns = JOB_NS / parts - 2 * (int64_t)ERROR_NS;
    int64_t first_ns = JOB_NS / parts * (rand_r(&seed) % parts);

    for (uint32_t host = 0; host < job.hosts; host++) {
        job.lead_ns[host][0] = rand_r(&seed) % (2 * ERROR_NS);
        job.lead_ns[host][1] = rand_r(&seed) % (2 * ERROR_NS);
    }
    for (int round = 0; round < ROUNDS; round++) {
        exchange(&job, first_ns + quick_ns * round / ROUNDS, FLIGHT_NS + rand_r(&seed) % FLIGHT_NS);
        exchange(&job, JOB_NS * round / ROUNDS, 4 * (int64_t)ERROR_NS);
    }
    return job;
}

/* Gives the messages that are out of order on the time lines which the hosts end up with. */
static uint64_t fit(struct job *job, uint64_t *error_ns)
{
    const struct ut_message_end *ends = job->ends.items;
    size_t count = job->ends.count;
    struct ut_timeline timelines[MOST_HOSTS];
    struct ut_causality found = { 0 };
    uint64_t reversed = 0;

    for (uint32_t host = 0; host < job->hosts; host++) {
        timelines[host] = (struct ut_timeline){ .end_ticks = (uint64_t)JOB_NS,
                                                .ns_per_tick = UINT64_C(1) << UT_TIMELINE_SHIFT,
                                                .job_length_ns = (uint64_t)JOB_NS,
                                                .clock_error_ns = ERROR_NS };
        assert_true(ut_fit_clocks(&(struct ut_transport){ .size = 1 }, &job->ends, job->hosts, host,
                                  &timelines[host], &found));
        assert_in_range(ut_timeline_ns(&timelines[host], 0), 0, JOB_NS);
        assert_in_range(ut_timeline_ns(&timelines[host], (uint64_t)JOB_NS), JOB_NS,
                        timelines[host].job_length_ns);
        /* The leading host's durations stay as they were measured. */
        if (host == 0)
            assert_int_equal(ut_timeline_duration(&timelines[host], JOB_NS), JOB_NS);
        *error_ns = timelines[host].clock_error_ns;
    }
    for (size_t i = 0; i < count; i += 2) {
        reversed += ut_timeline_ns(&timelines[ends[i + 1].clock], ends[i + 1].ns) <
                    ut_timeline_ns(&timelines[ends[i].clock], ends[i].ns);
    }
    assert_int_equal(found.checked, count / 2);
    assert_int_equal(found.reversed, reversed);
    UT_VECTOR_FREE(&job->ends);
    return reversed;
}

static void linear_errors_are_put_right_wherever_the_quick_messages_lie(void **state)
{
    static const int64_t parts[] = { 1, 4, 10, 30, 100 };

    (void)state;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        for (size_t i = 0; i < UT_COUNT_OF(parts); i++) {
            struct job job = make_job(seed, parts[i]);
            uint64_t error_ns = 0;

            assert_int_equal(fit(&job, &error_ns), 0);
            assert_in_range(error_ns, ERROR_NS, 5 * ERROR_NS);
        }
    }
}

/* The two exchanges fit a line, but it is a hundred errors off at the job's end. */
static void a_jump_is_not_taken_for_a_steep_drift(void **state)
{
    struct job job = { .hosts = 2 };
    uint64_t error_ns = 0;

    (void)state;
    exchange(&job, 0, FLIGHT_NS);
    job.lead_ns[1][0] = job.lead_ns[1][1] = 3 * (int64_t)ERROR_NS;
    exchange(&job, JOB_NS * 3 / 100, FLIGHT_NS);
    assert_int_equal(fit(&job, &error_ns), 1);
    assert_int_equal(error_ns, ERROR_NS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(linear_errors_are_put_right_wherever_the_quick_messages_lie),
        cmocka_unit_test(a_jump_is_not_taken_for_a_steep_drift),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
