/* Our own copy of PAPI. It lies in a namespace of its own, since PAPI lets a thread run one event
 * set only, and the program may want that. */
#ifndef UT_PAPI_LIBRARY_H
#define UT_PAPI_LIBRARY_H

#include <papi.h>

/* clang-format off */
#define UT_PAPI_FUNCTIONS(X) \
    X(library_init) X(thread_init) X(unregister_thread) X(strerror) X(event_name_to_code) \
    X(get_event_info) X(enum_cmp_event) X(get_component_info) X(create_eventset) \
    X(assign_eventset_component) X(attach) X(add_event) X(start) X(read) X(stop) \
    X(cleanup_eventset) X(destroy_eventset)
/* clang-format on */
#define UT_PAPI_MEMBER(name) __typeof__(PAPI_##name) *(name);

/* ut_papi_load fills it in. */
extern struct ut_papi_library {
    UT_PAPI_FUNCTIONS(UT_PAPI_MEMBER)
    void (*enter_thread)(void); /* before a thread's first call */
} ut_papi;

/* NULL for PAPI_OK. */
const char *ut_papi_explain(int result);

#endif
