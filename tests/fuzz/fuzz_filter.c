/* A filter file. Its first line also serves as a name to judge. */
#include "support.h"

#include "filter/filter.h"
#include "filter/rules.h"

#include <string.h>

static void judge(const char *rules, size_t size, const char *name)
{
    struct ut_filter filter;

    if (ut_filter_init(&filter, rules, size)) {
        ut_filter_excludes(&filter, "main", "", "");
        ut_filter_excludes(&filter, "int ns::f<a, b>::operator[](int) const", "_ZN2ns1fEi",
                           "/src/lib/f.cpp");
        ut_filter_excludes(&filter, name, name, name);
    }
    ut_filter_free(&filter);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char problem[UT_MESSAGE_SIZE] = "", *name = strndup((const char *)data, UT_MIN(size, 600));
    struct ut_rules rules;

    scratch_clear();
    REQUIRE(name);
    name[strcspn(name, "\n")] = '\0';
    if (ut_rules_read(&rules, scratch_file("filter", data, size), problem)) {
        judge(rules.bytes, rules.size, name);
        ut_rules_free(&rules);
    } else {
        REQUIRE(strncmp(problem, "filter ", 7) == 0);
    }
    free(name);
    return 0;
}
