// The MassiveLogger names that Itoyori's events use. MassiveLogger itself is not needed.
#pragma once

#include "library.h"
#include "modes.hpp"

#include <cstring>

struct mlog_data_t {
    unitrace_ityr_log *log;
};

namespace ityr::common::profiler::adapter
{

// NOLINTBEGIN(bugprone-sizeof-expression): a value may well be a pointer
template <typename... Values> inline constexpr size_t packed_size = (sizeof(Values) + ... + 0);

template <typename... Values>
UNITRACE_ITYR_NO_HOOKS_ inline void pack([[maybe_unused]] char *place, const Values &...values)
{
    ((std::memcpy(place, &values, sizeof values), place += sizeof values), ...);
}

template <typename Value> UNITRACE_ITYR_NO_HOOKS_ inline Value unpack(void **place)
{
    std::remove_cv_t<Value> value;

    std::memcpy(&value, *place, sizeof value);
    *place = static_cast<char *>(*place) + sizeof value;
    return value;
}
// NOLINTEND(bugprone-sizeof-expression)

template <typename... Values>
UNITRACE_ITYR_NO_HOOKS_ inline void *log_begin([[maybe_unused]] mlog_data_t *data, int /*thread*/,
                                               Values... values)
{
    char bytes[packed_size<Values...> + 1] = {};

    pack(bytes, values...);
    if constexpr (is_on)
        return unitrace_ityr_begin(data->log, bytes, packed_size<Values...>);
    return nullptr;
}

template <typename... Values>
UNITRACE_ITYR_NO_HOOKS_ inline void
log_end([[maybe_unused]] mlog_data_t *data, int /*thread*/, [[maybe_unused]] void *begin_values,
        [[maybe_unused]] unitrace_ityr_decoder *decoder, Values... values)
{
    char bytes[packed_size<Values...> + 1] = {};

    pack(bytes, values...);
    if constexpr (is_on)
        unitrace_ityr_end(data->log, begin_values, decoder, bytes, packed_size<Values...>);
}

} // namespace ityr::common::profiler::adapter

#define MLOG_BEGIN(...) ::ityr::common::profiler::adapter::log_begin(__VA_ARGS__)
#define MLOG_END(...) ::ityr::common::profiler::adapter::log_end(__VA_ARGS__)
#define MLOG_READ_ARG(place, ...) ::ityr::common::profiler::adapter::unpack<__VA_ARGS__>(place)

UNITRACE_ITYR_NO_HOOKS_ inline void mlog_init(mlog_data_t *data, int /*threads*/, size_t /*bytes*/)
{
    data->log = nullptr;
    if constexpr (ityr::common::profiler::adapter::is_on)
        data->log = unitrace_ityr_open();
}

UNITRACE_ITYR_NO_HOOKS_ inline void mlog_clear_all([[maybe_unused]] mlog_data_t *data)
{
    if constexpr (ityr::common::profiler::adapter::is_on)
        unitrace_ityr_clear(data->log);
}

UNITRACE_ITYR_NO_HOOKS_ inline void mlog_flush_all([[maybe_unused]] mlog_data_t *data,
                                                   [[maybe_unused]] FILE *file)
{
    if constexpr (ityr::common::profiler::adapter::is_on) {
        unitrace_ityr_decode(data->log);
        unitrace_ityr_write(data->log, file);
    }
}
