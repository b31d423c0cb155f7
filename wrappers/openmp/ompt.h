/* The part of OpenMP 5's interface for tools that we use. GCC has no header for it. */
#ifndef UT_OPENMP_OMPT_H
#define UT_OPENMP_OMPT_H

#include <stdint.h>

typedef union {
    uint64_t value;
    void *pointer;
} ompt_data;

typedef void ompt_function(void);
typedef ompt_function *ompt_look_up(const char *name);
typedef int ompt_set_callback(int event, ompt_function *callback);

struct ompt_tool {
    int (*initialize)(ompt_look_up *look_up, int device, ompt_data *data);
    void (*finalize)(ompt_data *data);
    ompt_data data;
};

struct ompt_tool *ompt_start_tool(unsigned version, const char *runtime);

enum ompt_event {
    OMPT_PARALLEL_BEGIN = 3,
    OMPT_PARALLEL_END = 4,
    OMPT_TASK_CREATE = 5,
    OMPT_TASK_SCHEDULE = 6,
    OMPT_IMPLICIT_TASK = 7,
    OMPT_SYNC_REGION_WAIT = 16,
    OMPT_MUTEX_RELEASED = 17,
    OMPT_WORK = 20,
    OMPT_MUTEX_ACQUIRE = 26,
    OMPT_MUTEX_ACQUIRED = 27,
    OMPT_NEST_LOCK = 28,
};

enum { OMPT_SCOPE_BEGIN = 1 };
enum {
    OMPT_TASK_INITIAL = 0x1,
    OMPT_TASK_EXPLICIT = 0x4,
    OMPT_TASK_UNTIED = 0x10000000,
    OMPT_PARALLEL_LEAGUE = 0x40000000
};

enum ompt_task_status {
    OMPT_TASK_COMPLETE = 1,
    OMPT_TASK_YIELD = 2,
    OMPT_TASK_CANCEL = 3,
    OMPT_TASK_DETACH = 4,
    OMPT_TASK_SWITCH = 7,
};

enum ompt_sync_region {
    OMPT_BARRIER = 1,
    OMPT_BARRIER_EXPLICIT = 3,
    OMPT_TASKWAIT = 5,
    OMPT_TASKGROUP = 6,
    OMPT_REDUCTION = 7,
};

enum ompt_work {
    OMPT_WORK_LOOP = 1,
    OMPT_WORK_SECTIONS = 2,
    OMPT_WORK_SINGLE_EXECUTOR = 3,
    OMPT_WORK_WORKSHARE = 5,
    OMPT_WORK_TASKLOOP = 7,
    OMPT_WORK_LOOP_STATIC = 10, /* and three more, by their schedule */
    OMPT_WORK_LOOP_OTHER = 13,
};

enum ompt_mutex {
    OMPT_MUTEX_LOCK = 1,
    OMPT_MUTEX_TEST_LOCK,
    OMPT_MUTEX_NEST_LOCK,
    OMPT_MUTEX_TEST_NEST_LOCK,
    OMPT_MUTEX_CRITICAL,
    OMPT_MUTEX_ATOMIC,
    OMPT_MUTEX_ORDERED,
};

#endif
