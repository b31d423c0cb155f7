#include "tool/recover/heartbeat.h"

#include "base/files.h"
#include "base/say.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { LOOKS = 25, NS_BETWEEN_LOOKS = 200000000 };

static void *beat(void *path)
{
    while (utimensat(AT_FDCWD, path, NULL, 0) == 0 || access(path, F_OK) == 0)
        sleep(1);
    return NULL;
}

/* Without the thread, another command may take the run over, which loses nothing. */
void ut_writer_start_heartbeat(struct ut_draft *draft)
{
    static char path[PATH_MAX];
    char directory[PATH_MAX];
    pthread_t thread;

    if (ut_draft_path(draft, directory) &&
        ut_path_format(path, "%s/%s", directory, UT_HEARTBEAT_NAME) &&
        pthread_create(&thread, NULL, beat, path) == 0)
        pthread_detach(thread);
}

bool ut_writer_is_at_work(const struct ut_writer *writer)
{
    if (writer->is_here || writer->kind == UT_WRITER_JOB)
        return writer->lives_here;

    uint64_t first = ut_writer_changed_at(writer, UT_HEARTBEAT_NAME), last = first;

    if (first != 0)
        ut_say("waiting to see whether a command on another host still writes the results");
    for (int look = 0; look < LOOKS && last == first && last != 0; look++) {
        nanosleep(&(struct timespec){ .tv_nsec = NS_BETWEEN_LOOKS }, NULL);
        last = ut_writer_changed_at(writer, UT_HEARTBEAT_NAME);
    }
    return last != first && last != 0;
}
