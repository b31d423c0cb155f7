/* Stands for PAPI on a processor with four counters, which must not be read by another thread
 * unless their set is attached. Each event counts a fixed number for each page fault, times
 * STAND_IN_SCALE if that is set.
 *
 * With STAND_IN_HOSTS, a directory, it has further components, which describe their events as
 * PAPI's do. Their sums count a fixed number for each byte of the file HOST there, or for the
 * component io of the file PID. A process that starts a host's event adds its pid to HOST.starts.
 */
#include "newer_glibc.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COUNTERS = 4, SETS = 256 };
enum { PROCESSOR, UNCORE, RAPL, POWERCAP, NVML, CUDA, IO, PCP, COMPONENTS };

static PAPI_component_info_t components[COMPONENTS] = {
    { "perf_event", .fast_counter_read = 1 },
    { .name = "perf_event_uncore" },
    { .name = "rapl" },
    { .name = "powercap" },
    { .name = "nvml" },
    { .name = "cuda" },
    { .name = "io" },
    { .name = "pcp" },
};

static const struct {
    const char *name;
    double factor; /* 0: it is listed, but cannot be added */
    int component, data_type;
    const char *unit;
    int is_level;    /* it always reads as its factor */
    long long range; /* at which it starts from 0 again */
} events[] = {
    { "PAPI_TOT_INS", .factor = 30 },
    { "PAPI_TOT_CYC", .factor = 20 },
    { "PAPI_L1_DCM", .factor = 1 },
    { "PAPI_L1_DCA", .factor = 8 },
    { "PAPI_FP_OPS", .factor = 7 },
    { "PAPI_L3_TCM", .factor = 0 },
    { "PAPI_L1_DCH", .factor = 4 },
    { "skx_unc_imc0::UNC_M_CAS_COUNT:cpu=0", .factor = 3, UNCORE },
    { "rapl:::PACKAGE_ENERGY:PACKAGE0", .factor = 1000, RAPL, PAPI_DATATYPE_UINT64, "nJ" },
    { "rapl:::THERMAL_SPEC:PACKAGE0", .factor = 142.5, RAPL, PAPI_DATATYPE_FP64, "W", 1 },
    { "powercap:::ENERGY_UJ:ZONE0", .factor = 1, POWERCAP, .range = 100 },
    { "nvml:::Tesla:device_0:temperature", .factor = -12, NVML, .is_level = 1 },
    { "nvml:::Tesla:device_0:power", .factor = 250001, NVML, .unit = "mW", .is_level = 1 },
    { "cuda:::dram__bytes", .factor = 1, CUDA },
    { "io:::wchar", .factor = 1, IO },
    { "pcp:::kernel.all.cpu.user", .factor = 0.125, PCP, PAPI_DATATYPE_FP64, "s" },
};

enum { EVENTS = sizeof events / sizeof *events };

static struct {
    int count, codes[COUNTERS], thread, is_attached, component;
    long long start;
} sets[SETS];
static int set_count;
static long long scale = 1;

/* Like PAPI's own variables, it gets its memory from the program's malloc when a thread first uses
 * it. */
static _Thread_local volatile int thread_s_sets;

static int code_of(int event)
{
    return event | (events[event].component == PROCESSOR ? PAPI_PRESET_MASK : PAPI_NATIVE_MASK);
}

static int event_of(int code)
{
    return code & 0xffff;
}

static int is_enabled(int component)
{
    return PAPI_get_component_info(component) && !components[component].disabled;
}

static void name_file(char path[4096], int component, const char *suffix)
{
    char name[256];

    if (component == IO)
        snprintf(name, sizeof name, "%d", getpid());
    else
        gethostname(name, sizeof name);
    snprintf(path, 4096, "%s/%s%s", getenv("STAND_IN_HOSTS"), name, suffix);
}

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

