// Stands in for the adapter's library under UNITRACE_DISABLE.
#ifndef UNITRACE_CCTLIB_DISABLED_HPP
#define UNITRACE_CCTLIB_DISABLED_HPP

#include <stdint.h>
#include <unordered_map>

namespace PinCCTLib
{
namespace disabled
{

// Clients write through the cell, and may keep another type in each slot. The map is never
// destroyed, because they may do so in a destructor or after the thread has ended.
inline void **cell(uint32_t slot)
{
    static thread_local auto *cells = new std::unordered_map<uint32_t, void *>;

    return &(*cells)[slot];
}

inline int &metric_count()
{
    static int count;

    return count;
}

} // namespace disabled
} // namespace PinCCTLib

#endif
