#include "ring.h"

#include "base/memory.h"
#include "base/syscalls.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <time.h>

/* The kernel locks the rings in memory, and by default allows a user 516 KiB for each core. */
enum { LARGE_RING = 256 * 1024, SMALL_RING = 64 * 1024, SMALLEST_RING = 32 * 1024 };
enum { MOST_LARGE_RINGS = 16, MOST_RINGS = 1024 };

/* No clock has so short a period, which tells a page fault's record from a sample. */
enum { FAULT_PERIOD = 1 };

/* Of a sample, with PERF_SAMPLE_TIME, PERIOD, REGS_USER and STACK_USER. The stack follows, and then
 * the number of its bytes that were copied. */
struct sample {
    struct perf_event_header header;
    uint64_t ns, cpu_ns, abi;
    uint64_t registers[UT_REGISTERS];
    uint64_t stack_size;
};

static atomic_uint open_rings;

static size_t page_size(void)
{
    return getauxval(AT_PAGESZ);
}

static size_t stack_size_for(size_t ring_size)
{
    return ring_size / UT_RING_SAMPLES - sizeof(struct sample) - 128;
}

static uint64_t register_mask(void)
{
    uint64_t mask = 0;

    for (size_t i = 0; i < UT_REGISTERS; i++)
        mask |= UINT64_C(1) << ut_perf_register(i);
    return mask;
}

/* A sample has the registers in the order of the kernel's numbers. */
static size_t place_of_register(size_t number)
{
    return (size_t)__builtin_popcountll(register_mask() &
                                        ((UINT64_C(1) << ut_perf_register(number)) - 1));
}

/* All events of a ring have the same clock and the same form of record. */
static struct perf_event_attr describe_event(uint64_t event, uint64_t period, size_t ring_size)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(struct perf_event_attr),
        .config = event,
        .sample_period = period,
        .sample_type =
            PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC_RAW,
        .sample_regs_user = register_mask(),
        .sample_stack_user = (uint32_t)stack_size_for(ring_size),
    };
}

