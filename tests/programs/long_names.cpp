// For -finstrument-functions: functions with very long names. The Nth that main calls has N calls.
#ifndef LEVELS
#define LEVELS 12
#endif

template <class Left, class Right> struct Pair {
};
template <int Number> struct Leaf {
};

// Its name doubles with each level, while its symbol grows by a few bytes.
template <int Levels> struct Tree {
    using type = Pair<typename Tree<Levels - 1>::type, typename Tree<Levels - 1>::type>;
};
template <> struct Tree<0> {
    using type = Leaf<0>;
};

// Its symbol grows with its name.
template <int Length> struct List {
    using type = Pair<Leaf<Length>, typename List<Length - 1>::type>;
};
template <> struct List<0> {
    using type = Leaf<0>;
};

using Huge = Tree<LEVELS>::type;

template <class Type, int Number> void apply()
{
}

template <class Type> Type make(int)
{
    return {};
}

void take(Huge, int)
{
}

void take(Huge, long)
{
}

// GCC's symbols for these types hold a dot.
static enum { RED } colour;
static enum { ROUND } shape;

#define REPEAT(count, ...)                                                                         \
    for (int i = 0; i < (count); i++)                                                              \
    __VA_ARGS__

int main()
{
    REPEAT(1, apply<Huge, 1>());
    REPEAT(2, apply<Huge, 2>());
    REPEAT(3, make<Huge>(0));
    REPEAT(4, take(Huge(), 0));
    REPEAT(5, take(Huge(), 0L));
    REPEAT(6, apply<List<120>::type, 6>());
    REPEAT(7, apply<List<600>::type, 7>());
    REPEAT(8, apply<List<600>::type, 8>());
    REPEAT(9, apply<decltype(colour), 0>());
    REPEAT(10, apply<decltype(shape), 0>());
    return colour + shape;
}
