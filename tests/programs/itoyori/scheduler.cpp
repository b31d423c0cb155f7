// Uses the profiler as Itoyori's scheduler does. The argument names the case.
#include "ityr/ityr.hpp"

#include <cerrno>
#include <unistd.h>

using namespace ityr;
using common::topology::my_rank;

// The real clock has to keep ahead, because unitrace takes no time that is still to come.
static void pass(unsigned milliseconds)
{
    usleep(milliseconds * 1000);
    common::wallclock::scripted_ns += wallclock_t{ milliseconds } * 1000000;
}

static void try_steal(rank_t victim, bool has_won, unsigned milliseconds)
{
    auto data = prof::interval_begin<steal>(victim);

    {
        ITYR_PROFILER_RECORD(rma_get, victim);
        pass(1);
    }
    pass(milliseconds - 1);
    prof::interval_end<steal>(data, has_won);
}

static void push_for(unsigned milliseconds)
{
    ITYR_PROFILER_RECORD(push);
    pass(milliseconds);
}

static void work()
{
    push_for(1); // before the window
    prof::switch_phase<phase_thread, phase_loop>();
    profiler_begin();
    errno = EDOM;
    pass(2);
    prof::switch_phase<phase_spmd, phase_loop>();
    try_steal(7, false, 2);
    try_steal(1 - my_rank(), true, 3 + my_rank());
    try_steal(7, false, 4);
    prof::switch_phase<phase_loop, phase_thread>();
    push_for(1);
    push_for(2);
    profiler_end();
    push_for(1); // after it
    profiler_flush();
    if (errno != EDOM)
        std::abort();
}

// Intervals that cross each other, the window's edges and a flush, and some that never end.
static void edges()
{
    profiler_flush();

    auto early = prof::interval_begin<rma_get>(1);
    auto lasting = prof::interval_begin<rma_get>(2);

    prof::interval_begin<rma_get>(3);
    pass(1);
    profiler_begin();
    pass(1);
    prof::interval_end<rma_get>(early);

    auto late = prof::interval_begin<rma_get>(4);

    profiler_end();
    prof::interval_end<rma_get>(late);
    profiler_flush();
    profiler_begin();
    for (int i = 0; i < 30000; i++) {
        ITYR_PROFILER_RECORD(rma_get, 5);
    }
    pass(1);
    prof::interval_end<rma_get>(lasting);
    for (int i = 0; i < 5000; i++)
        prof::interval_begin<rma_get>(3);
    try_steal(6, true, 1);
    profiler_end();
    profiler_flush();
}

struct labelled : event {
    labelled(prof::profiler_state &state, const char *name) : event(state), name(name)
    {
    }

    std::string str() const override
    {
        return name;
    }

  private:
    const char *name;
};

// An event that goes before the flush, then a second profiler that is never flushed.
static void lives()
{
    profiler_begin();
    {
        const prof::event_initializer<labelled> brief("brief, with a comma");
        ITYR_PROFILER_RECORD(labelled);
        pass(1);
    }
    profiler_end();
    profiler_flush();
    runtime::fini();
    runtime::init();
    profiler_begin();
    prof::switch_phase<phase_spmd, phase_thread>();
    try_steal(0, true, 1);
}

// Has no overloads for trace mode.
struct counted : event {
    using event::event;

    void interval_end(prof::mode_stats, wallclock_t now, wallclock_t began, int size)
    {
        is_large = size > 100;
        do_acc(now - began);
    }

    std::string str() const override
    {
        return is_large ? "large" : "small";
    }

  private:
    bool is_large = false;
};

// A task that is stolen takes an open interval to another rank.
template <typename Counted> static void stats_only()
{
    if constexpr (std::is_same_v<prof::mode, prof::mode_stats>) {
        const prof::event_initializer<Counted> initializer;
        const auto comm = common::topology::mpicomm();

        profiler_begin();
        pass(1);
        if (my_rank() == 0)
            common::mpi_send_value(prof::interval_begin<rma_get>(1), 1, 5, comm);
        pass(3);
        if (my_rank() == 1)
            prof::interval_end<rma_get>(
                common::mpi_recv_value<prof::interval_begin_data>(0, 5, comm));
        for (const int size : { 1, 1000, 2 })
            prof::interval_end<Counted>(prof::interval_begin<Counted>(), size);
        profiler_end();
    }
}

struct garbled : event {
    using event::event;

    void *trace_decoder(FILE *stream, void *, void *second) override
    {
        fputs("no numbers\n", stream);
        return second;
    }
};

static void misuse()
{
    const prof::event_initializer<garbled> initializer;

    profiler_begin();
    {
        ITYR_PROFILER_RECORD(labelled);
    }
    prof::switch_phase<phase_spmd, phase_loop>();
    pass(1);
    prof::switch_phase<phase_spmd, phase_thread>();
    if (std::is_same_v<prof::mode, prof::mode_trace>)
        prof::interval_end<push>({});
    {
        ITYR_PROFILER_RECORD(garbled);
    }
    profiler_end();
    profiler_flush();
}

int main(int argc, char **argv)
{
    const std::string wanted = argc > 1 ? argv[1] : "";

    init();
    if (wanted == "edges")
        edges();
    else if (wanted == "lives")
        lives();
    else if (wanted == "stats_only")
        stats_only<counted>();
    else if (wanted == "misuse")
        misuse();
    else
        work();
    fini();
}
