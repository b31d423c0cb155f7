#include "tool/export/tau/metrics.h"

#include "tool/export/names.h"
#include "tool/export/tau/text.h"

#include <stdio.h>

enum { SUFFIX_ROOM = 16 };

static void name_folder(struct ut_tau_metric *metric)
{
    snprintf(metric->folder, sizeof metric->folder, UT_TAU_FOLDER_PREFIX "%s", metric->name);
    for (char *at = metric->folder; (at = strpbrk(at, "/\\?%*:|\"<>= "));)
        *at = '_';
}

static void name_word(struct ut_tau_metric *metric)
{
    static const char start[] = "templated_functions_MULTI_";
    const char *name = metric->folder + strlen(UT_TAU_FOLDER_PREFIX);

    snprintf(metric->word, sizeof metric->word, "%s%.*s", start,
             (int)ut_tau_fitting_length(name, sizeof metric->word - sizeof start), name);

    /* pprof would show the values as microseconds. */
    for (char *at = metric->word; metric->id != UT_TAU_TIME && (at = strstr(at, "TIME"));)
        *at = 't';
}

static void add_metric(struct ut_tau_metrics *metrics, struct ut_catalog *folders, uint32_t id,
                       const char *name)
{
    struct ut_tau_metric metric = { .id = id };
    struct ut_bytes shown = { 0 };
    uint32_t taken = ut_catalog_size(folders), number = 0;

    ut_tau_put_name(&shown, name, UT_TAU_METRIC_NAME_SIZE - SUFFIX_ROOM);
    snprintf(metric.name, sizeof metric.name, "%s", ut_bytes_text(&shown));
    name_folder(&metric);
    for (unsigned copy = 2; (number = ut_text_number(folders, metric.folder)) < taken; copy++) {
        snprintf(metric.name, sizeof metric.name, "%s_%u", ut_bytes_text(&shown), copy);
        name_folder(&metric);
    }
    name_word(&metric);
    UT_PUSH(metrics, metric);
    metrics->failed |= shown.failed || number == UT_NO_TEXT;
    ut_bytes_free(&shown);
}

bool ut_tau_metrics_list(struct ut_tau_metrics *metrics, const struct ut_profile *profile)
{
    struct ut_catalog folders = { 0 };

    add_metric(metrics, &folders, UT_TAU_TIME, "TIME");
    for (uint32_t id = 0; id < profile->metrics.count; id++) {
        if (profile->metrics.items[id].last_location)
            add_metric(metrics, &folders, id, profile->metrics.items[id].name);
    }
    ut_catalog_free(&folders);
    return !metrics->failed;
}
