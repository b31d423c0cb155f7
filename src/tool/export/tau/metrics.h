/* The metrics of an export, each of which gets a set of files, and their names. */
#ifndef UT_TAU_METRICS_H
#define UT_TAU_METRICS_H

#include "profile/reader.h"

#define UT_TAU_TIME UINT32_MAX
#define UT_TAU_FOLDER_PREFIX "MULTI__"

enum { UT_TAU_METRIC_NAME_SIZE = 224, UT_TAU_WORD_SIZE = 64 };

struct ut_tau_metric {
    uint32_t id; /* the profile's metric, or UT_TAU_TIME */
    char name[UT_TAU_METRIC_NAME_SIZE];
    char folder[sizeof UT_TAU_FOLDER_PREFIX + UT_TAU_METRIC_NAME_SIZE];
    char word[UT_TAU_WORD_SIZE]; /* for a file's first line */
};

struct ut_tau_metrics UT_VECTOR(struct ut_tau_metric);

/* Appends time, and each metric that has a value somewhere. No two get the same name or folder.
 * False if memory has run out. */
bool ut_tau_metrics_list(struct ut_tau_metrics *metrics, const struct ut_profile *profile);

#endif
