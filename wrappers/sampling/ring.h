/* A ring into which the kernel writes one thread's samples and context switches. It needs no
 * signal, and no privilege while perf_event_paranoid is at most 2. */
#ifndef UT_SAMPLING_RING_H
#define UT_SAMPLING_RING_H

#include "code/unwind.h"

#include <linux/perf_event.h>
#include <sys/types.h>

/* A ring has room for this many samples. */
enum { UT_RING_SAMPLES = 16 };

/* All zero while it is closed. */
struct ut_ring {
    struct perf_event_mmap_page *header;
    char *data;
    size_t size;
    char *joined; /* room for a record that wraps around */
    bool has_switches, sees_kernel;
};

enum ut_record_type {
    UT_RECORD_OTHER,
    UT_RECORD_SAMPLE,
    UT_RECORD_FAULT, /* a stack that stands for no time */
    UT_RECORD_PREEMPTED,
    UT_RECORD_BLOCKED,
    UT_RECORD_RESUMED,
    UT_RECORD_LOST,
};

struct ut_ring_record {
    enum ut_record_type type;
    uint64_t ns;
    uint64_t cpu_ns; /* what a sample stands for */
    bool is_in_kernel;
    struct ut_stack_copy stack; /* its size is 0 if the sample has none */
};

/* Gives the event's descriptor, or -1 with errno. The ring works on when that is closed. */
int ut_ring_open(struct ut_ring *ring, pid_t thread, uint64_t period_ns);
bool ut_ring_is_allowed(void);
void ut_ring_close(struct ut_ring *ring);

/* Gives the descriptor of an event that writes into the ring, or -1. It writes one record of type
 * UT_RECORD_FAULT, at the thread's next page fault, for each time that it is asked. */
int ut_ring_open_faults(const struct ut_ring *ring, int ring_fd, pid_t thread);
bool ut_ring_ask_for_fault(int faults_fd);

/* In a forked child, which inherits no ring: makes it read as empty. */
void ut_ring_forget(struct ut_ring *ring);

static inline const _Atomic uint64_t *ut_ring_head(const struct ut_ring *ring)
{
    return (const _Atomic uint64_t *)&ring->header->data_head;
}

/* Reads the record at `position`, and gives that of the next. It lasts until it is released. */
uint64_t ut_ring_read(const struct ut_ring *ring, uint64_t position, struct ut_ring_record *record);
void ut_ring_release(const struct ut_ring *ring, uint64_t position);

/* A ring that a signal handler fills with samples, in place of the kernel. */
bool ut_ring_open_for_handler(struct ut_ring *ring);
void ut_ring_add(const struct ut_ring *ring, const ucontext_t *context, uint64_t ns,
                 uint64_t cpu_ns);

#endif
