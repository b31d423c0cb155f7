// A client in CCTLib's style. The argument names the case.
#include "pin.H"
#define HAVE_METRIC_PER_IPNODE
#include "cctlib.H"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <pthread.h>
#include <unitrace.h>

using namespace PinCCTLib;

#define EXPECT(condition) expect(condition, #condition)

enum { WORKERS = 4 };

static long per_thread[1 + WORKERS];
static int merges, null_computes;

static void expect(bool holds, const char *condition)
{
    if (!holds) {
        fprintf(stderr, "failed: %s\n", condition);
        exit(1);
    }
}

static uint64_t &number_in(void **cell)
{
    if (!*cell)
        *cell = new uint64_t();
    return *static_cast<uint64_t *>(*cell);
}

static void add_up(void *des, void *src)
{
    *static_cast<uint64_t *>(des) += *static_cast<uint64_t *>(src);
}

static uint64_t read_number(void *metric)
{
    return metric ? *static_cast<uint64_t *>(metric) : 0;
}

static VOID count(THREADID id, const uint32_t slot, int times = 1)
{
    for (int i = 0; i < times; i++) {
        GetContextHandle(id, slot);
        number_in(GetIPNodeMetric(id, slot))++;
        per_thread[id]++;
    }
}

static VOID thread_fini(THREADID id, const CONTEXT *, INT32, VOID *)
{
    EXPECT(newCCT_hpcrun_write(id) == 0);
}

static ContextHandle_t load(THREADID id, int times)
{
    UNITRACE_SCOPE("load");
    count(id, 1, times);
    return GetContextHandle(id, 1);
}

static ContextHandle_t step(THREADID id, int times)
{
    UNITRACE_SCOPE("step");
    count(id, 2, times);
    return load(id, 10 * times);
}

static void run_threads(void *(*function)(void *), int thread_count, void *argument = nullptr)
{
    pthread_t threads[WORKERS];

    for (int i = 0; i < thread_count; i++)
        pthread_create(&threads[i], nullptr, function, argument);
    for (int i = 0; i < thread_count; i++)
        pthread_join(threads[i], nullptr);
}

static void *worker(void *)
{
    const THREADID id = PIN_ThreadId();

    step(id, 100 * static_cast<int>(id));
    if (id % 2)
        thread_fini(id, nullptr, 0, nullptr);
    return nullptr;
}

static void counts()
{
    run_threads(worker, WORKERS);
    errno = EDOM;
    count(PIN_ThreadId(), UINT32_MAX, 7);
    load(0, 5);
    step(0, 2);
    thread_fini(0, nullptr, 0, nullptr);
    step(0, 1);
    for (THREADID id = 0; id <= WORKERS; id++)
        thread_fini(id, nullptr, 0, nullptr);
    EXPECT(errno == EDOM);
    for (const long total : per_thread)
        printf("%ld\n", total);
    printf("%lu\n", number_in(GetIPNodeMetric(0, UINT32_MAX)));
}

// Sets of bits, whose sizes do not add up.
static void unite(void *des, void *src)
{
    merges++;
    *static_cast<uint64_t *>(des) |= *static_cast<uint64_t *>(src);
}

static uint64_t count_bits(void *metric)
{
    null_computes += !metric;
    return __builtin_popcountl(read_number(metric));
}

static void twins()
{
    UNITRACE_SCOPE("step");

    init_hpcrun_format(0, nullptr, unite, count_bits, true);
    EXPECT(hpcrun_create_metric("LINES") == 1);
    for (uint32_t slot = 1; slot <= 3; slot++)
        DescribeSlot(slot, "store", "grid.c", 12);
    number_in(GetIPNodeMetric(0, 1)) = 0x0f;
    number_in(GetIPNodeMetric(0, 2)) = 0x3c;
    GetContextHandle(0, 3);
    number_in(GetIPNodeMetric(0, 4)) = 0x03;
    newCCT_hpcrun_write(0);
    newCCT_hpcrun_write(0);
    printf("%d %d\n", merges, null_computes);
    number_in(GetIPNodeMetric(0, 3)) |= 0x41;
    newCCT_hpcrun_write(0);

    // Without a merge function the values are added.
    init_hpcrun_format(0, nullptr, nullptr, count_bits);
    hpcrun_create_metric("APART");
    number_in(GetIPNodeMetric(0, 1)) |= 0x03;
    newCCT_hpcrun_write(0);
}

static void move_up(THREADID id, ContextHandle_t me, ContextHandle_t parent, void **mine,
                    void **parent_s)
{
    std::vector<Context> frames;

    GetFullCallingContext(me, frames);
    EXPECT(id == 0 && frames[0].ctxtHandle == me && frames[1].ctxtHandle == parent);
    printf("%s=%lu\n", frames[0].functionName.c_str(), read_number(*mine));
    number_in(parent_s) += read_number(*mine);
    number_in(mine) = 0;
}

