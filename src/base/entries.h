/* Changes to the entries of directories. Nothing here calls malloc, or follows a link that is the
 * entry itself. Functions that return bool set errno when they fail. */
#ifndef UT_ENTRIES_H
#define UT_ENTRIES_H

#include <stdbool.h>
#include <sys/types.h>

bool ut_has_entry(const char *directory, const char *name);

/* Gives the entry the same name in another directory. */
bool ut_move_entry(const char *from, const char *to, const char *name);

/* Fails with EEXIST if the name is taken. */
bool ut_make_empty_file(const char *path);

/* Likewise. If the contents cannot be written, the file stays. */
bool ut_make_file(const char *path, mode_t mode, const void *contents, size_t size);

/* Removes a file, or a directory with what it holds, down to a few levels. It keeps errno. */
void ut_remove_tree(const char *path);

/* Removes a directory that should hold only files. It looks into no other. */
void ut_remove_flat_directory(const char *directory);

/* Removes the files and the flat directories whose names start so. */
void ut_remove_entries(const char *directory, const char *start);

#endif
