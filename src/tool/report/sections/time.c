/* How all time splits. */
#include "tool/report/sections/sections.h"

#define SHOWN 0.005 /* of all time */

static const struct {
    const char *key; /* NULL for the parts of unknown_s */
    const char *words;
} names[UT_TIME_PARTS] = {
    [UT_COMPUTING] = { "computing_s", "computing" },
    [UT_WITHOUT_CORE] = { "no_core_s", "without a core" },
    [UT_STALLED] = { "stalled_s", "held up by unitrace" },
    [UT_MPI_WAITING] = { "mpi_waiting_s", "waiting in MPI" },
    [UT_MPI_TRANSFER] = { "mpi_transfer_s", "transfer in MPI" },
    [UT_MPI_STARTUP] = { "mpi_startup_s", "MPI's start-up" },
    [UT_THREAD_WAITING] = { "thread_waiting_s", "waiting for threads" },
    [UT_DEVICE_WAITING] = { "device_waiting_s", "waiting for devices" },
    [UT_FILE_IO] = { "io_s", "I/O" },
    [UT_SLEEPING] = { "sleeping_s", "sleeping" },
    [UT_MPI_UNSPLIT] = { NULL, "waiting or transfer in MPI" },
    [UT_UNSEEN] = { NULL, "not seen" },
};

/* The longest parts come first. */
static struct ut_field describe(const struct ut_time_split *time, const char *key)
{
    struct ut_bytes text = { 0 };
    bool is_shown[UT_TIME_PARTS] = { false };

    ut_bytes_printf(&text, "All time is %s", UT_DURATION_TEXT(time->all_ns));
    for (int place = 0; place < UT_TIME_PARTS; place++) {
        int longest = -1;

        for (int part = 0; part < UT_TIME_PARTS; part++) {
            if (!is_shown[part] && (longest < 0 || time->of[part] > time->of[longest]))
                longest = part;
        }
        is_shown[longest] = true;
        if (ut_time_share(time, time->of[longest]) >= SHOWN)
            ut_bytes_printf(&text, "%s %.0f%% %s", place > 0 ? "," : ":",
                            100 * ut_time_share(time, time->of[longest]), names[longest].words);
    }
    ut_bytes_printf(&text, ".");
    return ut_field_take(key, &text);
}

static void build(const struct ut_report *report, struct ut_field *fields)
{
    const struct ut_time_split *time = &report->time;
    struct ut_field parts = UT_FIELDS("time", UT_DURATION("all_s", time->all_ns));
    uint64_t unknown_ns = 0;

    for (int part = 0; part < UT_TIME_PARTS; part++) {
        if (names[part].key)
            UT_ADD(&parts, UT_DURATION(names[part].key, time->of[part]));
        else
            unknown_ns += time->of[part];
    }
    UT_ADD(&parts, UT_DURATION("unknown_s", unknown_ns), UT_NO_JSON(describe(time, "words")),
           UT_PROSE_IF(time->all_ns > 0, "{words}"));
    UT_ADD(fields, parts);
}

static void page_data(const struct ut_report *report, struct ut_field *data)
{
    UT_ADD(data, describe(&report->time, "timeText"), UT_DURATION("allTime", report->time.all_ns));
}

const struct ut_report_section ut_time_section = { build, .page_data = page_data };
