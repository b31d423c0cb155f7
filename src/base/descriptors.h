/* Programs count on open() giving the lowest numbers, and on 0 to 2 staying closed. They may also
 * close all descriptors and get the low numbers again. So ours are kept high. */
#ifndef UT_DESCRIPTORS_H
#define UT_DESCRIPTORS_H

#include "base/compiler.h"

#include <stdbool.h>

/* Like open(). A new file is the user's alone, and the descriptor closes on exec. */
int ut_open_high(const char *path, int flags);
int ut_open_high_at(int directory, const char *path, int flags);

/* Returns the descriptor's new number, or the old one if no high one is free. -1 stays -1. */
int ut_move_high(int fd);

/* Call it once, before a library opens descriptors that it keeps. */
void ut_descriptors_watch(void);

/* False for good once the program has closed all descriptors: such a library would then read and
 * write the program's files. Getting our high numbers again takes the program longer than this, so
 * an answer holds for that long. */
enum { UT_DESCRIPTOR_CHECK_NS = 20000 };
bool ut_descriptors_are_intact(void);

/* Gives the calling thread an empty table of descriptors, so that it can open files at any time
 * without taking a number that the program expects. The flag is set if that has succeeded. */
void ut_descriptors_go_private(void);
extern UT_HIDDEN UT_THREAD_LOCAL bool ut_descriptors_are_private;

/* How many the process may have. */
long ut_descriptor_limit(void);

#endif
