// Counts an event for objects at as many addresses as the second argument says, or runs as many
// threads. It prints its peak memory in KiB.
#include <HPCxx_Profile.h>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <string>
#include <thread>

int main(int, char **argv)
{
    static char space[1 << 20];

    hpcxx_ProfileInit(0);
    for (long i = std::strtol(argv[2], nullptr, 10); i > 0; i--) {
        if (std::string(argv[1]) == "threads")
            std::thread([] { HPCxx_ThProfiler visit(1); }).join();
        else
            hpcxx_ProfileIncrementCounter(&space[i], 40);
    }

    std::ifstream status("/proc/self/status");
    std::string word;

    while (status >> word && word != "VmHWM:")
        continue;
    status >> word;
    std::cout << word << (space[0] ? "" : "\n");
}
