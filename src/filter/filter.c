#include "filter/filter.h"

#include "base/memory.h"
#include "base/short_names.h"
#include "base/text.h"
#include "filter/rules.h"

#include <fnmatch.h>

enum { TARGET = UT_RULE_ON_FILE | UT_RULE_ON_SYMBOL | UT_RULE_APART };

/* Rules lie in the order of the file, so the later one has the higher address. */
struct winners {
    const char *last, *last_apart;
};

/* A terminated copy of a part of a text. The stack may be small, and malloc may be running. */
struct copy {
    char *text; /* NULL if memory has run out */
    size_t size;
    char few[512];
};

static char *make_copy(struct copy *copy, const char *text, size_t length)
{
    copy->size = length + 1;
    copy->text = copy->size <= sizeof copy->few ? copy->few : ut_pages_alloc(copy->size);
    if (copy->text)
        *(char *)mempcpy(copy->text, text, length) = '\0';
    return copy->text;
}

static void free_copy(struct copy *copy)
{
    if (copy->text != copy->few)
        ut_pages_free(copy->text, copy->size);
}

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

static void match_name(const struct ut_filter *filter, const char *name, struct copy *copy,
                       struct winners *winners)
{
    struct ut_span bare = ut_bare_name(name);

    match(filter, 0, name, winners);
    if (bare.text != name)
        match(filter, 0, bare.text, winners);
    if (bare.text[bare.length] && make_copy(copy, bare.text, bare.length)) {
        match(filter, 0, copy->text, winners);
        free_copy(copy);
    }
}

static void match_whole_symbol(const struct ut_filter *filter, const char *symbol,
                               struct winners *winners)
{
    /* Wildcards that are meant for names would match mangled ones by chance. */
    match_exactly(filter, 0, symbol, winners);
    match(filter, UT_RULE_ON_SYMBOL, symbol, winners);
}

/* Score-P knows a function by the symbol that it had before it became f.lto_priv.0 or f.isra.0. */
static void match_symbol(const struct ut_filter *filter, const char *symbol, struct copy *copy,
                         struct winners *winners)
{
    size_t length = strcspn(symbol, ".");

    match_whole_symbol(filter, symbol, winners);
    if (symbol[length] && make_copy(copy, symbol, length)) {
        match_whole_symbol(filter, copy->text, winners);
        free_copy(copy);
    }
}

/* People write a path as they gave it to the compiler, so each of its tails counts. */
static void match_tails(const struct ut_filter *filter, unsigned target, const char *file,
                        struct winners *winners)
{
    for (const char *tail = file; *tail; tail += *tail == '/') {
        match(filter, target, tail, winners);
        tail = strchrnul(tail, '/');
    }
}

/* Removes each "name/../", "./" and doubled slash. */
static void simplify(char *path)
{
    char *start = path + (*path == '/'), *end = start;

    for (const char *part = start, *next; *part; part = next) {
        size_t length = strcspn(part, "/");
        bool goes_up = ut_starts_with(part, "../");

        next = part + length + (part[length] == '/');
        if (goes_up && end > start) {
            char *slash = memrchr(start, '/', (size_t)(end - start - 1));

            end = slash ? slash + 1 : start;
        } else if (length > 0 && !ut_starts_with(part, "./")) {
            end = (char *)memmove(end, part, (size_t)(next - part)) + (next - part);
            start = goes_up ? end : start;
        }
    }
    *end = '\0';
}

/* For Score-P, build/../src/a.c is not in the directory build. */
static void match_file(const struct ut_filter *filter, const char *file, struct copy *copy,
                       struct winners *winners)
{
    match_tails(filter, UT_RULE_ON_FILE, file, winners);
    if (!make_copy(copy, file, strlen(file)))
        return;
    simplify(copy->text);
    if (strcmp(copy->text, file) != 0)
        match_tails(filter, UT_RULE_ON_FILE, copy->text, winners);
    match_tails(filter, UT_RULE_ON_FILE | UT_RULE_APART, copy->text, winners);
    free_copy(copy);
}

bool ut_filter_excludes(const struct ut_filter *filter, const char *name, const char *symbol,
                        const char *file)
{
    struct winners winners = { 0 };
    struct copy copy;

    if (filter->by_pattern.count == 0)
        return false;
    match_name(filter, name, &copy, &winners);
    if (*symbol)
        match_symbol(filter, symbol, &copy, &winners);
    else
        match(filter, UT_RULE_ON_SYMBOL, name, &winners);
    if (filter->needs_files)
        match_file(filter, file, &copy, &winners);
    return (winners.last && *winners.last & UT_RULE_EXCLUDES) ||
           (winners.last_apart && *winners.last_apart & UT_RULE_EXCLUDES);
}
