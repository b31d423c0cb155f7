#include "results/finalize/exit_message.h"

#include "base/fitted_names.h"
#include "base/say.h"
#include "base/short_names.h"
#include "base/text.h"

#include <inttypes.h>

enum { TOP_REGIONS = 3, LONGEST_NAME = 60 };

/* In integers: the program may have floating-point traps on, or look at the flags afterwards. */
static unsigned percent(uint64_t part, uint64_t whole)
{
    return (unsigned)((part + whole / 200) / (whole / 100 + 1));
}

static unsigned mpi_share(const struct ut_job_totals *totals, uint32_t rank)
{
    return percent(totals->processes[rank].mpi_ns, totals->processes[rank].ns);
}

static void put_mpi_share(struct ut_bytes *text, const struct ut_job_totals *totals,
                          uint64_t total_ns)
{
    uint32_t least = UINT32_MAX, most = UINT32_MAX;
    uint64_t mpi_ns = 0;

    for (uint32_t rank = 0; rank < totals->ranks; rank++) {
        if (totals->processes[rank].mode == UT_MODE_OFF)
            continue;
        mpi_ns += totals->processes[rank].mpi_ns;
        if (least == UINT32_MAX || mpi_share(totals, rank) < mpi_share(totals, least))
            least = rank;
        if (most == UINT32_MAX || mpi_share(totals, rank) > mpi_share(totals, most))
            most = rank;
    }
    if (mpi_ns > 0)
        ut_bytes_printf(text, ", %u%% of it in MPI", percent(mpi_ns, total_ns));
    if (least != most)
        ut_bytes_printf(text, " (from %u%% on rank %" PRIu32 " to %u%% on rank %" PRIu32 ")",
                        mpi_share(totals, least), least, mpi_share(totals, most), most);
}

static bool goes_before(const struct ut_region_totals *one, const struct ut_region_totals *other)
{
    return one->exclusive_ns != other->exclusive_ns ? one->exclusive_ns > other->exclusive_ns
                                                    : one < other;
}

static const struct ut_region_totals *next_largest(const struct ut_job_totals *totals,
                                                   const struct ut_region_totals *previous)
{
    const struct ut_region_totals *best = NULL;

    for (uint32_t i = 0; i < totals->catalog->counts[UT_KIND_REGION]; i++) {
        const struct ut_region_totals *region = &totals->regions[i];

        if (region->exclusive_ns > 0 && (!previous || goes_before(previous, region)) &&
            (!best || goes_before(region, best)))
            best = region;
    }
    return best;
}

static void put_name(struct ut_bytes *text, const char *name)
{
    if (ut_short_name(name).length <= LONGEST_NAME)
        ut_text_put_cut(text, ut_short_name(name), LONGEST_NAME);
    else
        ut_name_put_fitted(text, name, LONGEST_NAME);
}

static void put_top_regions(struct ut_bytes *text, const struct ut_job_totals *totals,
                            uint64_t total_ns)
{
    const struct ut_region_totals *region = NULL;

    for (int place = 0; place < TOP_REGIONS && (region = next_largest(totals, region)); place++) {
        unsigned share = percent((uint64_t)region->exclusive_ns, total_ns);

        if (place > 0 && share == 0)
            break;
        ut_bytes_printf(text, "%s%u%% ", place ? ", " : "", share);
        put_name(text, ut_catalog_bytes(totals->catalog, region->id));
        if (region->paradigm == UT_PARADIGM_ROOT)
            ut_bytes_printf(text, " (outside all regions)");
    }
}

void ut_exit_message_times(const struct ut_job_totals *totals, uint64_t wall_ns)
{
    struct ut_bytes text = { 0 };
    char wall[UT_NUMBER_SIZE];
    uint64_t total_ns = 0;

    for (uint32_t rank = 0; rank < totals->ranks; rank++)
        total_ns += totals->processes[rank].ns;
    if (totals->uses_mpi || totals->ranks > 1)
        ut_bytes_printf(&text, " on %" PRIu32 " rank%s", totals->ranks,
                        totals->ranks > 1 ? "s" : "");
    if (totals->uses_mpi)
        put_mpi_share(&text, totals, total_ns + totals->descendants_ns);
    if (totals->descendants > 0)
        ut_bytes_printf(&text, ", with %" PRIu64 " child process%s", totals->descendants,
                        totals->descendants > 1 ? "es" : "");
    ut_say("ran for %s%s", ut_text_duration(wall, wall_ns), ut_bytes_text(&text));
    text.size = 0;
    put_top_regions(&text, totals, total_ns + totals->descendants_ns);
    ut_say("most time: %s", ut_bytes_text(&text));
    ut_bytes_free(&text);
}

static void say_what_trace_has(const struct ut_cut *cut, uint64_t length_ns)
{
    char head[UT_NUMBER_SIZE], tail[UT_NUMBER_SIZE];

    ut_say("the trace has the first %s and the last %s of the run",
           ut_text_duration(head, cut->job_from_ns),
           ut_text_duration(tail, length_ns - UT_MIN(cut->job_to_ns, length_ns)));
}

void ut_exit_message_next(const char *shown_directory, bool has_profile, bool has_archive,
                          const struct ut_unified *root)
{
    struct ut_bytes word = { 0 };

    ut_text_put_shell_word(&word, shown_directory);
    if (has_archive)
        ut_say("trace: %s/%s", ut_bytes_text(&word), UT_ANCHOR_NAME);
    if (has_archive && root->cut.exists)
        say_what_trace_has(&root->cut, root->timeline.job_length_ns);
    if (has_profile)
        ut_say("next: unitrace report %s", ut_bytes_text(&word));
    ut_bytes_free(&word);
}

void ut_exit_message_recover(const char *shown_directory)
{
    struct ut_bytes word = { 0 };

    ut_text_put_shell_word(&word, shown_directory);
    ut_say("to finish the run: unitrace recover %s", ut_bytes_text(&word));
    ut_bytes_free(&word);
}
