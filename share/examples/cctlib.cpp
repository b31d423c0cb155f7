// A CCTLib client that counts stores by calling context, linked into the program that it watches.
//
//   c++ cctlib.cpp $(pkg-config --cflags --libs unitrace-cctlib)
//   ./a.out && unitrace report
#define HAVE_METRIC_PER_IPNODE
#include "cctlib.H"

#include <unitrace.h>

using namespace PinCCTLib;

enum { STORE_SLOT };

static void merge(void *destination, void *source)
{
    *static_cast<uint64_t *>(destination) += *static_cast<uint64_t *>(source);
}

static uint64_t compute(void *count)
{
    return count ? *static_cast<uint64_t *>(count) : 0;
}

// Under Pin this would be the analysis routine. Here the program calls it.
static VOID count_store(THREADID thread, uint32_t slot)
{
    void **cell = GetIPNodeMetric(thread, slot);

    if (!*cell)
        *cell = new uint64_t();
    ++*static_cast<uint64_t *>(*cell);
}

static void fill(std::vector<double> &values)
{
    UNITRACE_FUNCTION();
    for (double &value : values) {
        value = 1;
        count_store(PIN_ThreadId(), STORE_SLOT);
    }
}

int main(int argc, char *argv[])
{
    std::vector<double> grid(1000), halo(40);

    init_hpcrun_format(argc, argv, merge, compute, false);
    hpcrun_create_metric("STORES");
    DescribeSlot(STORE_SLOT, "store");

    fill(grid);
    for (int step = 0; step < 5; step++) {
        UNITRACE_SCOPE("exchange");
        fill(halo);
    }
    return newCCT_hpcrun_write(PIN_ThreadId());
}
