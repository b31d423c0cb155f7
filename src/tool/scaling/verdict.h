/* Which part stops scaling first and why, and the study's findings in sentences. */
#ifndef UT_SCALING_VERDICT_H
#define UT_SCALING_VERDICT_H

#include "tool/scaling/study.h"

/* Of the run's time; from here on the time without a core and MPI's start-up are worth a word. */
#define UT_NOTABLE_SHARE 0.05

struct ut_verdict {
    const struct ut_part *part; /* NULL if the program scales at all sizes */
    size_t point;               /* at which it was chosen */
    size_t told_point;          /* the largest size if it loses the most there too; else `point` */
    size_t sentence;            /* the one that names the part */
    struct ut_field sentences;  /* a list; the most important comes first */
    struct ut_field notes;      /* likewise, of what limits the study */
};

struct ut_verdict ut_verdict_of(const struct ut_study *study);
void ut_verdict_free(struct ut_verdict *verdict);

/* One word, such as "serial", for why a part loses time at a size; NULL if it loses none. */
const char *ut_reason_key(const struct ut_study *study, const struct ut_part *part, size_t point);

/* The part that is forecast to lose the most at a size, or NULL. */
const struct ut_part *ut_forecast_limit(const struct ut_study *study, size_t forecast);

static inline double ut_time_with_cores(const struct ut_study *study, size_t point)
{
    return study->points.items[point].seconds - ut_no_core_at(study, point);
}

/* The time at the smallest size that a size is compared with. A lack of cores there must not make
 * the other sizes look better. */
static inline double ut_base_of(const struct ut_study *study, size_t point)
{
    return point == 0 ? study->points.items[0].seconds : ut_time_with_cores(study, 0);
}

/* How many times as much work is done in a second as at the smallest size. */
static inline double ut_speedup(const struct ut_study *study, double first, double seconds,
                                double size)
{
    return ut_ideal(study, first, size) / seconds * size / study->points.items[0].size;
}

/* Adds what a reader must know before trusting the figures. */
void ut_add_caveats(const struct ut_study *study, struct ut_field *notes);

/* Such as "1.25s" and "8 ranks". The texts last until the end of the enclosing block. */
#define UT_SECONDS_TEXT(seconds) ut_text_duration((char[UT_NUMBER_SIZE]){ 0 }, ut_ns_of(seconds))
#define UT_SIZE_NAME(study, size) ut_size_name((char[UT_NUMBER_SIZE]){ 0 }, study, size)

static inline const char *ut_size_name(char text[UT_NUMBER_SIZE], const struct ut_study *study,
                                       uint32_t size)
{
    snprintf(text, UT_NUMBER_SIZE, "%" PRIu32 " %s%s", size, study->unit, size == 1 ? "" : "s");
    return text;
}

#endif
