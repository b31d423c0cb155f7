/* A forked child inherits the loader's lock on its list of objects. If we held it on another
 * thread, the child would hang in its first dlopen. So forks and our uses of that list wait for
 * each other, but only for a second: either may hold a lock that the other needs. */
#ifndef UT_LOADER_LOCK_H
#define UT_LOADER_LOCK_H

/* Around what may call dl_iterate_phdr. They nest, and keep errno. */
void ut_loader_use_begin(void);
void ut_loader_use_end(void);

/* For the handlers of a fork. */
void ut_loader_before_fork(void);
void ut_loader_after_fork_in_parent(void);
void ut_loader_after_fork_in_child(void);

#endif
