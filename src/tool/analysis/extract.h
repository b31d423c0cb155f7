/* A part of a trace. */
#ifndef UT_EXTRACT_H
#define UT_EXTRACT_H

#include "base/must.h"

struct ut_rank_range {
    uint32_t first, last;
};

struct ut_extract {
    uint64_t from_ns, to_ns;
    struct ut_bytes ranks; /* struct ut_rank_range; none means all */
};

#define UT_WHOLE_TRACE ((struct ut_extract){ .to_ns = UINT64_MAX })

static inline bool ut_extract_has_rank(const struct ut_extract *extract, uint32_t rank)
{
    UT_EACH(const struct ut_rank_range, range, extract->ranks) {
        if (rank >= range->first && rank <= range->last)
            return true;
    }
    return extract->ranks.size == 0;
}

static inline bool ut_extract_has_time(const struct ut_extract *extract, uint64_t ns)
{
    return ns >= extract->from_ns && ns <= extract->to_ns;
}

#endif
