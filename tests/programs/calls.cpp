// For -finstrument-functions: each kind of C++ function, and exceptions. No header of the standard
// library is used, so the call tree is the same for all compilers.
static volatile int sink;

namespace mesh
{
struct Grid {
    explicit Grid(int cells) : cells(cells)
    {
    }
    ~Grid()
    {
        sink = 0;
    }
    int operator[](int index) const
    {
        return cells + index;
    }
    int cells; // NOLINT(misc-non-private-member-variables-in-classes)
};

template <typename Number> Number twice(Number value)
{
    return value + value;
}
} // namespace mesh

namespace
{
void relax(const mesh::Grid &grid)
{
    for (int i = 0; i < 4; i++)
        sink = mesh::twice(grid[i]);
}
} // namespace

static int factorial(int n) // NOLINT(misc-no-recursion)
{
    return n < 2 ? 1 : n * factorial(n - 1);
}

__attribute__((noinline)) void fail(int code)
{
    throw code;
}

// Its frame reaches further down the stack than those that an exception has left.
__attribute__((noinline)) void recover()
{
    volatile char large[4096];

    large[0] = 1;
    sink = large[0] == 1;
}

__attribute__((noinline)) void attempt(int code)
{
    if (code == 0)
        recover();
    fail(code);
    sink = 1;
}

int main() // NOLINT(bugprone-exception-escape)
{
    mesh::Grid grid(sink + 3);

    for (int step = 0; step < 5; step++) {
        relax(grid);
        try {
            attempt(step);
        } catch (int) {
            if (step % 2)
                recover();
        }
    }
    sink = static_cast<int>(mesh::twice(1.5)) + factorial(grid.cells);
    return 0;
}
