/* The functions behind HPCxx_Profile.h. Programs use that header's macros and classes. */
#ifndef UNITRACE_HPCXX_H
#define UNITRACE_HPCXX_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

void unitrace_hpcxx_init(void);
void unitrace_hpcxx_exit(void);
void unitrace_hpcxx_set_node(long id);
void unitrace_hpcxx_set_context(long id);
int unitrace_hpcxx_node(void);
int unitrace_hpcxx_context(void);

int unitrace_hpcxx_thread_id(void);
void unitrace_hpcxx_exit_thread(void);
void unitrace_hpcxx_begin_child(void);
void unitrace_hpcxx_end_child(void);
void unitrace_hpcxx_decrement_children(void);
void unitrace_hpcxx_wait_for_children(void);

/* Entering gives the number of the visit. Leaving one that is closed already does nothing. */
uint64_t unitrace_hpcxx_enter_id(long function_id, int count_only);
uint64_t unitrace_hpcxx_enter_name(const char *name, int count_only);
void unitrace_hpcxx_leave(uint64_t visit);
int unitrace_hpcxx_is_top_level(long thread_id, long function_id);

void unitrace_hpcxx_register_built_in_events(void);
void unitrace_hpcxx_register_event(long event, const char *name);
int unitrace_hpcxx_next_event(void);
void unitrace_hpcxx_show_events(void);
void unitrace_hpcxx_dump_events(void);

void unitrace_hpcxx_count(uintptr_t address, long event);
void unitrace_hpcxx_name_object(uintptr_t address, const char *container, const char *element,
                                const char *variable);
void unitrace_hpcxx_size_object(uintptr_t address, long elements, long dimension, long bytes);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
