/* Two threads fill a grid, in the style of HPC++. The report shows their functions, and among the
 * counters the writes to the grid.
 *
 *     c++ -DHPCXX_PROFILING hpcxx.cpp -pthread $(pkg-config --cflags --libs unitrace-hpcxx) */
#include <HPCxx_Profile.h>
#include <pthread.h>
#include <stdio.h>

enum { ROWS = 2, COLUMNS = 50, CELLS = ROWS * COLUMNS };

static double grid[ROWS][COLUMNS];

static void store(double *cell, double value)
{
    HPCxx_FuncProfiler profiler("store");

    hpcxx_ProfileIncrementCounter(grid, HPCXX_PROFILE_Write_HPCxx_GlobalPtr);
    *cell = value;
}

static void *fill(void *row)
{
    HPCxx_ThProfiler profiler("fill");

    for (int column = 0; column < COLUMNS; column++)
        store(static_cast<double *>(row) + column, column);
    return NULL;
}

int main()
{
    pthread_t threads[ROWS];

    hpcxx_ProfileInit(0);
    hpcxx_ProfileInitNrOfSysEvents();
    hpcxx_ProfileCollNames("Grid", "double", "grid", grid);
    hpcxx_ProfileCollAttr(grid, CELLS, 2, sizeof grid);
    for (int row = 0; row < ROWS; row++)
        pthread_create(&threads[row], NULL, fill, grid[row]);
    for (int row = 0; row < ROWS; row++)
        pthread_join(threads[row], NULL);
    printf("last cell %g\n", grid[ROWS - 1][COLUMNS - 1]);
    hpcxx_ProfileExit();
    return 0;
}
