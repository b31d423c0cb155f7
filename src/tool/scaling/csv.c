/* The study as one table, with a line for each part and size. */
#include "tool/report/csv/csv.h"
#include "tool/scaling/output.h"

static const char *const part_columns[] = { "label", "kind", "name", "caller", "region", "law" };
static const char *const size_columns[] = {
    "size",
    "time_s",
    "low_s",
    "high_s",
    "deviation_s",
    "speedup",
    "efficiency",
    "loss_s",
    "own_s",
    "caused_waiting_s",
    "computation_scaling",
    "parallel_efficiency",
    "load_balance",
    "communication",
    "serialisation",
    "transfer",
    "thread_efficiency",
    "mpi_startup_s",
};

static void write_lines(FILE *stream, const struct ut_field *names, const struct ut_field *owner)
{
    for (int is_forecast = 0; is_forecast <= 1; is_forecast++) {
        struct ut_field rows = ut_field_find(owner, is_forecast ? "forecast" : "sizes");

        for (size_t row = 0; row < rows.count; row++) {
            struct ut_field cells = UT_EMPTY(NULL, LIST);

            for (size_t i = 0; i < UT_COUNT_OF(part_columns); i++)
                UT_ADD(&cells, ut_field_find(names, part_columns[i]));
            UT_ADD(&cells, ut_field_text(NULL, is_forecast ? "forecast" : "measured"));
            for (size_t i = 0; i < UT_COUNT_OF(size_columns); i++)
                UT_ADD(&cells, ut_field_find(&rows.items[row], size_columns[i]));
            ut_csv_write_line(stream, cells);
        }
    }
}

bool ut_scaling_write_csv(const struct ut_scaling_output *output, FILE *stream)
{
    struct ut_field record = ut_scaling_record(output), parts = ut_field_find(&record, "parts");
    struct ut_field job =
        UT_FIELDS(NULL, ut_field_text("label", "(job)"), ut_field_text("kind", "job"),
                  ut_field_text("name", output->study->runs.items[0].program));
    struct ut_field headings = UT_EMPTY(NULL, LIST);

    for (size_t i = 0; i < UT_COUNT_OF(part_columns); i++)
        UT_ADD(&headings, ut_field_text(NULL, part_columns[i]));
    UT_ADD(&headings, ut_field_text(NULL, "source"));
    for (size_t i = 0; i < UT_COUNT_OF(size_columns); i++)
        UT_ADD(&headings, ut_field_text(NULL, size_columns[i]));
    ut_csv_write_line(stream, headings);
    write_lines(stream, &job, &record);
    for (size_t i = 0; i < parts.count; i++)
        write_lines(stream, &parts.items[i], &parts.items[i]);
    ut_field_free(&job);
    ut_field_free(&record);

    /* The table has no place for these, and its reader must not miss them. */
    for (size_t i = 0; i < output->study->notes.count; i++)
        ut_say("%s", output->study->notes.items[i].text);
    return true;
}
