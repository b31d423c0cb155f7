/* One of TAU's nodes as a rank: its definitions, made from TAU's as they are used. */
#ifndef UT_TAU_NODE_H
#define UT_TAU_NODE_H

#include "tool/import/tau/edf.h"
#include "tool/import/tau/recorder.h"

/* Another node has recorded it on this one's behalf. */
struct ut_tau_remote_message {
    uint64_t ticks, order;
    struct ut_recorded_message message;
};

struct ut_tau_remote_messages UT_VECTOR(struct ut_tau_remote_message);

struct ut_tau_node {
    struct ut_builder builder;
    uint32_t program;      /* the main thread's root */
    struct ut_map defined; /* an event of the EDF and a kind -> definition */
    struct ut_bytes meter; /* the names of its metrics */
    uint32_t metric_count, communicator;
    int64_t wall_clock_s; /* 0 if unknown */
};

struct ut_tau_run {
    const char *spool_directory, *id;
    uint32_t ranks;
};

/* NULL without memory. */
struct ut_tau_node *ut_tau_node_new(const struct ut_tau_run *run, uint32_t rank, uint32_t number,
                                    const char *program);

/* The region, counter or metric that stands for an event. 0 for a metric past the limit. */
uint32_t ut_tau_node_define(struct ut_tau_node *node, const struct ut_edf_event *event,
                            enum ut_kind kind);
uint32_t ut_tau_node_communicator(struct ut_tau_node *node);

/* TAU traces its metadata as events that are named "key | value". */
#define UT_TAU_METADATA_MARK " | "
void ut_tau_node_add_metadata(struct ut_tau_node *node, const char *pair);

void ut_tau_node_start_thread(struct ut_tau_node *node, struct ut_recorder *recorder,
                              enum ut_location_kind kind);

static inline bool ut_tau_node_has_events(const struct ut_tau_node *node)
{
    return node && node->builder.header.start_ticks != UINT64_MAX;
}

/* After its threads are finished. False with errno. */
bool ut_tau_node_save(struct ut_tau_node *node, struct ut_tau_remote_messages *remote);
void ut_tau_node_free(struct ut_tau_node *node);

#endif
