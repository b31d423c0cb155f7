/* The parts of a program, which are the same in all its runs although their call paths differ. */
#ifndef UT_SCALING_PARTS_H
#define UT_SCALING_PARTS_H

#include "tool/report/report.h"

/* The kinds up to UT_PART_FUNCTION are the program's own code. */
enum ut_part_kind {
    UT_PART_UNNAMED, /* outside all regions and known functions */
    UT_PART_REGION,
    UT_PART_FUNCTION, /* found by samples */
    UT_PART_MPI,
    UT_PART_THREAD_CALL,
    UT_PART_IO,
    UT_PART_EARLY_END, /* ranks are done before the last, for no known cause */
    UT_PART_NO_CORE,
    UT_PART_STARTUP, /* MPI_Init and MPI_Finalize, which are not in a run's time */
    UT_PART_OTHERS,  /* all that are too small to be shown alone */
    UT_PART_KINDS
};

enum { UT_MOST_CALLERS = 3 };

struct ut_part_name {
    enum ut_part_kind kind;
    const char *name;
    const char
        *callers[UT_MOST_CALLERS]; /* the nearest first, then NULL; only a function has several */
    uint32_t region; /* the innermost part around it that is a region, or else the unnamed one */
    bool is_marked;  /* it is a region of the program's, and not a construct of OpenMP */
};

struct ut_part_names {
    struct UT_VECTOR(struct ut_part_name) all;
    struct ut_map numbers;
};

/* The number of the only part of a kind that has no call path of its own. */
uint32_t ut_part_of_kind(struct ut_part_names *names, enum ut_part_kind kind);

/* By path: the number of the part that its own time belongs to. The caller frees it. */
uint32_t *ut_parts_of_paths(struct ut_part_names *names, const struct ut_report *report);
void ut_part_names_free(struct ut_part_names *names);

#endif
