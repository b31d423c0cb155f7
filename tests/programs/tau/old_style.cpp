/* In the style of POOMA and IPPL: types from CT, std::string everywhere, semicolons left out, and
 * the headers that TAU happens to include. It prints the arguments that are left to it. */
#define TAU_BLITZ TAU_USER1
#include "Profile/Profiler.h"

#include <cstdio>

#ifdef PROFILING_ON
static int names_made;

static string counted_name()
{
    names_made++;
    return "assign()";
}
#endif

/* clang-format off */
template <class T, unsigned Dim> struct Field {
    Field() : total()
    {
        TAU_TYPE_STRING(taustr, CT(*this) + " (void)")
        TAU_PROFILE("Field::Field()", taustr, TAU_FIELD)
    }

    template <class Value> void assign(const Value &value)
    {
        TAU_TYPE_STRING(taustr, "void (" + CT(*this) + ", " + CT(value) + " )");
        TAU_PROFILE(counted_name(), taustr, TAU_FIELD | TAU_ASSIGN);
        TAU_PROFILE_TIMER(looptimer, "  assign-loop", taustr, TAU_PETE)
        TAU_PROFILE_STMT(vector<string> leaked(1, taustr))

        TAU_PROFILE_START(looptimer)
        total += static_cast<T>(value);
        TAU_PROFILE_STOP(looptimer)
    }

    T sum() const { return total; }

  private:
    T total;
};

static struct Ippl {
    Ippl() { TAU_PROFILE("Ippl::Ippl()", "void ()", TAU_UTILITY) }
    ~Ippl() { TAU_PROFILE("Ippl::~Ippl()", "void ()", TAU_UTILITY) }
} ippl;

static int descend(int depth) // NOLINT(misc-no-recursion)
{
    TAU_PROFILE("descend()", " ", TAU_BLITZ)
    if (depth == 0)
        throw 7;
    return descend(depth - 1);
}

static void others()
{
    { TAU_PROFILE(string("write()"), "", TAU_IO) }
    { TAU_PROFILE("mesh()", "", TAU_MESHES) }
    { TAU_PROFILE("send()", "", TAU_MESSAGE) }
    { TAU_PROFILE("push()", "", TAU_PARTICLE) }
    { TAU_PROFILE("solve()", "", TAU_GET_PROFILE_GROUP(string("solver"))) }
}
/* clang-format on */

int main(int argc, char **argv)
{
    TAU_PROFILE("main()", "int (int, char **)", TAU_DEFAULT);
#ifdef KEEPS_ARGUMENTS
    TAU_PROFILE_INIT(argc, argv);
#else
    TAU_INIT(&argc, &argv);
#endif

    Field<double, 3> density;
    Field<int, 2> mask;

    for (int step = 0; step < 5; step++) {
        density.assign(0.5);
        density.assign(step);
        mask.assign(step);
    }
    try {
        descend(2);
    } catch (int) {
        others();
    }
    for (int i = 1; i < argc; i++)
        std::printf("%s ", argv[i]);
    std::printf("%g %d\n", density.sum(), mask.sum());
#ifdef PROFILING_ON
    return names_made != 3 || RtsLayer::myNode() + RtsLayer::myContext() + RtsLayer::myThread();
#else
    return 0;
#endif
}
