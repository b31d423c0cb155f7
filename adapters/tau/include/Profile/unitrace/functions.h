/* The library behind the macros. Names that end in an underscore serve the macros only. */
#ifndef UNITRACE_TAU_FUNCTIONS_H
#define UNITRACE_TAU_FUNCTIONS_H

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* The functions that codes call directly. A `thread` that is not a task stands for the caller. */
void Tau_start(const char *name);
void Tau_stop(const char *name);
void Tau_pure_start(const char *name);
void Tau_pure_stop(const char *name);
void Tau_init(int argc, char **argv);
void Tau_set_node(int node);
int Tau_get_node(void);
int Tau_get_thread(void);
void Tau_exit(const char *message);
void Tau_profile_c_timer(void **timer, const char *name, const char *type, TauGroup_t group,
                         const char *group_name);
void *Tau_get_profiler(const char *name, const char *type, TauGroup_t group,
                       const char *group_name);
void Tau_start_timer(void *timer, int is_phase, int thread);
void Tau_stop_timer(void *timer, int thread);
void Tau_stop_current_timer(void);
void *Tau_get_userevent(const char *name);
void Tau_userevent(void *event, double value);
void Tau_trigger_userevent(const char *name, double value);
void Tau_metadata(const char *name, const char *value);
int Tau_dump(void);
int Tau_dump_prefix(const char *prefix);

/* A timer's handle points to this, so that a scope needs no call but the library's own two. */
struct Tau_timer_start_ {
    TauGroup_t mask; /* 0 while it is throttled */
    unsigned region;
};

extern TauGroup_t Tau_mask_; /* 0 while instrumentation is off */
extern __thread int Tau_starts_until_check_ __attribute__((tls_model("initial-exec")));
void Tau_enter_(unsigned region) __asm__("unitrace_enter") __attribute__((nothrow));
void Tau_leave_(unsigned region) __asm__("unitrace_leave") __attribute__((nothrow));

/* After TAU_PROFILE_EXIT, the timer of a scope that ends may have been closed already. */
extern int Tau_has_exited_;
void Tau_leave_late_(unsigned region) __attribute__((nothrow, cold));

/* Gives the region to enter, or 0. */
unsigned Tau_decide_(void *timer);

/* Quicker than Tau_start_timer, for a start whose stop names the timer. */
void Tau_start_(void *timer, int thread);

void *Tau_site_timer_(const char *name, const char *type, TauGroup_t group, const char *group_name,
                      const char *file, int line);
void *Tau_numbered_timer_(const char *name, const char *blank, long number, const char *type,
                          TauGroup_t group, const char *group_name);
void *Tau_named_timer_(const char *name);
void Tau_dynamic_start_(const char *name);
void Tau_dynamic_stop_(const char *name);

/* NULL leaves a text as it is. */
void Tau_relabel_(void *timer, const char *name, const char *type, const char *group_name);
void Tau_set_group_(void *timer, TauGroup_t group);
const char *Tau_name_of_(void *timer);
const char *Tau_type_of_(void *timer);
const char *Tau_group_name_of_(void *timer);
TauGroup_t Tau_group_of_(void *timer);

void Tau_switch_groups_(TauGroup_t groups, int on);
void Tau_switch_instrumentation_(int on);
TauGroup_t Tau_group_named_(const char *name);
void Tau_init_and_remove_(int *argc, char ***argv);

void *Tau_mapping_create_(const char *name, const char *type, TauGroup_t key, TauGroup_t group,
                          const char *group_name);
void *Tau_mapping_find_(TauGroup_t key);

void *Tau_context_event_(const char *name);
void Tau_record_(void *event, double value, int thread);
void Tau_switch_context_(void *event, int on);
void Tau_rename_event_(void *event, const char *name);
void Tau_message_(int is_sent, int tag, int peer, int bytes, int node);

void Tau_set_context_(int context);
int Tau_get_context_(void);
void Tau_set_thread_(int thread);
void Tau_register_fork_(void);
int Tau_create_task_(void);
void Tau_context_metadata_(const char *name, const char *value);
void Tau_iteration_metadata_(const char *name, long iteration, const char *value);
void Tau_dump_dated_(void);
void Tau_purge_(void);

/* `which` is one of these. Calls are longs, and the others one double for each metric. */
enum { TAU_CALLS_, TAU_CHILD_CALLS_, TAU_INCLUSIVE_, TAU_EXCLUSIVE_ };
void Tau_get_calls_(void *timer, int which, long *calls, int thread);
void Tau_get_values_(void *timer, int which, double *values, int thread);
void Tau_set_calls_(void *timer, int which, long calls, int thread);
void Tau_set_values_(void *timer, int which, const double *values, int thread);

/* The lists come from malloc. */
void Tau_timer_names_(const char ***names, int *count);
void Tau_metric_names_(const char ***names, int *count);
void Tau_event_names_(const char ***names, int *count);
void Tau_timer_values_(const char *const *names, int count, double ***exclusive,
                       double ***inclusive, int **calls, int **child_calls, const char ***metrics,
                       int *metric_count);
void Tau_event_values_(const char *const *names, int count, int **samples, double **max,
                       double **min, double **mean, double **sum_of_squares);

/* The innermost open timer that lies around `inner`, or around everything if that is NULL. */
void *Tau_open_timer_(void *inner);
const char *Tau_open_timer_name_(void *open);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
