// The base class of Itoyori's events and phases, with its statistics and its trace line.
#pragma once

#include "logger.hpp"

#include <cinttypes>
#include <string>

namespace ityr::common::profiler
{

struct profiler_state {
    bool enabled;
    wallclock::wallclock_t t_begin, t_end;
    bool output_per_rank;
    mlog_data_t trace_md;
};

template <typename Mode> class profiler;

class event
{
  public:
    UNITRACE_ITYR_NO_HOOKS_ event(profiler_state &state) : state_(state)
    {
    }

    // A copy is not registered.
    UNITRACE_ITYR_NO_HOOKS_ event(const event &other)
        : state_(other.state_), sum_time_(other.sum_time_), max_time_(other.max_time_),
          count_(other.count_)
    {
    }

    UNITRACE_ITYR_NO_HOOKS_ virtual ~event()
    {
        if (!unitrace_list_)
            return;
        for (event **link = unitrace_list_; *link; link = &(*link)->unitrace_next_) {
            if (*link == this) {
                *link = unitrace_next_;
                break;
            }
        }
        if constexpr (adapter::is_on)
            unitrace_ityr_forget(state_.trace_md.log, this);
    }

    UNITRACE_ITYR_NO_HOOKS_ mode_stats::interval_begin_data interval_begin(mode_disabled,
                                                                           wallclock::wallclock_t)
    {
        return 0;
    }

    UNITRACE_ITYR_NO_HOOKS_ mode_stats::interval_begin_data
    interval_begin(mode_stats, wallclock::wallclock_t now)
    {
        return now;
    }

    UNITRACE_ITYR_NO_HOOKS_ mode_trace::interval_begin_data
    interval_begin(mode_trace, wallclock::wallclock_t now)
    {
        return MLOG_BEGIN(&state_.trace_md, 0, now);
    }

    UNITRACE_ITYR_NO_HOOKS_ void interval_end(mode_disabled, wallclock::wallclock_t,
                                              mode_disabled::interval_begin_data)
    {
    }

    UNITRACE_ITYR_NO_HOOKS_ void interval_end(mode_stats, wallclock::wallclock_t now,
                                              mode_stats::interval_begin_data began)
    {
        do_acc(now - began);
    }

    UNITRACE_ITYR_NO_HOOKS_ void interval_end(mode_trace, wallclock::wallclock_t now,
                                              mode_trace::interval_begin_data begin_values)
    {
        MLOG_END(&state_.trace_md, 0, begin_values, trace_decoder_base, this, now);
    }

    UNITRACE_ITYR_NO_HOOKS_ static void *trace_decoder_base(FILE *stream, int, int,
                                                            void *begin_values, void *end_values)
    {
        event *owner = MLOG_READ_ARG(&end_values, event *);

        return owner->trace_decoder(stream, begin_values, end_values);
    }

    UNITRACE_ITYR_NO_HOOKS_ virtual void *trace_decoder(FILE *stream, void *begin_values,
                                                        void *end_values)
    {
        const uint64_t began = MLOG_READ_ARG(&begin_values, wallclock::wallclock_t);
        const uint64_t ended = MLOG_READ_ARG(&end_values, wallclock::wallclock_t);
        const int rank = topology::my_rank();

        do_acc(ended - began);
        std::fprintf(stream, "%d,%" PRIu64 ",%d,%" PRIu64 ",%s\n", rank, began, rank, ended,
                     str().c_str());
        return end_values;
    }

    UNITRACE_ITYR_NO_HOOKS_ virtual std::string str() const
    {
        return "UNKNOWN";
    }

    UNITRACE_ITYR_NO_HOOKS_ virtual void clear()
    {
        sum_time_ = max_time_ = count_ = 0;
    }

