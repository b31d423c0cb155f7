/* The values that events store when an interval begins. */
#ifndef UNITRACE_ITOYORI_BEGINS_H
#define UNITRACE_ITOYORI_BEGINS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed memory is an empty store. */
struct ityr_begins {
    struct ityr_block *blocks; /* the newest first */
    struct ityr_saved *saved;  /* the oldest first */
    size_t saved_count;
};

/* Gives a copy that does not move, or NULL. */
void *ityr_begins_store(struct ityr_begins *begins, const void *values, size_t size);

/* Marks the values as closed, so that a clear may free them. False if they are not from here. */
bool ityr_begins_close(struct ityr_begins *begins, void *values, size_t *size);

/* Frees closed values. It keeps open ones, since an interval may last across a flush. */
void ityr_begins_clear(struct ityr_begins *begins);
void ityr_begins_free(struct ityr_begins *begins);

/* Saves values under an event and a time. Gives the time under which they can be restored. */
uint64_t ityr_begins_save(struct ityr_begins *begins, const void *event, uint64_t time,
                          void *values);

/* Gives the saved values, or NULL. They are closed, and last until the next save or restore. */
void *ityr_begins_restore(struct ityr_begins *begins, const void *event, uint64_t time);

#endif
