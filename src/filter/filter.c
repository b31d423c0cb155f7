#include "filter/filter.h"

#include "base/memory.h"
#include "base/text.h"
#include "filter/rules.h"

#include <fnmatch.h>
#include <stdio.h>

enum { LONGEST_BARE_NAME = 512, TARGET = UT_RULE_ON_FILE | UT_RULE_ON_SYMBOL | UT_RULE_APART };

/* Rules lie in the order of the file, so the later one has the higher address. */
struct winners {
    const char *last, *last_apart;
};

static uint64_t key_of(unsigned target, const char *text)
{
    return ut_hash_bytes(target, text, strlen(text)) | 1;
}

bool ut_filter_init(struct ut_filter *filter, const char *rules, size_t size)
{
    *filter = (struct ut_filter){ .wildcard_bytes = (size / 3 + 1) * sizeof(void *) };
    filter->wildcards = ut_pages_alloc(filter->wildcard_bytes);
    if (!filter->wildcards)
        return false;
    for (const char *rule = rules; rule + 2 < rules + size; rule += strlen(rule) + 1) {
        if (!rule[0] || !rule[1])
            continue;

        struct ut_map_slot *slot =
            ut_map_obtain(&filter->by_pattern, key_of(*rule & TARGET, rule + 1));

        if (!slot)
            return false;
        slot->pointer = (void *)rule;
        if (strpbrk(rule + 1, UT_WILDCARDS))
            filter->wildcards[filter->wildcard_count++] = rule;
        filter->needs_files |= *rule & UT_RULE_ON_FILE;
    }
    return true;
}

void ut_filter_free(struct ut_filter *filter)
{
    ut_map_free(&filter->by_pattern);
    ut_pages_free(filter->wildcards, filter->wildcard_bytes);
}

static void offer(struct winners *winners, const char *rule)
{
    const char **best = *rule & UT_RULE_APART ? &winners->last_apart : &winners->last;

    if (!*best || rule > *best)
        *best = rule;
}

/* A name such as operator[] also matches itself, whatever its brackets mean in a pattern. */
static void match_exactly(const struct ut_filter *filter, unsigned target, const char *text,
                          struct winners *winners)
{
    const struct ut_map_slot *slot = ut_map_find(&filter->by_pattern, key_of(target, text));

    if (slot && strcmp((const char *)slot->pointer + 1, text) == 0)
        offer(winners, slot->pointer);
}

static void match(const struct ut_filter *filter, unsigned target, const char *text,
                  struct winners *winners)
{
    match_exactly(filter, target, text, winners);
    for (size_t i = filter->wildcard_count; i-- > 0;) {
        const char *rule = filter->wildcards[i];

        if ((*rule & TARGET) == target && fnmatch(rule + 1, text, 0) == 0) {
            offer(winners, rule);
            return;
        }
    }
}

static void match_names(const struct ut_filter *filter, const char *name, const char *symbol,
                        struct winners *winners)
{
    struct ut_span span = ut_text_bare_name(name);
    char bare[LONGEST_BARE_NAME];

    match(filter, 0, name, winners);
    if (span.text != name)
        match(filter, 0, span.text, winners);
    if (span.text[span.length]) {
        snprintf(bare, sizeof bare, "%.*s", (int)span.length, span.text);
        match(filter, 0, bare, winners);
    }
    /* Wildcards that are meant for names would match mangled ones by chance. */
    match_exactly(filter, 0, symbol, winners);
    match(filter, UT_RULE_ON_SYMBOL, *symbol ? symbol : name, winners);
}

/* People write a path as they gave it to the compiler, so each of its tails counts. */
static void match_files(const struct ut_filter *filter, const char *file, struct winners *winners)
{
    for (const char *tail = file; *tail; tail += *tail == '/') {
        match(filter, UT_RULE_ON_FILE, tail, winners);
        match(filter, UT_RULE_ON_FILE | UT_RULE_APART, tail, winners);
        tail = strchrnul(tail, '/');
    }
}

bool ut_filter_excludes(const struct ut_filter *filter, const char *name, const char *symbol,
                        const char *file)
{
    struct winners winners = { 0 };

    if (filter->by_pattern.count == 0)
        return false;
    match_names(filter, name, symbol, &winners);
    if (filter->needs_files)
        match_files(filter, file, &winners);
    return (winners.last && *winners.last & UT_RULE_EXCLUDES) ||
           (winners.last_apart && *winners.last_apart & UT_RULE_EXCLUDES);
}