    UNITRACE_ITYR_NO_HOOKS_ virtual void print_stats()
    {
        const unitrace_totals_ own = { sum_time_, max_time_, state_.t_end - state_.t_begin,
                                       count_ };

        if (state_.output_per_rank)
            unitrace_print_each_rank_(own);
        else
            unitrace_print_sum_(own);
    }

  protected:
    using counter_t = uint64_t;

    UNITRACE_ITYR_NO_HOOKS_ void do_acc(wallclock::wallclock_t duration)
    {
        sum_time_ += duration;
        max_time_ = duration > max_time_ ? duration : max_time_;
        count_++;
    }

    UNITRACE_ITYR_NO_HOOKS_ virtual void print_stats_per_rank(topology::rank_t rank,
                                                              wallclock::wallclock_t sum,
                                                              wallclock::wallclock_t max,
                                                              wallclock::wallclock_t total,
                                                              counter_t count) const
    {
        char label[32];

        std::snprintf(label, sizeof label, " (rank %3d)", rank);
        unitrace_print_line_(label, { sum, max, total, count });
    }

    UNITRACE_ITYR_NO_HOOKS_ virtual void print_stats_sum(wallclock::wallclock_t sum,
                                                         wallclock::wallclock_t max,
                                                         wallclock::wallclock_t total,
                                                         counter_t count) const
    {
        unitrace_print_line_("", { sum, max, total, count });
    }

    // NOLINTBEGIN(misc-non-private-member-variables-in-classes): subclasses assign them
    profiler_state &state_;
    wallclock::wallclock_t sum_time_ = 0, max_time_ = 0;
    counter_t count_ = 0;
    // NOLINTEND(misc-non-private-member-variables-in-classes)

  private:
    // The prefix keeps these from hiding a name that a subclass uses.
    template <typename Mode> friend class profiler;

    struct unitrace_totals_ {
        uint64_t sum, max, window, count;
    };

    UNITRACE_ITYR_NO_HOOKS_ void unitrace_print_each_rank_(const unitrace_totals_ &own) const
    {
        const auto comm = topology::mpicomm();

        if (topology::my_rank() != 0) {
            mpi_send_value(own, 0, 0, comm);
        } else {
            for (topology::rank_t rank = 0; rank < topology::n_ranks(); rank++) {
                const auto its = rank ? mpi_recv_value<unitrace_totals_>(rank, 0, comm) : own;

                print_stats_per_rank(rank, its.sum, its.max, its.window, its.count);
            }
        }
        mpi_barrier(comm); // or the messages of all events would pile up at rank 0
    }

    UNITRACE_ITYR_NO_HOOKS_ void unitrace_print_sum_(const unitrace_totals_ &own) const
    {
        const auto comm = topology::mpicomm();
        const unitrace_totals_ all = { mpi_reduce_value(own.sum, 0, comm),
                                       mpi_reduce_value(own.max, 0, comm, MPI_MAX),
                                       mpi_reduce_value(own.window, 0, comm),
                                       mpi_reduce_value(own.count, 0, comm) };

        if (topology::my_rank() == 0)
            print_stats_sum(all.sum, all.max, all.window, all.count);
    }

    UNITRACE_ITYR_NO_HOOKS_ void unitrace_print_line_(const char *label,
                                                      const unitrace_totals_ &totals) const
    {
        const double share = totals.window ? double(totals.sum) / double(totals.window) : 0;

        std::printf("  %-22s%s : %10.6f %% ( %15ld ns / %15ld ns ) count: %10ld ave: %8ld ns "
                    "max: %8ld ns\n",
                    str().c_str(), label, 100 * share, long(totals.sum), long(totals.window),
                    long(totals.count), long(totals.count ? totals.sum / totals.count : 0),
                    long(totals.max));
    }

    event **unitrace_list_ = nullptr; // of the profiler that it is registered with
    event *unitrace_next_ = nullptr;
    uint32_t unitrace_region_ = 0;
    bool unitrace_is_named_ = false;
};

} // namespace ityr::common::profiler
