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

/* Drops "." components and doubled or final slashes from an absolute path. */
void ut_path_tidy(char *path);

/* Like strerror, which may call malloc to translate. */
const char *ut_error_text(int error);

bool ut_make_directories(const char *path);

/* Calls `visit` with each name but "." and "..", until it returns false. */
bool ut_list_directory(const char *path, bool (*visit)(const char *name, void *context),
                       void *context);

bool ut_write_at(int fd, const void *data, size_t size, uint64_t offset);
bool ut_read_at(int fd, void *data, size_t size, uint64_t offset);

/* Reads the start of a file into a terminated buffer. Returns its length; 0 if unreadable. */
size_t ut_read_start(const char *path, char *buffer, size_t size);

#endif
