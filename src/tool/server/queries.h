/* The viewer's requests. Each has a name and a JSON object; the one without a name is the page. */
#ifndef UT_SERVER_QUERIES_H
#define UT_SERVER_QUERIES_H

#include "tool/report/report.h"

struct ut_reply {
    const char *problem; /* or NULL */
    bool is_page;        /* and not JSON */
};

/* Several threads may call this at once. */
struct ut_reply ut_query_answer(const struct ut_report *report, const char *name,
                                const struct ut_bytes *body, FILE *stream);

#endif
