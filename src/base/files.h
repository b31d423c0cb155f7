/* File helpers that never call malloc. Those that return bool set errno when they fail. */
#ifndef UT_FILES_H
#define UT_FILES_H

#include "base/compiler.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool ut_path_format(char path[PATH_MAX], const char *format, ...) UT_PRINTF(2);

/* Cuts the last component off an absolute path; "/" stays. */
void ut_path_cut(char *path);

/* Cuts an absolute path until it names something that exists. */
void ut_path_cut_to_existing(char *path);

/* Drops "." components and doubled or final slashes from an absolute path. */
void ut_path_tidy(char *path);

/* An absolute path as the user would type it in `directory`. */
const char *ut_path_from(const char *directory, const char *path);

/* Like strerror, which may call malloc to translate. */
const char *ut_error_text(int error);

bool ut_make_directories(const char *path);

/* Calls `visit` with each name but "." and "..", until it returns false. */
bool ut_list_directory(const char *path, bool (*visit)(const char *name, void *context),
                       void *context);

bool ut_write_at(int fd, const void *data, size_t size, uint64_t offset);
bool ut_read_at(int fd, void *data, size_t size, uint64_t offset);

/* Whether an errno tells of a full disk, a quota or a limit on the size of files. */
bool ut_is_lack_of_room(int error);

/* Gives disk blocks to a range of a file that holds nothing yet, and extends the file over it. */
bool ut_reserve_blocks(int fd, uint64_t offset, size_t size);

/* Reads the start of a file into a terminated buffer. Returns its length; 0 if unreadable. */
size_t ut_read_start(const char *path, char *buffer, size_t size);

/* Changes when the file is rewritten; 0 if there is none. */
uint64_t ut_file_stamp(const char *path);

#endif
