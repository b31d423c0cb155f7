#include "tool/export/new_file.h"

#include "base/say.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The file that is being written, or NULL. */
static const char *volatile unfinished;

static void remove_unfinished(void)
{
    if (unfinished)
        unlink(unfinished);
}

/* The signal has its default action again, and ends the command when this returns. */
static void end_by_signal(int number)
{
    remove_unfinished();
    raise(number);
}

/* A long export may be interrupted, or end for lack of memory. Its file would then block the next
 * attempt. */
static void remove_at_early_end(const char *path)
{
    static const int signals[] = { SIGHUP, SIGINT, SIGTERM };
    static bool is_arranged;
    struct sigaction action = { .sa_handler = end_by_signal, .sa_flags = (int)SA_RESETHAND }, old;

    unfinished = path;
    if (is_arranged)
        return;
    is_arranged = true;
    atexit(remove_unfinished);
    for (size_t i = 0; i < UT_COUNT_OF(signals); i++) {
        if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(signals[i], &action, NULL);
    }
}

static void note(struct ut_new_file *file, int error)
{
    if (file->error == 0)
        file->error = error;
}

static bool fail(const struct ut_new_file *file)
{
    ut_say("cannot write to %s: %s", file->path, strerror(file->error));
    return false;
}

bool ut_new_file_open(struct ut_new_file *file, const char *path)
{
    *file = (struct ut_new_file){ .stream = fopen(path, "wxe"), .path = path };
    if (file->stream) {
        remove_at_early_end(path);
        return true;
    }
    file->error = errno;
    if (file->error != EEXIST)
        return fail(file);
    ut_say("%s already exists; remove it or choose another name", path);
    return false;
}

bool ut_new_file_write(struct ut_new_file *file, const void *data, size_t size)
{
    if (file->error == 0 && size > 0 && fwrite(data, 1, size, file->stream) != size)
        note(file, errno);
    return file->error == 0;
}

bool ut_new_file_drain(struct ut_new_file *file, struct ut_bytes *bytes)
{
    size_t size = bytes->size;

    if (bytes->failed)
        note(file, ENOMEM);
    bytes->size = 0;
    return ut_new_file_write(file, bytes->data, size);
}

bool ut_new_file_finish(struct ut_new_file *file, bool is_complete)
{
    bool has_lost_data = ferror(file->stream);

    /* A network file system may report a full disk only now. */
    if (fclose(file->stream) != 0)
        note(file, errno);
    unfinished = NULL;
    if (has_lost_data)
        note(file, EIO);
    if (!is_complete)
        note(file, ENOMEM);
    if (file->error == 0)
        return true;
    remove(file->path);
    return fail(file);
}

void ut_new_file_discard(struct ut_new_file *file)
{
    fclose(file->stream);
    unfinished = NULL;
    remove(file->path);
}
