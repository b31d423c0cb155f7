// An Itoyori program with an event of its own. Nothing in it names unitrace.
//
//   mpicxx -std=c++17 -DITYR_PROFILER_MODE=stats $(pkg-config --cflags unitrace-itoyori)
//       -I ITOYORI/include itoyori.cpp $(pkg-config --libs unitrace-itoyori)
//   mpirun -n 2 ./a.out && unitrace report
#if __has_include(<ityr/ityr.hpp>)
#include <ityr/ityr.hpp>
#include <unistd.h>

struct tile_event : ityr::common::profiler::event {
    using event::event;

    std::string str() const override
    {
        return "tile";
    }
};

int main()
{
    ityr::init();
    {
        const ityr::common::profiler::event_initializer<tile_event> initializer;

        ityr::profiler_begin();
        for (int tile = 0; tile < 10; tile++) {
            ITYR_PROFILER_RECORD(tile_event);
            usleep(1000);
        }
        ityr::profiler_end();
        ityr::profiler_flush();
    }
    ityr::fini();
}
#else
#include <cstdio>

int main()
{
    std::fputs("This example was built without Itoyori's headers on the include path.\n", stderr);
    return 1;
}
#endif
