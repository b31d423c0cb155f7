#include "core/filter.h"

#include "core/process.h"
#include "core/warn.h"
#include "filter/filter.h"
#include "filter/rules.h"

#include <errno.h>

enum { UNJUDGED, INCLUDED, EXCLUDED };

static struct ut_filter filter;
const struct ut_spool_definition *ut_filter_rules;

void ut_filter_configure(void)
{
    char problem[UT_MESSAGE_SIZE];
    struct ut_rules read;

    if (!ut_settings.filter[0])
        return;
    if (!ut_rules_read(&read, ut_settings.filter, problem)) {
        ut_warn("%s; nothing is filtered", problem);
        return;
    }

    const struct ut_definition *stored =
        read.size
            ? ut_define((struct ut_definition_key){ .kind = UT_KIND_FILTER }, read.bytes, read.size)
            : NULL;

    if (stored && ut_filter_init(&filter, stored->stored->bytes, stored->stored->size))
        ut_filter_rules = stored->stored;
    ut_rules_free(&read);
}

bool ut_filter_excludes_region(struct ut_definition *region)
{
    if (UT_LIKELY(!ut_filter_rules))
        return false;
    if (region->verdict == UNJUDGED) {
        const char *name = region->stored->bytes;
        const char *file = ut_definition_second_text(region);
        int saved_errno = errno;

        region->verdict = ut_filter_excludes(&filter, name, "", file) ? EXCLUDED : INCLUDED;
        errno = saved_errno;
    }
    return region->verdict == EXCLUDED;
}
