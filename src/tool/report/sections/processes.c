/* The processes that the selected ranks have started. */
#include "tool/report/sections/sections.h"

static const char *prose_of_end(const struct ut_profile_descendant *child)
{
    switch (child->end) {
    case UT_PROCESS_EXITED:
        return child->exit_status > 0 ? "{seconds}, exit status {exit_status}" : "{seconds}";
    case UT_PROCESS_VANISHED:
        return "at least {seconds}, until a signal or an exec";
    case UT_PROCESS_RUNNING:
        return "at least {seconds}, and not seen to end";
    default:
        return "on {host}";
    }
}

static struct ut_field make_row(const struct ut_report *report, size_t index)
{
    static const char *const ends[] = { [UT_PROCESS_EXITED] = "exit",
                                        [UT_PROCESS_VANISHED] = "signal or exec",
                                        [UT_PROCESS_RUNNING] = "running" };
    const struct ut_child *child = &report->profile->children.items[index];
    const struct ut_profile_descendant *stored = &child->stored;
    bool is_known = stored->end < UT_COUNT_OF(ends);

    return UT_FIELDS(
        NULL, UT_ID("rank", stored->rank), UT_ID("process", stored->number),
        UT_ID("parent", stored->parent), ut_field_text("host", child->host),
        ut_known_if(is_known, UT_COUNT("pid", stored->pid)),
        ut_field_text("command", *child->command ? child->command : NULL),
        ut_known_if(is_known, UT_DURATION("start_s", stored->start_ns)),
        ut_known_if(is_known, UT_DURATION("seconds", stored->end_ns -
                                                         UT_MIN(stored->start_ns, stored->end_ns))),
        ut_field_text("end", is_known ? ends[stored->end] : NULL),
        ut_known_if(stored->end == UT_PROCESS_EXITED && stored->exit_status != UT_NO_EXIT_STATUS,
                    UT_INTEGER("exit_status", stored->exit_status)),
        ut_known_if(child->peak_bytes > 0, UT_SIZE("peak_memory_bytes", child->peak_bytes)),
        UT_NO_JSON(ut_field_cut("cut_command", child->command, 60)),
        UT_PROSE_IF(report->profile->job.ranks > 1, "rank {rank}, "), UT_PROSE("process {process}"),
        UT_PROSE_IF(stored->parent > 0, ", child of {parent}"), UT_PROSE(": "),
        UT_PROSE(prose_of_end(stored)), UT_PROSE_IF(*child->command, ": {cut_command}"));
}

static void build(const struct ut_report *report, struct ut_field *fields)
{
    UT_ADD(fields, UT_TABLE("processes", report->profile->children.count, make_row));
}

static const struct ut_column columns[] = {
    { "Command", "cut_command" },
    { "Rank", "rank" },
    { "Process", "process" },
    { "Parent", "parent" },
    { "Start", "start_s" },
    { "Time", "seconds" },
    { "End", "end" },
    { 0 },
};

const struct ut_report_section ut_processes_section = {
    build, "Child processes, whose times are added to their ranks'", .most_rows = 8,
    .page_table = { "processes", "Child processes", "Child processes", columns }
};
