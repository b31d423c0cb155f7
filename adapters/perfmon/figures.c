#include "figures.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>

static const struct ut_perfmon_figure unknown;

static struct ut_perfmon_figure known(double value)
{
    return (struct ut_perfmon_figure){ true, value };
}

static struct ut_perfmon_figure increase(uint64_t from, uint64_t to)
{
    return to >= from ? known((double)(to - from)) : unknown;
}

static struct ut_perfmon_figure quotient(struct ut_perfmon_figure part,
                                         struct ut_perfmon_figure whole)
{
    /* Volatile, or the compiler may divide first and choose afterwards. */
    volatile double divisor = whole.value > 0 ? whole.value : 1;

    return part.is_known && whole.is_known && whole.value > 0 ? known(part.value / divisor)
                                                              : unknown;
}

/* A process counts the same events all along, but a reading may lack them all. */
static struct ut_perfmon_figure counted(const unitrace_usage *from, const unitrace_usage *to,
                                        const char *event)
{
    for (uint32_t i = 0; i < from->event_count && i < to->event_count; i++) {
        if (strcmp(to->events[i].name, event) == 0)
            return increase(from->events[i].count, to->events[i].count);
    }
    return unknown;
}

/* Some processors count accesses, but not hits. */
static struct ut_perfmon_figure l1_hit_percent(const unitrace_usage *from, const unitrace_usage *to)
{
    struct ut_perfmon_figure misses = counted(from, to, "PAPI_L1_DCM");
    struct ut_perfmon_figure hits = counted(from, to, "PAPI_L1_DCH");
    struct ut_perfmon_figure accesses = counted(from, to, "PAPI_L1_DCA");

    if (!hits.is_known && accesses.is_known && accesses.value >= misses.value)
        hits = known(accesses.value - misses.value);
    if (!hits.is_known || !misses.is_known)
        return unknown;
    return quotient(known(100 * hits.value), known(hits.value + misses.value));
}

/* The original's MB is 1000 of the kernel's kB. */
static struct ut_perfmon_figure megabytes(uint64_t bytes)
{
    return bytes > 0 ? known((double)bytes / 1024 / 1000) : unknown;
}

struct ut_perfmon_figures ut_perfmon_figures(const unitrace_usage *from, const unitrace_usage *to)
{
    struct ut_perfmon_figure real_ns = increase(from->now_ns, to->now_ns);
    struct ut_perfmon_figure operations = counted(from, to, "PAPI_FP_OPS");

    return (struct ut_perfmon_figures){
        .real_s = quotient(real_ns, known(1e9)),
        .process_s = quotient(increase(from->cpu_ns, to->cpu_ns), known(1e9)),
        .gflops = quotient(operations, real_ns),
        .giga_operations = quotient(operations, known(1e9)),
        .l1_hit_percent = l1_hit_percent(from, to),
        .virtual_mb = megabytes(to->virtual_bytes),
        .peak_virtual_mb = megabytes(to->peak_virtual_bytes),
        .peak_resident_mb = megabytes(to->peak_resident_bytes),
        .node_free_mb = megabytes(to->node_free_bytes),
    };
}

struct ut_perfmon_text ut_perfmon_text(struct ut_perfmon_figure figure, int decimals)
{
    struct ut_perfmon_text text = { "-" };
    locale_t plain = figure.is_known ? newlocale(LC_ALL_MASK, "C", (locale_t)0) : (locale_t)0;

    if (plain) {
        locale_t own = uselocale(plain);

        snprintf(text.characters, sizeof text.characters, "%.*f", decimals, figure.value);
        uselocale(own);
        freelocale(plain);
    }
    return text;
}
