#include "metrics/components.h"

#include "base/compiler.h"
#include "base/text.h"

#include <string.h>

enum kind {
    HOST_SUMS, /* also any component that is not listed */
    THREAD_SUMS,
    PROCESS_SUMS,
    HOST_SENSORS,
    /* It follows the program's use of a runtime or of libsde. In our namespace it would load a
     * second copy of that, see nothing, and compete for the device. */
    OUT_OF_REACH,
};

/* From the source of PAPI 7.2. Names are in lower case. */
static const struct component {
    const char *name;
    enum kind kind;
    const char *sums; /* among sensors, the events with this in their name are sums */
} components[] = {
    { "perf_event", THREAD_SUMS, NULL },       { "perfnec", THREAD_SUMS, NULL },
    { "topdown", THREAD_SUMS, NULL },          { "io", PROCESS_SUMS, NULL },
    { "amd_smi", HOST_SENSORS, NULL },         { "coretemp", HOST_SENSORS, NULL },
    { "gaudi2", HOST_SENSORS, NULL },          { "host_micpower", HOST_SENSORS, NULL },
    { "libmsr", HOST_SENSORS, NULL },          { "lmsensors", HOST_SENSORS, NULL },
    { "micpower", HOST_SENSORS, NULL },        { "nvml", HOST_SENSORS, "total_energy_consumption" },
    { "powercap", HOST_SENSORS, "ENERGY_UJ" }, { "powercap_ppc", HOST_SENSORS, NULL },
    { "rapl", HOST_SENSORS, "_ENERGY" },       { "rocm_smi", HOST_SENSORS, "energy_count" },
    { "sensors_ppc", HOST_SENSORS, NULL },     { "vmware", HOST_SENSORS, NULL },
    { "appio", OUT_OF_REACH, NULL },           { "cuda", OUT_OF_REACH, NULL },
    { "intel_gpu", OUT_OF_REACH, NULL },       { "rocm", OUT_OF_REACH, NULL },
    { "rocp_sdk", OUT_OF_REACH, NULL },        { "sde", OUT_OF_REACH, NULL },
};

static struct component component_named(const char *name)
{
    for (size_t i = 0; i < UT_COUNT_OF(components); i++) {
        if (strcmp(name, components[i].name) == 0)
            return components[i];
    }
    return (struct component){ name, HOST_SUMS, NULL };
}

bool ut_component_is_prefix(const char *component, const char *event_name)
{
    size_t length = strcspn(event_name, ":,");

    return ut_starts_with(event_name + length, UT_COMPONENT_SEPARATOR) &&
           ut_text_is_word((struct ut_span){ event_name, length }, component, strlen(component));
}

bool ut_component_is_wanted(const char *component, const char *event_names)
{
    if (component_named(component).kind == OUT_OF_REACH)
        return false;
    /* The names of the uncore's events do not show their component. */
    if (!event_names || strcmp(component, UT_UNCORE_COMPONENT_NAME) == 0)
        return true;
    for (const char *name = event_names; name; name = strchr(name, ',')) {
        name += *name == ',';
        if (ut_component_is_prefix(component, name))
            return true;
    }
    return false;
}

bool ut_component_is_out_of_reach(const char *event_name)
{
    for (size_t i = 0; i < UT_COUNT_OF(components); i++) {
        if (ut_component_is_prefix(components[i].name, event_name))
            return components[i].kind == OUT_OF_REACH;
    }
    return false;
}

enum ut_event_scope ut_component_scope(const char *component)
{
    enum kind kind = component_named(component).kind;

    return kind == THREAD_SUMS    ? UT_PER_THREAD
           : kind == PROCESS_SUMS ? UT_PER_PROCESS
                                  : UT_PER_HOST;
}

bool ut_component_reads_level(const char *component, const char *event_name)
{
    struct component known = component_named(component);

    return known.kind == HOST_SENSORS && !(known.sums && strstr(event_name, known.sums));
}
