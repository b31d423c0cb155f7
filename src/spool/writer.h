/* Writes this process's spool. Any thread may call in, inside a ut_guest bracket. Memory that
 * it hands out stays mapped until the process ends. */
#ifndef UT_SPOOL_WRITER_H
#define UT_SPOOL_WRITER_H

#include "base/compiler.h"
#include "run/handle.h"
#include "spool/format.h"

#include <stdbool.h>

/* NULL until ut_spool_open has succeeded. */
extern UT_HIDDEN struct ut_spool_header *ut_spool_header;

enum ut_spool_placement {
    UT_SPOOL_STAYS = 1 << 0,     /* in that directory, for good */
    UT_SPOOL_IN_MEMORY = 1 << 1, /* its state is in /dev/shm, as on a network file system */
    UT_SPOOL_NO_SWEEP = 1 << 2,  /* others' files in /dev/shm are left, so an event may create it */
};

/* Creates the files under a name of their own. Returns false with errno, and leaves nothing
 * behind, if they cannot be written there. */
bool ut_spool_create_files(const char *directory, const char *name, unsigned placement);

/* Maps the start of the spool: from the files if there are any, else in memory only. A size
 * of 0 asks for the default limit. */
bool ut_spool_open(const struct ut_spool_launch *launch, const char *output,
                   uint64_t most_journal_bytes);

bool ut_spool_has_files(void);

/* Adds a block with a zeroed body and locks the spool; NULL (and no lock) if memory has run out.
 * Readers see the block after ut_spool_commit. */
void *ut_spool_reserve(enum ut_block_tag tag, size_t size);
void ut_spool_commit(void);

/* For a block that is of no use unless it outlives the process. */
void *ut_spool_reserve_in_file(enum ut_block_tag tag, size_t size);

/* Reserves and commits, for a body that is ready. Without memory the block is dropped. */
void ut_spool_add(enum ut_block_tag tag, const void *body, size_t size);

/* -1 with errno. The caller does not close it. */
int ut_spool_journal_descriptor(void);

/* For a thread with ut_descriptors_are_private, after it has added blocks or flushed windows. */
void ut_spool_close_private_descriptors(void);

/* Gives the files their place in a run's spool directory, under the header's rank. The handle must
 * stay open until the spool is moved there or removed. Returns false with errno. */
bool ut_spool_join(struct ut_run_handle *run);

/* After recording has stopped, if the run has been removed: the spool will move to another. */
void ut_spool_change_run(struct ut_run_handle *run);

/* Whether the state is outside the run's directory, where only this node may see it. */
bool ut_spool_is_outside_run(void);

/* Copies such a state into the run's directory, while threads go on recording. The caller must
 * be able to use malloc. Returns false with errno. */
bool ut_spool_write_checkpoint(const struct ut_spool_checkpoint *checkpoint);

/* After recording has stopped: moves all of the spool into the run's directory. It too uses malloc,
 * and returns false with errno. */
bool ut_spool_move_into_run(void);

/* After recording has stopped, for a spool that has joined no run: moves a state that lies in the
 * node's memory to the side of its journal. It calls no malloc. */
void ut_spool_move_to_journal(void);

void ut_spool_remove_files(void);

/* For reading our own spool: a malloc'd list of its extents, and the journal's descriptor. */
struct ut_spool_extent *ut_spool_extents(size_t *count, int *journal_fd);

static inline void ut_spool_note_gap(uint32_t gaps)
{
    if ((atomic_load_explicit(&ut_spool_header->gaps, memory_order_relaxed) & gaps) != gaps)
        atomic_fetch_or(&ut_spool_header->gaps, gaps);
}

/* From here on, changes to the state stay in this process's memory. No other thread may record. */
void ut_spool_make_private(void);

/* In a forked child: the same, and it lets go of the files. If a signal handler has forked, an
 * event may be under way, which then changes only the child's copy. */
void ut_spool_disown(void);

/* Later in that child, before it creates a spool of its own. The old one stays mapped. */
void ut_spool_forget(void);

#endif
