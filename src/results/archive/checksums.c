#include "results/archive/checksums.h"

#include "base/checksum.h"
#include "base/entries.h"
#include "base/files.h"
#include "model/run_files.h"
#include "results/archive/ids.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

static uint64_t checksum_of_definitions(const struct ut_output *output)
{
    char path[PATH_MAX];
    int fd = ut_output_path(output, OTF2_FILETYPE_GLOBAL_DEFS, 0, path)
                 ? open(path, O_RDONLY | O_CLOEXEC)
                 : -1;
    uint64_t checksum = 0;
    struct stat status;

    if (fd < 0)
        return 0;

    bool is_read =
        fstat(fd, &status) == 0 && ut_checksum_file(fd, (uint64_t)status.st_size, &checksum);

    close(fd);
    return is_read ? checksum : 0;
}

static bool path_of_list(const struct ut_output *output, char path[PATH_MAX])
{
    return ut_path_format(path, "%s/%s/%s", output->directory, UT_ARCHIVE_NAME, UT_CHECKSUMS_NAME);
}

static void list_events(struct ut_bytes *list, const struct ut_process_table *table, uint32_t index)
{
    const struct ut_archive_process *process = &table->processes.items[index];
    const struct ut_archive_location *locations = table->locations.items + process->first_location;

    for (uint32_t thread = 0; thread < process->location_count; thread++) {
        if (locations[thread].checksum)
            ut_bytes_printf(list, "%016" PRIx64 "  %s/%" PRIu64 ".evt\n",
                            locations[thread].checksum, UT_ARCHIVE_NAME,
                            ut_location_id(index, thread));
    }
}

void ut_checksums_write(const struct ut_output *output, const struct ut_process_table *table)
{
    struct ut_bytes list = { 0 };
    char path[PATH_MAX];

    if (output->problem[0])
        return;

    uint64_t of_definitions = checksum_of_definitions(output);

    if (of_definitions)
        ut_bytes_printf(&list, "%016" PRIx64 "  %s\n", of_definitions, UT_DEFINITIONS_NAME);
    for (uint32_t index = 0; index < table->processes.count; index++)
        list_events(&list, table, index);
    if (!list.failed && path_of_list(output, path) &&
        !ut_make_file(path, 0666, list.data, list.size) && errno != EEXIST)
        unlink(path);
    ut_bytes_free(&list);
}

void ut_checksums_remove(const struct ut_output *output)
{
    char path[PATH_MAX];

    if (path_of_list(output, path))
        unlink(path);
}
