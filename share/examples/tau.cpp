/* Smooths a field, with TAU's macros. The report shows the timers under their C++ types, and the
 * change of each sweep among the counters. `--profile field` leaves the output out of it.
 *
 *     c++ -DPROFILING_ON tau.cpp $(pkg-config --cflags --libs unitrace-tau) */
#include <TAU.h>
#include <cstdio>
#include <vector>

template <class T> static T smooth(std::vector<T> &field)
{
    TAU_TYPE_STRING(type, CT(field[0]) + " (vector &)");
    TAU_PROFILE("smooth()", type, TAU_FIELD);
    T change = 0;

    for (std::size_t i = 1; i + 1 < field.size(); i++) {
        T mean = (field[i - 1] + field[i + 1]) / 2;

        change += mean - field[i];
        field[i] = mean;
    }
    return change;
}

int main(int argc, char **argv)
{
    TAU_PROFILE("main()", "int (int, char **)", TAU_DEFAULT);
    TAU_PROFILE_TIMER(output, "output", "", TAU_IO);
    TAU_REGISTER_EVENT(changes, "change");
    TAU_PROFILE_INIT(argc, argv);

    std::vector<double> field(5);
    double total = 0;

    field[0] = 1;
    for (int sweep = 0; sweep < 100; sweep++) {
        double change = smooth(field);

        TAU_EVENT(changes, change);
        total += change;
    }
    TAU_PROFILE_START(output);
    std::printf("%s: the middle is %.2f, the change %.2f\n", argc > 0 ? argv[0] : "", field[2],
                total);
    TAU_PROFILE_STOP(output);
    return 0;
}
