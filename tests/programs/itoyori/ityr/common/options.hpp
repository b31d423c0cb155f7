#pragma once

#include <cstdlib>

#ifndef ITYR_PROFILER_MODE
#define ITYR_PROFILER_MODE disabled
#endif

namespace ityr::common
{

struct prof_output_per_rank_option {
    static bool value()
    {
        const char *text = std::getenv("ITYR_PROF_OUTPUT_PER_RANK");

        return text && *text == '1';
    }
};

} // namespace ityr::common
