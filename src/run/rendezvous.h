/* Two processes find out through a directory whether both exist, and always agree on the answer.
 *
 * The first to come makes a link. Whoever removes it decides: the second process that both have
 * come, or the first that it has waited long enough. Both steps are atomic on a file server too,
 * and nothing is left behind. A process that cannot write there, or sees another directory by that
 * name, meets nobody and is met by nobody. */
#ifndef UT_RENDEZVOUS_H
#define UT_RENDEZVOUS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct ut_rendezvous {
    enum { UT_RENDEZVOUS_MISSED, UT_RENDEZVOUS_OPEN, UT_RENDEZVOUS_MET } state;
    char path[PATH_MAX];
};

/* `key` and `number` are the same in both processes, and in no others. */
void ut_rendezvous_arrive(struct ut_rendezvous *rendezvous, const char *directory, uint64_t key,
                          uint64_t number);

/* Whether the other is still awaited. A file system's cache may say so for too long. */
bool ut_rendezvous_is_open(const struct ut_rendezvous *rendezvous);

/* Gives whether the two have met. */
bool ut_rendezvous_close(struct ut_rendezvous *rendezvous);

#endif
