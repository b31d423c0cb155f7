/* The right to write a run's results, which one process has at a time.
 *
 * It is the directory spool/draft/WRITER. A rename puts it there, which fails while `draft` holds
 * another's, on every file system and without locks. Results are written in that directory, and are
 * then renamed out of it. A process that takes the right over first renames the directory away. So
 * a writer that was wrongly taken for dead can no longer change the run.
 *
 * Functions that return bool set errno when they fail. Nothing here calls malloc. */
#ifndef UT_DRAFT_H
#define UT_DRAFT_H

#include "run/handle.h"

enum { UT_WRITER_SIZE = 96 };

/* The other processes of the writer's job or command may work with a copy of its name. */
struct ut_draft {
    struct ut_run_handle run;
    char writer[UT_WRITER_SIZE];
    bool has_predecessor; /* another writer may have left results */
    bool stays_in_place; /* the spools are read by their names, so a move of the run is a failure */
};

enum ut_writer_kind { UT_WRITER_JOB, UT_WRITER_COMMAND };

/* The process whose draft a run holds. */
struct ut_writer {
    enum ut_writer_kind kind;
    bool is_here;             /* on this machine */
    bool lives_here;          /* and it has not ended */
    char directory[PATH_MAX]; /* its draft */
};

/* A command that writes results touches this file in its draft every second. */
#define UT_HEARTBEAT_NAME "heartbeat"

/* Gives the draft a writer's name that stands for this process, which must hold the run's marker.
 */
void ut_draft_name(struct ut_draft *draft, enum ut_writer_kind kind);

/* Gives `directory` its spool directory, whole, with this writer's draft in it, and opens the
 * handle. The errno is EWOULDBLOCK if there is one already. */
bool ut_draft_start_run(struct ut_draft *draft, const char *directory, const char *id);

/* Takes the right to the run whose handle is open, unless `is_at_work` says so of the present
 * writer, or another process is quicker. The errno is then EWOULDBLOCK. */
bool ut_draft_take(struct ut_draft *draft, bool (*is_at_work)(const struct ut_writer *writer));
bool ut_draft_is_held(struct ut_draft *draft);

/* Gives up the right, and removes what is left in the draft. The spool directory goes too, unless
 * it holds a rank's files. Closes the handle, and keeps errno. */
void ut_draft_release(struct ut_draft *draft);

/* For a further process of the writer's command. Close its handle afterwards. */
bool ut_draft_join(struct ut_draft *draft, const char *directory, const char *writer);

/* Where the results are written, for use at once. If this process cannot reach the draft, nothing
 * can be made under the path that it gets, so it fails like any writer and keeps in step. */
bool ut_draft_path(struct ut_draft *draft, char path[PATH_MAX]);

/* Whether the run in this directory has a writer for which `holds` is true. Changes nothing. */
bool ut_draft_has_writer(const char *directory, bool (*holds)(const struct ut_writer *writer));

/* Whether it lives on this machine, or has lately changed the run from another. */
bool ut_writer_seems_at_work(const struct ut_writer *writer);

/* When the file or directory was last changed, in ns since 1970, past NFS's cache; 0 if unknown. */
uint64_t ut_writer_changed_at(const struct ut_writer *writer, const char *entry);

#endif