static void bottom_up()
{
    step(0, 3);
    newCCT_hpcrun_write(0);
    TraverseCCTBottomUp(0, move_up);
    TraverseCCTBottomUp(9, move_up);
    newCCT_hpcrun_write(0);
}

static void names()
{
    FILE *log = fopen("client.out", "w");
    const ContextHandle_t inner = step(0, 1), outer = load(0, 1);
    std::vector<Context> frames(1);

    EXPECT(inner && outer && inner != outer && inner == step(0, 1) && inner != step(1, 1));
    EXPECT(HaveSameCallerPrefix(inner, inner) && !HaveSameCallerPrefix(inner, outer));
    const ContextHandle_t one = GetContextHandle(0, 5), other = GetContextHandle(0, 6);
    EXPECT(one != other && HaveSameCallerPrefix(one, other) && !HaveSameCallerPrefix(one, 0));
    GetFullCallingContext(inner, frames);
    for (const Context &frame : frames)
        printf("%u:%s:%s:%u\n", frame.ctxtHandle, frame.functionName.c_str(),
               frame.filePath.c_str(), frame.lineNo);
    PinCCTLibInit(log);
    PrintFullCallingContext(inner);
    fclose(log);
}

static void *load_elsewhere(void *handle)
{
    *static_cast<ContextHandle_t *>(handle) = load(PIN_ThreadId(), 0);
    return nullptr;
}

static void choose(std::vector<HPCRunCCT_t> entries)
{
    std::vector<HPCRunCCT_t *> pointers = { nullptr };

    for (HPCRunCCT_t &entry : entries)
        pointers.push_back(&entry);
    EXPECT(newCCT_hpcrun_build_cct(pointers, 0) == 0);
}

static void chosen()
{
    const int dead = hpcrun_create_metric("DEAD"), same = hpcrun_create_metric("SAME");
    const ContextHandle_t inner = step(0, 0), outer = load(0, 0);
    ContextHandle_t foreign = 0;

    EXPECT(dead == 2 && same == 3 && newCCT_hpcrun_selection_write(0) == 0);
    run_threads(load_elsewhere, 1, &foreign);
    choose({ { outer, inner, 5, dead }, { outer, 0, 7, same }, { 0, inner, 1000, dead } });
    choose({ { outer, inner, 20, dead }, { foreign, 0, 3, same }, { foreign, outer, 4, dead } });
    newCCT_hpcrun_selection_write(0);
    choose({ { outer, inner, 100, dead } });
    EXPECT(newCCT_hpcrun_selection_write(0) == 0 && newCCT_hpcrun_selection_write(0) == 0);
    choose({ { inner, 0, 1000, same } }); // never written
}

static void large()
{
    std::vector<Context> frames;

    for (uint32_t slot = 0; slot < 5000; slot++)
        count(0, slot);
    for (int level = 0; level < 150; level++)
        unitrace_begin("level");

    const ContextHandle_t deep = load(0, 1);

    for (int level = 0; level < 150; level++)
        unitrace_end("level");
    GetFullCallingContext(deep, frames);
    printf("%zu\n", frames.size());
    choose({ { deep, deep, 9, hpcrun_create_metric("DEAD") } });
    newCCT_hpcrun_selection_write(0);
    newCCT_hpcrun_write(0);
}

static void misuse()
{
    const ContextHandle_t handle = load(0, 1);
    std::vector<Context> frames;

    init_hpcrun_format(0, nullptr);
    EXPECT(newCCT_hpcrun_write(0) == -1);
    EXPECT(hpcrun_create_metric(nullptr) == -1);
    for (int id = 1; id <= 70; id++)
        EXPECT(hpcrun_create_metric(id == 64 ? "LAST" : "SOME") == (id <= 64 ? id : -1));
    GetFullCallingContext(123456, frames);
    GetFullCallingContext(0, frames);
    PrintFullCallingContext(123456);
    EXPECT(frames.empty());
    choose({ { handle, 0, 1, 0 }, { handle, 0, 1, 65 }, { handle, 123456, 1, 1 } });
    choose({ { handle, 0, 2, 64 } });
    TraverseCCTBottomUp(0, nullptr);
    DescribeSlot(1, nullptr);
    EXPECT(newCCT_hpcrun_selection_write(0) == 0 && newCCT_hpcrun_selection_write(77) == 0);
}

int main(int argc, char *argv[])
{
    static const struct {
        const char *name;
        void (*run)();
    } cases[] = { { "counts", counts }, { "twins", twins },   { "bottom_up", bottom_up },
                  { "names", names },   { "chosen", chosen }, { "large", large },
                  { "misuse", misuse } };

    EXPECT(argc == 2 && init_hpcrun_format(argc, argv, add_up, read_number, false) == 0);
    EXPECT(hpcrun_create_metric("TOT_INS") == 1);
    for (const auto &each : cases) {
        if (strcmp(argv[1], each.name) == 0)
            each.run();
    }
}
