// CCTLib's metric interface over unitrace's call tree. A context is the calling thread's path of
// regions, with a slot of the client's choice as its leaf. With UNITRACE_DISABLE nothing is
// recorded and no library is needed.
#ifndef UNITRACE_CCTLIB_H
#define UNITRACE_CCTLIB_H

#include "pin.H"
#include "unitrace_cctlib/library.h"

#include <string>
#include <vector>

// Without the library a call is not made, but its arguments still count as used.
#ifdef UNITRACE_DISABLE
#include "unitrace_cctlib/disabled.hpp"
#define UNITRACE_CCT_(call, otherwise) (static_cast<void>(sizeof((call), 0)), (otherwise))
#else
#define UNITRACE_CCT_(call, otherwise) (call)
#endif

#define MAX_FILE_PATH 200
#define MAX_CCT_PRINT_DEPTH 20
#define MAX_CCT_PATH_DEPTH 100

namespace PinCCTLib
{

typedef uint32_t ContextHandle_t; // 0 is none

struct Context {
    std::string functionName, filePath;
    std::string disassembly; // always empty
    ContextHandle_t ctxtHandle;
    uint32_t lineNo;
    ADDRINT ip; // always 0
};

struct HPCRunCCT_t {
    ContextHandle_t ctxtHandle1, ctxtHandle2;
    uint64_t metric;
    int metric_id;
};

// Of CCTLib's arguments only the log means something without Pin. It is stderr until this is
// called.
UNITRACE_CCT_NO_HOOKS_ inline int PinCCTLibInit(FILE *log)
{
    UNITRACE_CCT_(unitrace_cct_set_log(log), void());
    return 0;
}

// Not in CCTLib. Names a slot for the contexts that are made from now on. Slots that are described
// alike stand for one instruction, and are merged when they are written.
UNITRACE_CCT_NO_HOOKS_ inline void DescribeSlot(uint32_t slot, const char *name,
                                                const char *file = nullptr, int line = 0)
{
    UNITRACE_CCT_(unitrace_cct_describe_slot(slot, name, file, line), void());
}

UNITRACE_CCT_NO_HOOKS_ inline ContextHandle_t GetContextHandle(THREADID thread, uint32_t slot)
{
    return UNITRACE_CCT_(unitrace_cct_handle(thread, slot), 0);
}

// Never null. The cell is null at first, and what it points to is the client's.
UNITRACE_CCT_NO_HOOKS_ inline void **GetIPNodeMetric(THREADID thread, uint32_t slot)
{
    return UNITRACE_CCT_(unitrace_cct_cell(thread, slot), disabled::cell(slot));
}

UNITRACE_CCT_NO_HOOKS_ inline void
TraverseCCTBottomUp(THREADID thread,
                    void (*op)(THREADID, ContextHandle_t me, ContextHandle_t parent,
                               void **myMetric, void **parentMetric))
{
    UNITRACE_CCT_(unitrace_cct_traverse(thread, op), void());
}

UNITRACE_CCT_NO_HOOKS_ inline bool HaveSameCallerPrefix(ContextHandle_t one, ContextHandle_t other)
{
    return one == other || UNITRACE_CCT_(unitrace_cct_are_siblings(one, other), 0) != 0;
}

UNITRACE_CCT_NO_HOOKS_ inline void GetFullCallingContext(ContextHandle_t handle,
                                                         std::vector<Context> &contexts)
{
    unitrace_cct_frame frames[MAX_CCT_PRINT_DEPTH] = {};
    const size_t count = UNITRACE_CCT_(unitrace_cct_frames(handle, frames, MAX_CCT_PRINT_DEPTH), 0);

    for (size_t i = 0; i != count; i++)
        contexts.push_back(
            { frames[i].name, frames[i].file, "", frames[i].handle, frames[i].line, 0 });
}

UNITRACE_CCT_NO_HOOKS_ inline void PrintFullCallingContext(ContextHandle_t handle)
{
    UNITRACE_CCT_(unitrace_cct_print(handle, MAX_CCT_PRINT_DEPTH), void());
}

// unitrace knows the program's name, and has no frames above main to skip.
UNITRACE_CCT_NO_HOOKS_ inline int
init_hpcrun_format(int /*argc*/, char * /*argv*/[],
                   void (*mergeFunc)(void *des, void *src) = nullptr,
                   uint64_t (*computeMetricVal)(void *metric) = nullptr, bool /*skip*/ = false)
{
    UNITRACE_CCT_(unitrace_cct_set_callbacks(mergeFunc, computeMetricVal),
                  void(disabled::metric_count() = 0));
    return 0;
}

// Ids count from 1; -1 if there is no room.
UNITRACE_CCT_NO_HOOKS_ inline int hpcrun_create_metric(const char *name)
{
    return UNITRACE_CCT_(unitrace_cct_create_metric(name), ++disabled::metric_count());
}

// Brings the first metric's column up to date with the thread's cells.
UNITRACE_CCT_NO_HOOKS_ inline int newCCT_hpcrun_write(THREADID thread)
{
    return UNITRACE_CCT_(unitrace_cct_write(thread), 0);
}

UNITRACE_CCT_NO_HOOKS_ inline int newCCT_hpcrun_build_cct(std::vector<HPCRunCCT_t *> &chosen,
                                                          THREADID thread)
{
    HPCRunCCT_t *const *entries = chosen.data();

    for (size_t i = 0, count = chosen.size(); i < count; i++) {
        if (const HPCRunCCT_t *entry = entries[i])
            UNITRACE_CCT_(unitrace_cct_choose(thread, entry->ctxtHandle1, entry->ctxtHandle2,
                                              entry->metric_id, entry->metric),
                          void());
    }
    return 0;
}

// Adds what has been built since the last call.
UNITRACE_CCT_NO_HOOKS_ inline int newCCT_hpcrun_selection_write(THREADID thread)
{
    return UNITRACE_CCT_(unitrace_cct_write_chosen(thread), 0);
}

} // namespace PinCCTLib

#undef UNITRACE_CCT_

#endif
