/* A profile, and all that the command makes of one. */
#include "support.h"

#include "profile/file.h"
#include "profile/header.h"
#include "tool/export/export.h"
#include "tool/report/findings/findings.h"
#include "tool/report/report.h"

static void make_report(const struct ut_profile *profile, bool flat)
{
    static bool (*const writers[])(const struct ut_report *,
                                   FILE *) = { ut_report_write_text, ut_report_write_json,
                                               ut_report_write_csv, ut_report_write_html };
    static FILE *nowhere;
    struct ut_report report = {
        .profile = profile, .flat = flat, .shows_all = flat, .is_for_page = !flat
    };

    REQUIRE(nowhere || (nowhere = fopen("/dev/null", "w")));
    if (profile->selected_ranks > 0) {
        ut_report_prepare(&report);

        struct ut_findings findings = ut_findings_detect(&report);

        report.findings = &findings;
        for (size_t i = 0; i < UT_COUNT_OF(writers) - flat; i++)
            writers[i](&report, nowhere);
        ut_findings_free(&findings);
    }
    ut_report_free(&report);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    return mutate_numbers(data, size, most, seed, 1);
}

/* No mutation would get past the checksum, so most inputs are bare sections, which get their header
 * here. An input that starts with the magic is a whole file, and tries the header itself. */
static const char *store(const uint8_t *data, size_t size)
{
    struct ut_profile_file file;

    if (size >= sizeof UT_PROFILE_MAGIC &&
        memcmp(data, UT_PROFILE_MAGIC, sizeof UT_PROFILE_MAGIC) == 0)
        return scratch_file("profile", data, size);
    ut_profile_file_open(&file, scratch_directory("run"));
    ut_profile_file_write(&file, &(struct ut_bytes){ .data = (char *)data, .size = size });
    REQUIRE(ut_profile_file_publish(&file));
    return scratch_path("run/profile.unitrace");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct ut_profile profile;

    scratch_clear();

    const char *path = store(data, size);

    if (!ut_profile_read(&profile, path,
                         (struct ut_selection){ UT_SELECT_ALL, UT_SELECT_ALL, UT_SELECT_ALL })) {
        make_report(&profile, false);
        make_report(&profile, true);
        ut_export_tau(&profile, &(struct ut_export_options){ .output = scratch_path("plain") });
        ut_export_tau(&profile,
                      &(struct ut_export_options){ scratch_path("paths"), 3, true, true });
        ut_export_folded(&profile, &(struct ut_export_options){ .output = scratch_path("folded") });
        ut_export_pprof(&profile, &(struct ut_export_options){ .output = scratch_path("pprof") });
        ut_export_cubex(&profile, &(struct ut_export_options){ .output = scratch_path("cubex") });
    }
    ut_profile_close(&profile);
    if (!ut_profile_read(&profile, path, (struct ut_selection){ 0, 0, 1 }))
        make_report(&profile, false);
    ut_profile_close(&profile);
    return 0;
}
