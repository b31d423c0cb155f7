/* A forked child inherits the loader's lock on its list of objects. If we held it on another
 * thread, the child would hang in its first dlopen. So forks and our uses of that list wait for
 * each other, but only for a second: either may hold a lock that the other needs. */
#ifndef UT_FORKS_H
#define UT_FORKS_H

/* Around what may call dl_iterate_phdr. They nest, and keep errno. */
void ut_forks_hold_off(void);
void ut_forks_allow(void);

/* The handlers of a fork. The child's must run before any other, which might record. */
void ut_forks_prepare(void);
void ut_forks_go_on_as_parent(void);
void ut_forks_go_on_as_child(void);

/* For a child that has run no handlers, and finds that out at an event. */
void ut_forks_stop_recording(void);

#endif