static int open_event(const struct perf_event_attr *wanted, pid_t thread)
{
    return (int)UT_SYSCALL(SYS_perf_event_open, wanted, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static int open_clock(pid_t thread, uint64_t period_ns, size_t ring_size, bool sees_kernel)
{
    struct perf_event_attr wanted = describe_event(PERF_COUNT_SW_TASK_CLOCK, period_ns, ring_size);

    wanted.exclude_kernel = !sees_kernel;
    wanted.context_switch = 1;
    return open_event(&wanted, thread);
}

int ut_ring_open_faults(const struct ut_ring *ring, int ring_fd, pid_t thread)
{
    struct perf_event_attr wanted =
        describe_event(PERF_COUNT_SW_PAGE_FAULTS, FAULT_PERIOD, ring->size);

    wanted.disabled = 1;

    int fd = open_event(&wanted, thread);

    if (fd < 0 || UT_SYSCALL(SYS_ioctl, fd, PERF_EVENT_IOC_SET_OUTPUT, ring_fd) == 0)
        return fd;
    ut_sys_close(fd);
    return -1;
}

bool ut_ring_ask_for_fault(int faults_fd)
{
    return UT_SYSCALL(SYS_ioctl, faults_fd, PERF_EVENT_IOC_REFRESH, 1) == 0;
}

bool ut_ring_is_allowed(void)
{
    int fd = open_clock(0, UINT32_MAX, SMALL_RING, false);

    return fd >= 0 && ut_sys_close(fd) == 0;
}

static bool take_pages(struct ut_ring *ring, void *pages, size_t size)
{
    char *joined = ut_pages_alloc(size / UT_RING_SAMPLES);

    if (!joined) {
        UT_SYSCALL(SYS_munmap, pages, page_size() + size);
        errno = ENOMEM;
        return false;
    }
    *ring = (struct ut_ring){ pages, (char *)pages + page_size(), size, joined, false, false };
    open_rings++;
    return true;
}

/* The mapping keeps the event alive. Time in the kernel is sampled only with some privilege. */
static int open_with_size(struct ut_ring *ring, pid_t thread, uint64_t period_ns, size_t size)
{
    static bool is_unprivileged;
    int fd = is_unprivileged ? -1 : open_clock(thread, period_ns, size, true);
    bool sees_kernel = fd >= 0;

    if (fd < 0 && (fd = open_clock(thread, period_ns, size, false)) < 0)
        return -1;
    is_unprivileged = !sees_kernel;

    void *pages = ut_sys_mmap(NULL, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    if (pages == MAP_FAILED || !take_pages(ring, pages, size)) {
        ut_sys_close(fd);
        errno = ENOMEM;
        return -1;
    }
    ring->has_switches = true;
    ring->sees_kernel = sees_kernel;
    return fd;
}

static size_t usual_size(void)
{
    return open_rings < MOST_LARGE_RINGS ? LARGE_RING : SMALL_RING;
}

int ut_ring_open(struct ut_ring *ring, pid_t thread, uint64_t period_ns)
{
    errno = ENOMEM;
    for (size_t size = usual_size();
         errno == ENOMEM && open_rings < MOST_RINGS && size >= UT_MAX(SMALLEST_RING, page_size());
         size /= 2) {
        int fd = open_with_size(ring, thread, period_ns, size);

        if (fd >= 0)
            return fd;
    }
    return -1;
}

bool ut_ring_open_for_handler(struct ut_ring *ring)
{
    size_t size = usual_size();
    void *pages = ut_sys_mmap(NULL, page_size() + size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (pages == MAP_FAILED || !take_pages(ring, pages, size))
        return false;
    return ring->sees_kernel = true;
}

void ut_ring_close(struct ut_ring *ring)
{
    if (!ring->header)
        return;
    UT_SYSCALL(SYS_munmap, ring->header, page_size() + ring->size);
    ut_pages_free(ring->joined, ring->size / UT_RING_SAMPLES);
    *ring = (struct ut_ring){ 0 };
    open_rings--;
}

/* A signal handler may have forked while an event was about to read the head. */
void ut_ring_forget(struct ut_ring *ring)
{
    if (ring->header && ring->has_switches)
        ut_sys_mmap(ring->header, page_size(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *ring = (struct ut_ring){ 0 };
    open_rings = 0;
}

static void read_sample(const struct sample *sample, struct ut_ring_record *record)
{
    const char *stack = (const char *)(sample + 1);
    uint64_t copied = 0;

    record->type = sample->cpu_ns == FAULT_PERIOD ? UT_RECORD_FAULT : UT_RECORD_SAMPLE;
    record->cpu_ns = sample->cpu_ns;
    record->is_in_kernel =
        (sample->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    if (sample->abi == PERF_SAMPLE_REGS_ABI_64 && sample->stack_size > 0)
        memcpy(&copied, stack + sample->stack_size, sizeof copied);
    for (size_t i = 0; copied > 0 && i < UT_REGISTERS; i++)
        record->stack.registers[i] = sample->registers[place_of_register(i)];
    record->stack.bytes = stack;
    record->stack.size = copied;
}

/* Before Linux 4.17, a switch does not say whether it is a preemption, and so counts as blocking.
 */
uint64_t ut_ring_read(const struct ut_ring *ring, uint64_t position, struct ut_ring_record *record)
{
    size_t offset = position & (ring->size - 1), before_end = ring->size - offset;
    const struct perf_event_header *header = (const void *)(ring->data + offset);
    size_t size = UT_MAX(header->size, sizeof *header);

    record->type = UT_RECORD_OTHER;
    if (size > ring->size / UT_RING_SAMPLES || size < sizeof *header + sizeof record->ns)
        return position + size;
    if (size > before_end) {
        memcpy(ring->joined, header, before_end);
        memcpy(ring->joined + before_end, ring->data, size - before_end);
        header = (const void *)ring->joined;
    }
    record->ns = *(const uint64_t *)(const void *)(header + 1);
    if (header->type == PERF_RECORD_SAMPLE)
        read_sample((const void *)header, record);
    else if (header->type == PERF_RECORD_LOST)
        record->type = UT_RECORD_LOST;
    else if (header->type == PERF_RECORD_SWITCH)
        record->type = !(header->misc & PERF_RECORD_MISC_SWITCH_OUT)        ? UT_RECORD_RESUMED
                       : header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? UT_RECORD_PREEMPTED
                                                                            : UT_RECORD_BLOCKED;
    return position + size;
}

void ut_ring_release(const struct ut_ring *ring, uint64_t position)
{
    atomic_store_explicit((_Atomic uint64_t *)&ring->header->data_tail, position,
                          memory_order_release);
}

/* Each sample has a slot of its own, so none wraps around. The stack may end on any page. */
void ut_ring_add(const struct ut_ring *ring, const ucontext_t *context, uint64_t ns,
                 uint64_t cpu_ns)
{
    uint64_t head = *ut_ring_head(ring), copied = 0;
    size_t size = ring->size / UT_RING_SAMPLES;

    if (head - ring->header->data_tail >= ring->size)
        return;

    struct sample *sample = (void *)(ring->data + (head & (ring->size - 1)));
    char *stack = (char *)(sample + 1);

    *sample = (struct sample){ { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, (uint16_t)size },
                               ns,
                               cpu_ns,
                               PERF_SAMPLE_REGS_ABI_64,
                               .stack_size = stack_size_for(ring->size) };
    for (size_t i = 0; i < UT_REGISTERS; i++)
        memcpy(&sample->registers[place_of_register(i)],
               (const char *)context + ut_context_offset(i), sizeof(uint64_t));
    for (uintptr_t from = sample->registers[place_of_register(UT_STACK_POINTER)], part = 1;
         part > 0; from += part, copied += part) {
        part = UT_MIN(UT_SMALLEST_PAGE - from % UT_SMALLEST_PAGE, sample->stack_size - copied);
        part = part > 0 && ut_memory_copy(stack + copied, from, part) ? part : 0;
    }
    memcpy(stack + sample->stack_size, &copied, sizeof copied);
    atomic_store_explicit((_Atomic uint64_t *)&ring->header->data_head, head + size,
                          memory_order_release);
}
