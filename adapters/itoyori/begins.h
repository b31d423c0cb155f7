/* The values that events store when an interval begins. */
#ifndef UNITRACE_ITOYORI_BEGINS_H
#define UNITRACE_ITOYORI_BEGINS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed memory is an empty store. */
struct ityr_begins {
    struct ityr_block *blocks; /* the newest first */
    struct ityr_aside *aside;  /* the oldest first */
    size_t aside_count;
};

/* Gives a copy that does not move, or NULL. */
void *ityr_begins_store(struct ityr_begins *begins, const void *values, size_t size);

/* Lets the next clear have them. False if they are not from this store. */
bool ityr_begins_close(struct ityr_begins *begins, void *values, size_t *size);

/* Keeps what is still open, since an interval may last across a flush. */
void ityr_begins_clear(struct ityr_begins *begins);
void ityr_begins_free(struct ityr_begins *begins);

/* The first gives the time to ask for. The second gives closed values, which last until the next
 * call of either; or NULL. */
uint64_t ityr_begins_put_aside(struct ityr_begins *begins, const void *event, uint64_t time,
                               void *values);
void *ityr_begins_take_back(struct ityr_begins *begins, const void *event, uint64_t time);

#endif
