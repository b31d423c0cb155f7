// One rank's profiler: the window, the events, and the way of each interval into unitrace.
#pragma once

#include "event.hpp"

#include <cerrno>
#include <utility>

namespace ityr::common::profiler
{
namespace adapter
{

// A subclass that prints its own trace line knows more than str() tells: a target, or which of
// its names holds. Stats mode then takes the trace overloads too, and decodes at once.
template <typename Event, typename = void> inline constexpr bool has_own_decoder = true;
template <typename Event>
inline constexpr bool
    has_own_decoder<Event, std::enable_if_t<std::is_same_v<decltype(&Event::trace_decoder),
                                                           decltype(&event::trace_decoder)>>> =
        false;

template <typename Void, typename Event, typename... Args>
inline constexpr bool can_trace_begin = false;
template <typename Event, typename... Args>
inline constexpr bool
    can_trace_begin<std::void_t<decltype(std::declval<Event &>().interval_begin(
                        mode_trace{}, wallclock::wallclock_t{}, std::declval<Args>()...))>,
                    Event, Args...> = true;

template <typename Void, typename Event, typename... Args>
inline constexpr bool can_trace_end = false;
template <typename Event, typename... Args>
inline constexpr bool can_trace_end<
    std::void_t<decltype(std::declval<Event &>().interval_end(
        mode_trace{}, wallclock::wallclock_t{}, std::declval<void *&>(), std::declval<Args>()...))>,
    Event, Args...> = true;

template <typename Event> UNITRACE_ITYR_NO_HOOKS_ inline bool exists()
{
    if (singleton<Event>::initialized())
        return true;
    unitrace_ityr_warn("an event or a phase was used without its event_initializer; it was "
                       "ignored");
    return false;
}

UNITRACE_ITYR_NO_HOOKS_ inline uint64_t read_clock()
{
    return wallclock::gettime_ns();
}

} // namespace adapter

template <typename Mode> class profiler
{
    using begin_data = typename Mode::interval_begin_data;
    using instant = wallclock::wallclock_t;

    static constexpr bool is_on = adapter::is_on && !std::is_same_v<Mode, mode_disabled>;
    static constexpr bool is_tracing = is_on && std::is_same_v<Mode, mode_trace>;

  public:
    UNITRACE_ITYR_NO_HOOKS_ profiler()
    {
        state_.output_per_rank = prof_output_per_rank_option::value();
        if constexpr (is_on)
            mlog_init(&state_.trace_md, 1, 0);
        if constexpr (is_tracing)
            file_ = unitrace_ityr_open_file(topology::my_rank());
    }

    UNITRACE_ITYR_NO_HOOKS_ ~profiler()
    {
        if constexpr (is_on) {
            unitrace_ityr_decode(log());
            unitrace_ityr_close(log());
            unitrace_ityr_close_file(file_);
        }
        for (event *each = events_; each; each = each->unitrace_next_)
            each->unitrace_list_ = nullptr;
    }

    profiler(const profiler &) = delete;
    profiler &operator=(const profiler &) = delete;

    UNITRACE_ITYR_NO_HOOKS_ void add(event *added)
    {
        event **link = &events_;

        if (!added || added->unitrace_list_)
            return;
        while (*link)
            link = &(*link)->unitrace_next_;
        *link = added;
        added->unitrace_list_ = &events_;
        added->unitrace_next_ = nullptr;
    }

    UNITRACE_ITYR_NO_HOOKS_ void begin()
    {
        if constexpr (is_on)
            unitrace_ityr_set_clock(log(), adapter::read_clock);
        state_.enabled = true;
        state_.t_begin = state_.t_end = wallclock::gettime_ns();
    }

    UNITRACE_ITYR_NO_HOOKS_ void end()
    {
        if (!state_.enabled)
            return;
        state_.t_end = wallclock::gettime_ns();
        end_phase(state_.t_end);
        state_.enabled = false;
    }

    UNITRACE_ITYR_NO_HOOKS_ void flush()
    {
        const int program_s_errno = errno;

        if (state_.enabled)
            state_.t_end = wallclock::gettime_ns();
        if constexpr (is_tracing)
            mlog_flush_all(&state_.trace_md, file_);
        for (event *each = events_; each; each = each->unitrace_next_)
            each->print_stats();
        if (topology::my_rank() == 0) {
            std::putchar('\n');
            std::fflush(stdout);
        }
        for (event *each = events_; each; each = each->unitrace_next_)
            each->clear();
        mlog_clear_all(&state_.trace_md);
        errno = program_s_errno;
    }

    UNITRACE_ITYR_NO_HOOKS_ profiler_state &get_state()
    {
        return state_;
    }

    template <typename From, typename To> UNITRACE_ITYR_NO_HOOKS_ void switch_phase()
    {
        if constexpr (is_on) {
            if (!state_.enabled || !adapter::exists<From>() || !adapter::exists<To>())
                return;

            const instant now = wallclock::gettime_ns();

            if (!phase_)
                begin_phase<From>(state_.t_begin);
            else if (phase_ != &singleton<From>::get())
                unitrace_ityr_warn("switch_phase was told to leave a phase that is not the open "
                                   "one; the open one was ended");
            end_phase(now);
            begin_phase<To>(now);
        }
    }

    // The rest is not Itoyori's interface, but serves the functions that are.

    template <typename Event, typename... Args>
    UNITRACE_ITYR_NO_HOOKS_ begin_data begin_interval(Event &its, instant now, Args &&...args)
    {
        if constexpr (!is_tracing && adapter::has_own_decoder<Event> &&
                      adapter::can_trace_begin<void, Event, Args...>) {
            void *values = its.interval_begin(mode_trace{}, now, static_cast<Args &&>(args)...);

            return unitrace_ityr_put_aside(log(), &its, now, values);
        } else {
            return its.interval_begin(Mode{}, now, static_cast<Args &&>(args)...);
        }
    }

    template <typename Event, typename... Args>
    UNITRACE_ITYR_NO_HOOKS_ void end_interval(Event &its, instant now, begin_data data,
                                              Args &&...args)
    {
        if constexpr (is_tracing) {
            its.interval_end(Mode{}, now, data, static_cast<Args &&>(args)...);
        } else {
            if constexpr (adapter::has_own_decoder<Event>) {
                [[maybe_unused]] void *values = unitrace_ityr_take_back(log(), &its, data);

                if constexpr (adapter::can_trace_end<void, Event, Args...>) {
                    if (values) {
                        its.interval_end(mode_trace{}, now, values, static_cast<Args &&>(args)...);
                        unitrace_ityr_decode(log());
                        unitrace_ityr_clear(log());
                        return;
                    }
                }
                data =
                    data < now ? data : now; // it may be from another rank, or have been moved on
            }
            its.interval_end(Mode{}, now, data, static_cast<Args &&>(args)...);
            add_by_name(its, adapter::has_own_decoder<Event> || sizeof...(Args) > 0, data, now);
        }
    }

    // For an interval that ends outside the window.
    template <typename Event>
    UNITRACE_ITYR_NO_HOOKS_ void drop_interval([[maybe_unused]] Event &its,
                                               [[maybe_unused]] begin_data data)
    {
        if constexpr (is_tracing)
            unitrace_ityr_abandon(log(), data);
        else if constexpr (adapter::has_own_decoder<Event>)
            unitrace_ityr_take_back(log(), &its, data);
    }

    // Records that were never flushed reach unitrace while their event can still decode them.
    UNITRACE_ITYR_NO_HOOKS_ void prepare_removal([[maybe_unused]] const event *leaving)
    {
        if constexpr (is_on) {
            if (phase_ == leaving)
                end_phase(wallclock::gettime_ns());
            unitrace_ityr_decode(log());
        }
    }

  private:
    UNITRACE_ITYR_NO_HOOKS_ unitrace_ityr_log *log()
    {
        return state_.trace_md.log;
    }

    UNITRACE_ITYR_NO_HOOKS_ void add_by_name(event &its, bool may_change, instant began,
                                             instant ended)
    {
        if (may_change || !its.unitrace_is_named_) {
            const int program_s_errno = errno;

            its.unitrace_region_ = unitrace_ityr_region(its.str().c_str());
            its.unitrace_is_named_ = true;
            errno = program_s_errno;
        }
        unitrace_ityr_add(log(), its.unitrace_region_, began, ended);
    }

    template <typename Phase> UNITRACE_ITYR_NO_HOOKS_ void begin_phase(instant now)
    {
        phase_ = &singleton<Phase>::get();
        phase_data_ = begin_interval(singleton<Phase>::get(), now);
        phase_ender_ = &profiler::end_phase_as<Phase>;
    }

    // interval_end is not virtual, so the phase's type has to be remembered.
    template <typename Phase> UNITRACE_ITYR_NO_HOOKS_ void end_phase_as(instant now)
    {
        if (!adapter::exists<Phase>())
            return;
        unitrace_ityr_set_phase(log(), 1);
        end_interval(singleton<Phase>::get(), now, phase_data_);
        unitrace_ityr_set_phase(log(), 0);
    }

    UNITRACE_ITYR_NO_HOOKS_ void end_phase(instant now)
    {
        if (phase_)
            (this->*phase_ender_)(now);
        phase_ = nullptr;
    }

    profiler_state state_ = {};
    event *events_ = nullptr;
    FILE *file_ = nullptr;
    const event *phase_ = nullptr;
    begin_data phase_data_ = {};
    void (profiler::*phase_ender_)(instant) = nullptr;
};

} // namespace ityr::common::profiler
