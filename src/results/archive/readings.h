/* One location's PAPI totals, which go before each of its enters and leaves. */
#ifndef UT_ARCHIVE_READINGS_H
#define UT_ARCHIVE_READINGS_H

#include "model/quantity.h"
#include "results/archive/encoder.h"
#include "results/archive/ids.h"

/* The thread's own events form one class. Each event of a host or a process has a class to itself,
 * since ranks may count different ones. */
struct ut_readings {
    uint8_t count, class_count;
    struct {
        OTF2_MetricRef id;
        uint8_t first, count;
    } classes[UT_MAX_EVENTS];
    uint32_t metrics[UT_MAX_EVENTS]; /* the spool's ids */
    OTF2_Type types[UT_MAX_EVENTS];
    OTF2_MetricValue values[UT_MAX_EVENTS];
    OTF2_MetricValue written[UT_MAX_EVENTS];
    OTF2_TimeStamp written_at;
    bool has_written;
};

static inline OTF2_Type ut_value_type_in_archive(uint32_t quantity, OTF2_Type by_default)
{
    uint32_t type = UT_QUANTITY_TYPE(quantity);

    return type == UT_VALUE_INT64    ? OTF2_TYPE_INT64
           : type == UT_VALUE_UINT64 ? OTF2_TYPE_UINT64
           : type == UT_VALUE_DOUBLE ? OTF2_TYPE_DOUBLE
                                     : by_default;
}

/* Before the first enter: adds the events that each thread counts, or those that only the main
 * thread is charged for. */
void ut_readings_add_thread_events(struct ut_readings *readings, const struct ut_unified *unified);
void ut_readings_add_shared_events(struct ut_readings *readings, const struct ut_unified *unified);

void ut_readings_take(struct ut_readings *readings, uint32_t metric, uint64_t total);

/* The totals were read at `read_at`. A sampled frame may begin or end before that, and then gets
 * values between them and those that were written last. */
void ut_readings_write(struct ut_readings *readings, struct ut_encoder *encoder, OTF2_TimeStamp now,
                       OTF2_TimeStamp read_at);

#endif
