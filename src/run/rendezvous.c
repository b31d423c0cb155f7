#include "run/rendezvous.h"

#include "base/files.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

void ut_rendezvous_arrive(struct ut_rendezvous *rendezvous, const char *directory, uint64_t key,
                          uint64_t number)
{
    rendezvous->state = UT_RENDEZVOUS_MISSED;
    if (!ut_path_format(rendezvous->path, "%s/.unitrace-meeting-%016" PRIx64 "-%" PRIu64, directory,
                        key, number))
        return;
    if (TEMP_FAILURE_RETRY(symlink("waiting", rendezvous->path)) == 0)
        rendezvous->state = UT_RENDEZVOUS_OPEN;
    else if (errno == EEXIST && TEMP_FAILURE_RETRY(unlink(rendezvous->path)) == 0)
        rendezvous->state = UT_RENDEZVOUS_MET;
}

bool ut_rendezvous_is_open(const struct ut_rendezvous *rendezvous)
{
    struct stat status;

    return rendezvous->state == UT_RENDEZVOUS_OPEN && lstat(rendezvous->path, &status) == 0;
}

bool ut_rendezvous_close(struct ut_rendezvous *rendezvous)
{
    if (rendezvous->state == UT_RENDEZVOUS_OPEN) {
        bool is_gone = TEMP_FAILURE_RETRY(unlink(rendezvous->path)) != 0 &&
                       (errno == ENOENT || errno == ESTALE);

        rendezvous->state = is_gone ? UT_RENDEZVOUS_MET : UT_RENDEZVOUS_MISSED;
    }
    return rendezvous->state == UT_RENDEZVOUS_MET;
}
