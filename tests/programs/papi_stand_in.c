/* Stands for PAPI on a processor with four counters, which must not be read by another thread
 * unless their set is attached. Each event counts a fixed number for each page fault, times
 * STAND_IN_SCALE if that is set. */
#include <fcntl.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COUNTERS = 4, SETS = 256 };

static const struct {
    const char *name;
    int per_fault; /* 0: it is listed, but cannot be added */
} events[] = {
    { "PAPI_TOT_INS", 30 }, { "PAPI_TOT_CYC", 20 }, { "PAPI_L1_DCM", 1 }, { "PAPI_L1_DCA", 8 },
    { "PAPI_FP_OPS", 7 },   { "PAPI_L3_TCM", 0 },   { "PAPI_L1_DCH", 4 },
};

enum { EVENTS = sizeof events / sizeof *events };

static struct {
    int count, codes[COUNTERS], thread, is_attached;
    long long start;
} sets[SETS];
static int set_count;
static long long scale = 1;

/* Field 10 of a thread's stat file. */
static long long faults_of(int thread)
{
    char text[512];

    snprintf(text, sizeof text, "/proc/self/task/%d/stat", thread);

    int fd = open(text, O_RDONLY);
    ssize_t length = read(fd, text, sizeof text - 1);

    close(fd);
    text[length > 0 ? length : 0] = '\0';

    const char *at = strrchr(text, ')');

    for (int field = 2; at && field < 10; field++)
        at = strchr(at + 1, ' ');
    return at ? strtoll(at, NULL, 10) : 0;
}

int PAPI_library_init(int version)
{
    const char *text = getenv("STAND_IN_SCALE");

    if (text)
        scale = strtoll(text, NULL, 10);
    return version;
}

int PAPI_thread_init(unsigned long (*id)(void))
{
    return id ? PAPI_OK : PAPI_EINVAL;
}

int PAPI_unregister_thread(void)
{
    return PAPI_OK;
}

char *PAPI_strerror(int error)
{
    return error ? "failed" : "fine";
}

int PAPI_event_name_to_code(const char *name, int *code)
{
    for (int i = 0; i < EVENTS; i++) {
        if (strcmp(name, events[i].name) == 0) {
            *code = PAPI_PRESET_MASK | i;
            return PAPI_OK;
        }
    }
    return PAPI_ENOEVNT;
}

int PAPI_get_event_info(int code, PAPI_event_info_t *info)
{
    memset(info, 0, sizeof *info);
    snprintf(info->symbol, sizeof info->symbol, "%s", events[code & PAPI_PRESET_AND_MASK].name);
    return PAPI_OK;
}

int PAPI_enum_cmp_event(int *code, int step, int component)
{
    *code += step != PAPI_ENUM_FIRST;
    return component == 0 && *code < 0 && (*code & PAPI_PRESET_AND_MASK) < EVENTS ? PAPI_OK
                                                                                  : PAPI_ENOEVNT;
}

const PAPI_component_info_t *PAPI_get_component_info(int component)
{
    static const PAPI_component_info_t info = { .fast_counter_read = 1 };

    return component == 0 ? &info : NULL;
}

int PAPI_create_eventset(int *set)
{
    sets[ *set = set_count++].thread = gettid();
    return PAPI_OK;
}

int PAPI_assign_eventset_component(int set, int component)
{
    return set >= 0 && component == 0 ? PAPI_OK : PAPI_EINVAL;
}

int PAPI_attach(int set, unsigned long thread)
{
    sets[set].thread = (int)thread;
    sets[set].is_attached = 1;
    return PAPI_OK;
}

int PAPI_add_event(int set, int code)
{
    if (events[code & PAPI_PRESET_AND_MASK].per_fault == 0)
        return PAPI_ENOEVNT;
    if (sets[set].count == COUNTERS)
        return PAPI_ECNFLCT;
    sets[set].codes[sets[set].count++] = code & PAPI_PRESET_AND_MASK;
    return PAPI_OK;
}

int PAPI_start(int set)
{
    sets[set].start = faults_of(sets[set].thread);
    return PAPI_OK;
}

int PAPI_read(int set, long long *values)
{
    if (!sets[set].is_attached && sets[set].thread != gettid())
        abort();

    long long faults = faults_of(sets[set].thread) - sets[set].start;

    for (int i = 0; i < sets[set].count; i++)
        values[i] = scale * faults * events[sets[set].codes[i]].per_fault;
    return PAPI_OK;
}

int PAPI_stop(int set, long long *values)
{
    return PAPI_read(set, values);
}

int PAPI_cleanup_eventset(int set)
{
    sets[set].count = 0;
    return PAPI_OK;
}

int PAPI_destroy_eventset(int *set)
{
    *set = PAPI_NULL;
    return PAPI_OK;
}