static long long activity_of(int set)
{
    char path[4096];
    struct stat status;

    if (sets[set].component == PROCESSOR)
        return scale * faults_of(sets[set].thread);
    name_file(path, sets[set].component, "");
    return stat(path, &status) == 0 ? status.st_size : 0;
}

int PAPI_disable_component(int component)
{
    components[component].disabled = 1;
    return PAPI_OK;
}

/* Like PAPI's, its components for GPUs load their vendor's library into the global scope. */
int PAPI_library_init(int version)
{
    const char *text = getenv("STAND_IN_SCALE");

    if (text)
        scale = strtoll(text, NULL, 10);
    if (is_enabled(CUDA))
        dlopen("libcuda_stand_in.so", RTLD_NOW | RTLD_GLOBAL);
    if (is_enabled(NVML))
        dlopen("libvendor.so", RTLD_NOW | RTLD_GLOBAL);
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
        if (strcasecmp(name, events[i].name) == 0 && is_enabled(events[i].component)) {
            *code = code_of(i);
            return PAPI_OK;
        }
    }
    return PAPI_ENOEVNT;
}

int PAPI_get_event_info(int code, PAPI_event_info_t *info)
{
    int event = event_of(code);

    memset(info, 0, sizeof *info);
    snprintf(info->symbol, sizeof info->symbol, "%s", events[event].name);
    if (events[event].component == UNCORE)
        *strrchr(info->symbol, ':') = '\0';
    snprintf(info->units, sizeof info->units, "%s", events[event].unit ? events[event].unit : "");
    info->component_index = events[event].component;
    info->data_type = events[event].data_type;
    return PAPI_OK;
}

int PAPI_enum_cmp_event(int *code, int step, int component)
{
    for (int event = event_of(*code) + (step != PAPI_ENUM_FIRST); event < EVENTS; event++) {
        if (events[event].component == component && is_enabled(component) &&
            (code_of(event) < 0) == (*code < 0)) {
            *code = code_of(event);
            return PAPI_OK;
        }
    }
    return PAPI_ENOEVNT;
}

const PAPI_component_info_t *PAPI_get_component_info(int component)
{
    return component < (getenv("STAND_IN_HOSTS") ? COMPONENTS : 1) ? &components[component] : NULL;
}

int PAPI_create_eventset(int *set)
{
    thread_s_sets++;
    sets[ *set = set_count++].thread = gettid();
    return PAPI_OK;
}

int PAPI_assign_eventset_component(int set, int component)
{
    sets[set].component = component;
    return is_enabled(component) ? PAPI_OK : PAPI_EINVAL;
}

int PAPI_attach(int set, unsigned long thread)
{
    sets[set].thread = (int)thread;
    sets[set].is_attached = 1;
    return PAPI_OK;
}

int PAPI_add_event(int set, int code)
{
    if (events[event_of(code)].factor == 0)
        return PAPI_ENOEVNT;
    if (sets[set].count == COUNTERS)
        return PAPI_ECNFLCT;
    sets[set].codes[sets[set].count++] = event_of(code);
    return PAPI_OK;
}

int PAPI_start(int set)
{
    char path[4096];

    if (sets[set].component != PROCESSOR) {
        name_file(path, sets[set].component, ".starts");

        int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);

        dprintf(fd, "%d\n", getpid());
        close(fd);
    }
    sets[set].start = activity_of(set);
    return PAPI_OK;
}

int PAPI_read(int set, long long *values)
{
    if (sets[set].component == PROCESSOR && !sets[set].is_attached && sets[set].thread != gettid())
        abort();

    long long activity = activity_of(set) - sets[set].start;

    for (int i = 0; i < sets[set].count; i++) {
        int event = sets[set].codes[i];
        long long times = events[event].is_level ? 1 : activity;

        if (events[event].data_type == PAPI_DATATYPE_FP64)
            memcpy(&values[i], &(double){ events[event].factor * (double)times }, sizeof *values);
        else
            values[i] = (long long)events[event].factor * times;
        if (events[event].range)
            values[i] %= events[event].range;
    }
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
