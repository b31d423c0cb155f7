/* What the parts of the text report share. */
#ifndef UT_PAGE_H
#define UT_PAGE_H

#include "tool/report/report.h"
#include "tool/report/terminal.h"

struct ut_page {
    const struct ut_report *report;
    FILE *stream;
    int width;
    struct ut_bytes line;
};

static inline void ut_page_end_paragraph(struct ut_page *page)
{
    ut_terminal_put_paragraph(page->stream, ut_bytes_text(&page->line), page->width);
    page->line.size = 0;
}

static inline void ut_page_put_rest(const struct ut_page *page, size_t count)
{
    if (count > 0)
        fprintf(page->stream, "  and %zu more; --all shows them\n", count);
}

/* What opens the report; and the figures behind that. */
void ut_page_put_findings(struct ut_page *page);
void ut_page_put_analysis(struct ut_page *page);

/* The times and the metrics of the report's rows. False if memory has run out. */
bool ut_page_put_tables(struct ut_page *page);

#endif
