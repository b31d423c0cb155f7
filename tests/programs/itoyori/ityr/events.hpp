// One subclass of each kind that Itoyori has. Like those, none has overloads for `disabled`.
#pragma once

#include "common/options.hpp"
#include "common/topology.hpp"
#include "common/util.hpp"
#include "common/wallclock.hpp"

#include "ityr/common/profiler.hpp"

namespace ityr
{

namespace prof = common::profiler;
using common::topology::rank_t;
using common::wallclock::wallclock_t;

class targeted : public prof::event
{
  public:
    using event::event;

    auto interval_begin(prof::mode_stats, wallclock_t now, rank_t)
    {
        return now;
    }

    auto interval_begin(prof::mode_trace, wallclock_t now, rank_t target)
    {
        auto values = MLOG_BEGIN(&state_.trace_md, 0, now, target);

        return values;
    }

    void *trace_decoder(FILE *stream, void *first, void *second) override
    {
        const auto ended = MLOG_READ_ARG(&second, wallclock_t);

        do_acc(print_line(stream, first, ended));
        return second;
    }

  protected:
    // Gives the duration.
    wallclock_t print_line(FILE *stream, void *begin_values, wallclock_t ended)
    {
        const auto began = MLOG_READ_ARG(&begin_values, wallclock_t);
        const auto target = MLOG_READ_ARG(&begin_values, rank_t);
        const rank_t rank = common::topology::my_rank();

        fprintf(stream, "%d,%lu,%d,%lu,%s,target=%d\n", rank, began, rank, ended, str().c_str(),
                target);
        return ended - began;
    }
};

// Its name is right only while it decodes or prints.
class steal : public targeted
{
  public:
    using targeted::targeted;

    void interval_end(prof::mode_stats, wallclock_t now, wallclock_t began, bool has_won)
    {
        tally(has_won, now - began);
    }

    void interval_end(prof::mode_trace, wallclock_t now, void *values, bool has_won)
    {
        MLOG_END(&state_.trace_md, 0, values, trace_decoder_base, this, now, has_won);
    }

    void *trace_decoder(FILE *stream, void *first, void *second) override
    {
        const auto ended = MLOG_READ_ARG(&second, wallclock_t);

        shows_wins = MLOG_READ_ARG(&second, bool);
        tally(shows_wins, print_line(stream, first, ended));
        return second;
    }

    std::string str() const override
    {
        return shows_wins ? "sched_steal (success)" : "sched_steal (fail)";
    }

    void print_stats() override
    {
        for (const bool wins : { true, false }) {
            shows_wins = wins;
            sum_time_ = outcomes[wins].sum;
            max_time_ = outcomes[wins].max;
            count_ = outcomes[wins].count;
            event::print_stats();
        }
    }

    void clear() override
    {
        outcomes[0] = outcomes[1] = {};
    }

  private:
    void tally(bool has_won, wallclock_t duration)
    {
        auto &its = outcomes[has_won];

        its = { its.sum + duration, std::max(its.max, duration), its.count + 1 };
    }

    struct {
        wallclock_t sum, max;
        counter_t count;
    } outcomes[2] = {};
    bool shows_wins = false;
};

#define NAMED_EVENT(Type, Base, name)                                                              \
    struct Type : Base {                                                                           \
        using Base::Base;                                                                          \
        std::string str() const override                                                           \
        {                                                                                          \
            return name;                                                                           \
        }                                                                                          \
    }

using prof::event;
NAMED_EVENT(rma_get, targeted, "mpi_rma_get");
NAMED_EVENT(push, event, "wsqueue_push");
NAMED_EVENT(cache_mmap, event, "cache_mmap");
NAMED_EVENT(phase_loop, event, "P_sched_loop");
NAMED_EVENT(phase_thread, event, "P_thread");
NAMED_EVENT(phase_spmd, event, "P_spmd");

struct profiler_with_events {
    common::singleton_initializer<prof::instance> profiler;
    prof::event_initializer<rma_get> ITYR_ANON_VAR;
    prof::event_initializer<steal> ITYR_ANON_VAR;
    prof::event_initializer<push> ITYR_ANON_VAR;
    prof::event_initializer<cache_mmap> ITYR_ANON_VAR;
    prof::event_initializer<phase_loop> ITYR_ANON_VAR;
    prof::event_initializer<phase_thread> ITYR_ANON_VAR;
    prof::event_initializer<phase_spmd> ITYR_ANON_VAR;
    prof::event_initializer<push> ITYR_ANON_VAR; // a second one registers nothing
};

} // namespace ityr
