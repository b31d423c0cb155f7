#include "table.h"

#include <float.h>
#include <stddef.h>
#include <stdio.h>

#define REGION "csc_perfmon_end"
#define FIGURE(name) offsetof(struct ut_perfmon_figures, name)

static const struct {
    const char *label;
    size_t figure;
    bool shows_sum;
} rows[] = {
    { "Real time (s)", FIGURE(real_s), true },
    { "Process time (s)", FIGURE(process_s), true },
    { "Flops (GFlop/s)", FIGURE(gflops), true },
    { "Flp-opers (10^9)", FIGURE(giga_operations), true },
    { "L1 hit ratio (%)", FIGURE(l1_hit_percent), false },
    { "Peak mem size (MB)", FIGURE(peak_virtual_mb), false },
    { "Peak resident (MB)", FIGURE(peak_resident_mb), false },
};

enum { ROWS = sizeof rows / sizeof *rows, REAL_TIME_ROW = 0 };

/* The layout of MPI_DOUBLE_INT. */
struct extreme {
    double value;
    int rank;
};

/* The summary is reduced, not gathered, so that rank 0 needs no allocation that could fail. */
struct summary {
    struct sums {
        double values[ROWS], ranks[ROWS], ranks_that_want_it;
    } sums;
    struct extreme least[ROWS], most[ROWS];
};

static struct summary summary_of_rank(const struct ut_perfmon_figures *figures, int rank)
{
    struct summary own = { 0 };

    for (int row = 0; row < ROWS; row++) {
        const struct ut_perfmon_figure *figure =
            (const void *)((const char *)figures + rows[row].figure);

        own.sums.values[row] = figure->is_known ? figure->value : 0;
        own.sums.ranks[row] = figure->is_known;
        own.least[row] = (struct extreme){ figure->is_known ? figure->value : DBL_MAX, rank };
        own.most[row] = (struct extreme){ figure->is_known ? figure->value : -DBL_MAX, rank };
    }
    return own;
}

static struct ut_perfmon_text text_of(bool is_known, double value, int decimals)
{
    return ut_perfmon_text((struct ut_perfmon_figure){ is_known, value }, decimals);
}

static void print_row(const struct summary *all, int row)
{
    bool any = all->sums.ranks[row] > 0;
    volatile double divisor = any ? all->sums.ranks[row] : 1; /* no division by 0, even unused */
    const struct ut_perfmon_text cells[] = {
        text_of(any, all->sums.values[row], 3), text_of(any, all->sums.values[row] / divisor, 3),
        text_of(any, all->least[row].rank, 0),  text_of(any, all->least[row].value, 3),
        text_of(any, all->most[row].rank, 0),   text_of(any, all->most[row].value, 3),
    };

    printf("#%19s %14s %10s %4s %10s %4s %10s\n", rows[row].label,
           rows[row].shows_sum ? cells[0].characters : "", cells[1].characters, cells[2].characters,
           cells[3].characters, cells[4].characters, cells[5].characters);
}

static void print(const struct summary *all, int ranks)
{
    bool is_partial = false;

    printf("####### CSC PERFMON REPORT  \n"
           "# MPI tasks   %d\n"
           "#                        aggregated    average    min(rank/val)   max(rank/val) \n",
           ranks);
    for (int row = 0; row < ROWS; row++) {
        print_row(all, row);
        is_partial |= all->sums.ranks[row] > 0 && all->sums.ranks[row] < ranks;
    }
    printf("#######           \n");
    fflush(stdout);
    if (is_partial)
        unitrace_warn("some ranks did not measure all that perfmon's table shows; each row covers "
                      "only the ranks that did");
}

void ut_perfmon_print_table(const struct ut_perfmon_figures *own, int rank, int ranks,
                            bool is_wanted)
{
    struct summary mine = summary_of_rank(own, rank), all = { 0 };

    mine.sums.ranks_that_want_it = is_wanted;

    /* The wait for other ranks, and any locks that MPI takes meanwhile, are not the program's. */
    unitrace_begin(REGION);

    /* All three are made even if one fails, or the other ranks would wait. */
    bool is_reduced = unitrace_mpi_reduce(&mine.sums, &all.sums, 2 * ROWS + 1, UNITRACE_REDUCE_SUM);

    is_reduced &= unitrace_mpi_reduce(mine.least, all.least, ROWS, UNITRACE_REDUCE_MINLOC);
    is_reduced &= unitrace_mpi_reduce(mine.most, all.most, ROWS, UNITRACE_REDUCE_MAXLOC);
    unitrace_end(REGION);
    if (!is_reduced)
        unitrace_warn("perfmon's table is left out, since MPI_Reduce failed");
    else if (rank == 0 && all.sums.ranks_that_want_it > 0 && all.sums.ranks[REAL_TIME_ROW] > 0)
        print(&all, ranks);
    else if (rank == 0 && is_wanted)
        unitrace_warn("csc_perfmon_end prints no table, since csc_perfmon_begin has not run");
}
