#include "symbols/bfd/demangle.h"

#include "base/bytes.h"
#include "base/checksum.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/records.h"

#include <string.h>
#include <ucontext.h>

/* From libiberty's demangle.h, which not every system has beside bfd.h. libbfd has the code. */
enum { WITH_PARAMETERS = 1 << 0, WITH_QUALIFIERS = 1 << 1, OF_ANY_LENGTH = 1 << 18 };
__attribute__((visibility("default"))) int
cplus_demangle_v3_callback(const char *symbol, int options,
                           void (*take)(const char *text, size_t size, void *context),
                           void *context);

enum { MOST_OUTPUT = 1 << 20, LONGEST_FOLDED = 400, DEEPEST_FOLD = 64 };
enum { USUAL_STACK = 2 << 20, LARGEST_STACK = 1 << 30 };

enum outcome { WHOLE, TOO_LONG, FAILED };

/* The demangler runs on a stack of its own. It allocates nothing, so it can be left at any point.
 */
static struct {
    const char *symbol;
    int options;
    size_t limit;
    struct ut_bytes *name;
    enum outcome outcome;
    ucontext_t caller, demangler;
    void *usual_stack;
} run;

static void take_output(const char *text, size_t size, void *unused)
{
    (void)unused;
    ut_bytes_put(run.name, text, size);
    if (run.name->size > run.limit || run.name->failed) {
        run.outcome = TOO_LONG;
        setcontext(&run.caller);
    }
}

static void call_demangler(void)
{
    if (cplus_demangle_v3_callback(run.symbol, run.options, take_output, NULL))
        run.outcome = WHOLE;
}

/* In a program with AddressSanitizer, swapcontext would print a warning. */
static UT_NOINLINE void call_demangler_on(void *stack, size_t size)
{
    volatile bool has_run = false;

    getcontext(&run.demangler);
    run.demangler.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = size };
    run.demangler.uc_link = &run.caller;
    makecontext(&run.demangler, call_demangler, 0);
    getcontext(&run.caller);
    if (has_run)
        return;
    has_run = true;
    setcontext(&run.demangler);
}

/* The demangler's arrays and recursion grow with the symbol's length. One array has room for each
 * template (I) with each reference (R or O), and may count both twice. */
static size_t stack_size_for(const char *symbol)
{
    enum { FOR_PRINTING = 1 << 20, PER_CHARACTER = 512, PER_PAIR = 64 };
    size_t length = 0, templates = 0, references = 0;

    for (; symbol[length]; length++) {
        templates += symbol[length] == 'I';
        references += symbol[length] == 'R' || symbol[length] == 'O';
    }
    return UT_MAX(FOR_PRINTING + PER_CHARACTER * length + PER_PAIR * templates * references,
                  USUAL_STACK);
}

static enum outcome demangle_into(struct ut_bytes *name, const char *symbol, int options,
                                  size_t limit)
{
    size_t size = stack_size_for(symbol);

    if (!run.usual_stack)
        run.usual_stack = ut_pages_alloc(USUAL_STACK);

    void *stack = size == USUAL_STACK     ? run.usual_stack
                  : size <= LARGEST_STACK ? ut_pages_alloc(size)
                                          : NULL;

    name->size = 0;
    run.symbol = symbol;
    run.options = options | WITH_QUALIFIERS | OF_ANY_LENGTH;
    run.limit = limit;
    run.name = name;
    run.outcome = FAILED;
    if (stack)
        call_demangler_on(stack, size);
    if (stack != run.usual_stack)
        ut_pages_free(stack, size);
    return run.outcome;
}

/* How the depth of template arguments changes at a character. */
static int nesting_at(const char *name, size_t index, size_t depth)
{
    size_t start = index;

    while (start > 0 && index - start < 2 && strchr("<>-=", name[start - 1]))
        start--;

    size_t length = strlen("operator");
    bool is_sign = start >= length && memcmp(name + start - length, "operator", length) == 0;

    if (name[index] == '<')
        return !is_sign && (index == 0 || name[index - 1] != ')' || depth == 0);
    return name[index] == '>' && !is_sign && depth > 0 && name[index - 1] != '-' ? -1 : 0;
}

/* Writes "..." for the template arguments below a depth. False if the result is too long. */
static bool fold(struct ut_bytes *folded, const struct ut_bytes *name, size_t deepest)
{
    folded->size = 0;
    for (size_t i = 0, depth = 0; i < name->size && folded->size <= LONGEST_FOLDED; i++) {
        bool is_bracket = name->data[i] == '<' || name->data[i] == '>';
        int change = is_bracket ? nesting_at(name->data, i, depth) : 0;

        depth -= change < 0;
        if (depth <= deepest)
            ut_bytes_put(folded, &name->data[i], 1);
        if (change > 0 && depth++ == deepest)
            ut_bytes_printf(folded, "...");
    }
    return folded->size <= LONGEST_FOLDED;
}

/* Gives the text of a name that is too long or that the demangler has given up on, such as one that
 * nests hundreds of templates. The function's own name comes first in it. */
static void abridge(struct ut_bytes *abridged, const char *symbol, uint64_t hash)
{
    struct ut_bytes name = { 0 };
    enum outcome outcome = demangle_into(&name, symbol, 0, MOST_OUTPUT);
    size_t deepest = 0;

    abridged->size = 0;
    if (!name.failed && (outcome != FAILED || name.size > LONGEST_FOLDED)) {
        while (deepest < DEEPEST_FOLD && fold(abridged, &name, deepest + 1))
            deepest++;
        fold(abridged, &name, deepest);
        ut_bytes_printf(abridged, outcome == WHOLE ? "(" UT_CUT_MARK ")" : UT_CUT_MARK, hash);
    }
    ut_bytes_free(&name);
}

static char *take_text(struct ut_bytes *bytes)
{
    char *text = bytes->size > 0 && !bytes->failed ? strndup(bytes->data, bytes->size) : NULL;

    ut_bytes_free(bytes);
    return text;
}

char *ut_demangle(const char *symbol)
{
    /* Abridging takes milliseconds, and each address in a function asks for its name. */
    static struct ut_map abridged_by_hash;
    uint64_t hash = XXH64(symbol, strlen(symbol), 0);
    struct ut_map_slot *slot = ut_map_find(&abridged_by_hash, hash | 1);
    struct ut_bytes name = { 0 };

    if (slot && slot->pointer)
        return strdup(slot->pointer);
    if (demangle_into(&name, symbol, WITH_PARAMETERS, UT_MAX_TEXT) == WHOLE)
        return take_text(&name);
    abridge(&name, symbol, hash);

    char *text = take_text(&name);

    if (text && (slot = ut_map_obtain(&abridged_by_hash, hash | 1)))
        slot->pointer = strdup(text);
    return text;
}
