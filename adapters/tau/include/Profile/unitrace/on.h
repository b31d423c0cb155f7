/* The macros that are the same in C and C++. Most end in a semicolon, since callers may leave
 * theirs out. Each one that takes a group spells it itself: another macro would expand it to a
 * number. */
#ifndef UNITRACE_TAU_ON_H
#define UNITRACE_TAU_ON_H

/* NOLINTBEGIN(bugprone-macro-parentheses): these declare names */
#define TAU_HANDLE_(variable) void *variable __attribute__((unused))
#define TAU_TIMER_(name, type, group, spelt)                                                       \
    Tau_get_profiler(TAU_TEXT_(name), TAU_TEXT_(type), group, spelt)
#define TAU_COUNTED_(variable, name, blank, type, group, spelt)                                    \
    static long variable##_passes_;                                                                \
    TAU_HANDLE_(variable) =                                                                        \
        Tau_numbered_timer_(TAU_TEXT_(name), blank, __sync_add_and_fetch(&variable##_passes_, 1),  \
                            TAU_TEXT_(type), group, spelt)
#define TAU_GLOBAL_(function, name, type, group, spelt)                                            \
    void *function(void);                                                                          \
    __attribute__((no_instrument_function)) void *function(void)                                   \
    {                                                                                              \
        TAU_ONCE_(Tau_global_, TAU_TIMER_(name, type, group, spelt));                              \
        return Tau_global_;                                                                        \
    }

/* Timers */
#define TAU_PROFILE_TIMER(variable, name, type, group)                                             \
    TAU_ONCE_(variable, TAU_TIMER_(name, type, group, #group));
#define TAU_PROFILE_DECLARE_TIMER(variable) static TAU_HANDLE_(variable);
#define TAU_PROFILE_CREATE_TIMER(variable, name, type, group)                                      \
    Tau_profile_c_timer(&(variable), TAU_TEXT_(name), TAU_TEXT_(type), group, #group);
#define TAU_PROFILE_TIMER_DYNAMIC(variable, name, type, group)                                     \
    TAU_HANDLE_(variable) = TAU_TIMER_(name, type, group, #group);
#define TAU_PROFILE_CREATE_DYNAMIC_AUTO(variable, name, type, group)                               \
    TAU_COUNTED_(variable, name, "", type, group, #group);
#define TAU_PROFILE_START(timer) Tau_start_(timer, -1);
#define TAU_PROFILE_STOP(timer) Tau_stop_timer(timer, -1);
#define TAU_PROFILE_STMT(statement) statement;

#ifdef TAU_DISABLE_API
#define TAU_START(name) ((void)0)
#define TAU_STOP(name) ((void)0)
#else
#define TAU_START(name) Tau_start(TAU_TEXT_(name))
#define TAU_STOP(name) Tau_stop(TAU_TEXT_(name))
#endif
#define TAU_STATIC_TIMER_START(name) Tau_start(TAU_TEXT_(name))
#define TAU_STATIC_TIMER_STOP(name) Tau_stop(TAU_TEXT_(name))
#define TAU_DYNAMIC_TIMER_START(name) Tau_dynamic_start_(TAU_TEXT_(name));
#define TAU_DYNAMIC_TIMER_STOP(name) Tau_dynamic_stop_(TAU_TEXT_(name));

#define TAU_GLOBAL_TIMER(timer, name, type, group)                                                 \
    TAU_GLOBAL_(TauGlobal##timer, name, type, group, #group)
#define TAU_GLOBAL_TIMER_EXTERNAL(timer) extern void *TauGlobal##timer(void);
#define TAU_GLOBAL_TIMER_START(timer) Tau_start_timer(TauGlobal##timer(), 0, -1);
#define TAU_GLOBAL_TIMER_STOP() Tau_stop_current_timer();

#define TAU_PROFILE_TIMER_SET_NAME(timer, name) Tau_relabel_(timer, TAU_TEXT_(name), 0, 0);
#define TAU_PROFILE_TIMER_SET_TYPE(timer, type) Tau_relabel_(timer, 0, TAU_TEXT_(type), 0);
#define TAU_PROFILE_TIMER_SET_GROUP_NAME(timer, name) Tau_relabel_(timer, 0, 0, TAU_TEXT_(name));
#define TAU_PROFILE_TIMER_SET_GROUP(timer, group) Tau_set_group_(timer, group);
#define TAU_PROFILE_TIMER_GET_NAME(timer) Tau_name_of_(timer)
#define TAU_PROFILE_TIMER_GET_TYPE(timer) Tau_type_of_(timer)
#define TAU_PROFILE_TIMER_GET_GROUP_NAME(timer) Tau_group_name_of_(timer)
#define TAU_PROFILE_TIMER_GET_GROUP(timer) Tau_group_of_(timer)

#define TAU_PROFILER_CREATE(timer, name, type, group)                                              \
    (timer) = TAU_TIMER_(name, type, group, #group);
#define TAU_PROFILER_START(timer) Tau_start_(timer, -1);
#define TAU_PROFILER_STOP(timer) Tau_stop_timer(timer, -1);
#define TAU_PROFILER_GET_CALLS(timer, calls) Tau_get_calls_(timer, TAU_CALLS_, calls, -1)
#define TAU_PROFILER_GET_CHILD_CALLS(timer, calls)                                                 \
    Tau_get_calls_(timer, TAU_CHILD_CALLS_, calls, -1);
#define TAU_PROFILER_GET_INCLUSIVE_VALUES(timer, values)                                           \
    Tau_get_values_(timer, TAU_INCLUSIVE_, (double *)(values), -1);
#define TAU_PROFILER_GET_EXCLUSIVE_VALUES(timer, values)                                           \
    Tau_get_values_(timer, TAU_EXCLUSIVE_, (double *)(values), -1);
#define TAU_PROFILER_GET_COUNTER_INFO(names, count)                                                \
    Tau_metric_names_((const char ***)(names), count);

/* Tasks */
#define TAU_CREATE_TASK(task) ((task) = Tau_create_task_())
#define TAU_START_TASK(name, task) Tau_start_timer(Tau_named_timer_(TAU_TEXT_(name)), 0, task);
#define TAU_STOP_TASK(name, task) Tau_stop_timer(Tau_named_timer_(TAU_TEXT_(name)), task);
#define TAU_PROFILER_START_TASK(timer, task) Tau_start_timer(timer, 0, task);
#define TAU_PROFILER_STOP_TASK(timer, task) Tau_stop_timer(timer, task);
#define TAU_PROFILER_GET_CALLS_TASK(timer, calls, task)                                            \
    Tau_get_calls_(timer, TAU_CALLS_, calls, task);
#define TAU_PROFILER_GET_CHILD_CALLS_TASK(timer, calls, task)                                      \
    Tau_get_calls_(timer, TAU_CHILD_CALLS_, calls, task);
#define TAU_PROFILER_GET_INCLUSIVE_VALUES_TASK(timer, values, task)                                \
    Tau_get_values_(timer, TAU_INCLUSIVE_, (double *)(values), task);
#define TAU_PROFILER_GET_EXCLUSIVE_VALUES_TASK(timer, values, task)                                \
    Tau_get_values_(timer, TAU_EXCLUSIVE_, (double *)(values), task);
#define TAU_PROFILER_GET_COUNTER_INFO_TASK(names, count, task)                                     \
    Tau_metric_names_((const char ***)(names), count);
#define TAU_PROFILER_SET_CALLS_TASK(timer, calls, task)                                            \
    Tau_set_calls_(timer, TAU_CALLS_, calls, task);
#define TAU_PROFILER_SET_CHILD_CALLS_TASK(timer, calls, task)                                      \
    Tau_set_calls_(timer, TAU_CHILD_CALLS_, calls, task);
#define TAU_PROFILER_SET_INCLUSIVE_VALUES_TASK(timer, values, task)                                \
    Tau_set_values_(timer, TAU_INCLUSIVE_, (const double *)(values), task);
#define TAU_PROFILER_SET_EXCLUSIVE_VALUES_TASK(timer, values, task)                                \
    Tau_set_values_(timer, TAU_EXCLUSIVE_, (const double *)(values), task);

/* Phases are plain timers. */
#define TAU_PHASE_CREATE_STATIC(variable, name, type, group)                                       \
    TAU_ONCE_(variable##finfo, TAU_TIMER_(name, type, group, #group))
#define TAU_PHASE_CREATE_DYNAMIC(variable, name, type, group)                                      \
    TAU_HANDLE_(variable##finfo) = TAU_TIMER_(name, type, group, #group)
#define TAU_PHASE_CREATE_DYNAMIC_AUTO(variable, name, type, group)                                 \
    TAU_COUNTED_(variable##finfo, name, "", type, group, #group);
#define TAU_PHASE_START(variable) Tau_start_(variable##finfo, -1)
#define TAU_PHASE_STOP(variable) Tau_stop_timer(variable##finfo, -1)
#define TAU_STATIC_PHASE_START(name) Tau_start(TAU_TEXT_(name))
#define TAU_STATIC_PHASE_STOP(name) Tau_stop(TAU_TEXT_(name))
#define TAU_DYNAMIC_PHASE_START(name) Tau_dynamic_start_(TAU_TEXT_(name));
#define TAU_DYNAMIC_PHASE_STOP(name) Tau_dynamic_stop_(TAU_TEXT_(name));
#define TAU_GLOBAL_PHASE(timer, name, type, group)                                                 \
    TAU_GLOBAL_(TauGlobalPhase##timer, name, type, group, #group)
#define TAU_GLOBAL_PHASE_EXTERNAL(timer) extern void *TauGlobalPhase##timer(void)
#define TAU_GLOBAL_PHASE_START(timer) Tau_start_timer(TauGlobalPhase##timer(), 1, -1);
#define TAU_GLOBAL_PHASE_STOP(timer) Tau_stop_timer(TauGlobalPhase##timer(), -1);

/* Groups */
#define TAU_ENABLE_GROUP(groups) Tau_switch_groups_(groups, 1);
#define TAU_DISABLE_GROUP(groups) Tau_switch_groups_(groups, 0);
#define TAU_ENABLE_ALL_GROUPS() Tau_switch_groups_(~0UL, 1)
#define TAU_DISABLE_ALL_GROUPS() Tau_switch_groups_(~0UL, 0)
#define TAU_GET_PROFILE_GROUP(name) Tau_group_named_(TAU_TEXT_(name))
#define TAU_ENABLE_GROUP_NAME(name) Tau_switch_groups_(Tau_group_named_(TAU_TEXT_(name)), 1)
#define TAU_DISABLE_GROUP_NAME(name) Tau_switch_groups_(Tau_group_named_(TAU_TEXT_(name)), 0)
#define TAU_ENABLE_INSTRUMENTATION() Tau_switch_instrumentation_(1);
#define TAU_DISABLE_INSTRUMENTATION() Tau_switch_instrumentation_(0);

/* The process */
#define TAU_PROFILE_INIT(argc, argv) Tau_init(argc, (char **)(argv));
#define TAU_INIT(argc, argv) Tau_init_and_remove_(argc, (char ***)(argv));
#define TAU_PROFILE_SET_NODE(node) Tau_set_node(node);
#define TAU_PROFILE_SET_CONTEXT(context) Tau_set_context_(context);
#define TAU_PROFILE_SET_THREAD(thread) Tau_set_thread_(thread);
#define TAU_PROFILE_GET_NODE() Tau_get_node()
#define TAU_PROFILE_GET_CONTEXT() Tau_get_context_()
#define TAU_PROFILE_GET_THREAD() Tau_get_thread()
#define TAU_REGISTER_THREAD() (void)Tau_get_thread();
#define TAU_REGISTER_FORK(node, operation)                                                         \
    (Tau_set_node(node), (void)(operation), Tau_register_fork_());
#define TAU_PROFILE_EXIT(message) Tau_exit(TAU_TEXT_(message));
#define TAU_METADATA(name, value) Tau_metadata(TAU_TEXT_(name), TAU_TEXT_(value));
#define TAU_CONTEXT_METADATA(name, value) Tau_context_metadata_(TAU_TEXT_(name), TAU_TEXT_(value));
#define TAU_PHASE_METADATA(name, value) Tau_context_metadata_(TAU_TEXT_(name), TAU_TEXT_(value));
#define TAU_METADATA_ITERATION(name, iteration, value)                                             \
    Tau_iteration_metadata_(TAU_TEXT_(name), iteration, TAU_TEXT_(value));
#define TAU_DB_DUMP() (void)Tau_dump();
#define TAU_DB_DUMP_PREFIX(prefix) (void)Tau_dump_prefix(TAU_TEXT_(prefix));
#define TAU_DB_DUMP_INCR() Tau_dump_dated_();
#define TAU_DB_PURGE() Tau_purge_();

/* Events and messages */
#define TAU_REGISTER_EVENT(variable, name) TAU_ONCE_(variable, Tau_get_userevent(TAU_TEXT_(name)));
#define TAU_REGISTER_CONTEXT_EVENT(variable, name)                                                 \
    TAU_ONCE_(variable, Tau_context_event_(TAU_TEXT_(name)));
#define TAU_EVENT(event, value) Tau_userevent(event, value);
#define TAU_CONTEXT_EVENT(event, value) Tau_userevent(event, value);
#define TAU_EVENT_THREAD(event, value, thread) Tau_record_(event, value, thread);
#define TAU_CONTEXT_EVENT_THREAD(event, value, thread) Tau_record_(event, value, thread);
#define TAU_TRIGGER_EVENT(name, value) Tau_trigger_userevent(TAU_TEXT_(name), value)
#define TAU_TRIGGER_CONTEXT_EVENT(name, value)                                                     \
    Tau_userevent(Tau_context_event_(TAU_TEXT_(name)), value)
#define TAU_TRIGGER_CONTEXT_EVENT_THREAD(name, value, thread)                                      \
    Tau_record_(Tau_context_event_(TAU_TEXT_(name)), value, thread)
#define TAU_ENABLE_CONTEXT_EVENT(event) Tau_switch_context_(event, 1);
#define TAU_DISABLE_CONTEXT_EVENT(event) Tau_switch_context_(event, 0);
#define TAU_EVENT_SET_NAME(event, name) Tau_rename_event_(event, TAU_TEXT_(name));
#define TAU_TRACE_SENDMSG(tag, peer, bytes) Tau_message_(1, tag, peer, bytes, -1);
#define TAU_TRACE_RECVMSG(tag, peer, bytes) Tau_message_(0, tag, peer, bytes, -1);
#define TAU_TRACE_SENDMSG_REMOTE(tag, peer, bytes, node) Tau_message_(1, tag, peer, bytes, node);
#define TAU_TRACE_RECVMSG_REMOTE(tag, peer, bytes, node) Tau_message_(0, tag, peer, bytes, node);

/* Queries */
#define TAU_GET_FUNC_NAMES(names, count) Tau_timer_names_(&(names), &(count));
#define TAU_GET_COUNTER_NAMES(names, count) Tau_metric_names_(&(names), &(count));
#define TAU_GET_EVENT_NAMES(names, count) Tau_event_names_(&(names), &(count));
#define TAU_GET_FUNC_VALS(names, count, exclusive, inclusive, calls, child_calls, metrics,         \
                          metric_count)                                                            \
    Tau_timer_values_((const char *const *)(names), count, &(exclusive), &(inclusive), &(calls),   \
                      &(child_calls), &(metrics), &(metric_count));
#define TAU_GET_EVENT_VALS(names, count, samples, max, min, mean, sum_of_squares)                  \
    Tau_event_values_((const char *const *)(names), count, &(samples), &(max), &(min), &(mean),    \
                      &(sum_of_squares));
#define TAU_QUERY_DECLARE_EVENT(variable) TAU_HANDLE_(variable) = 0;
#define TAU_QUERY_GET_CURRENT_EVENT(variable) (variable) = Tau_open_timer_(0);
#define TAU_QUERY_GET_PARENT_EVENT(variable)                                                       \
    (variable) = (variable) ? Tau_open_timer_(variable) : 0;
#define TAU_QUERY_GET_EVENT_NAME(variable, name) (name) = Tau_open_timer_name_(variable);

/* Mapping */
#define TAU_MAPPING_REGISTER(name, key)                                                            \
    (void)Tau_mapping_create_(TAU_TEXT_(name), "", (TauGroup_t)(key), (TauGroup_t)(key), #key);
#define TAU_MAPPING_CREATE(name, type, key, group_name, thread)                                    \
    (void)Tau_mapping_create_(TAU_TEXT_(name), TAU_TEXT_(type), (TauGroup_t)(key),                 \
                              (TauGroup_t)(key), TAU_TEXT_(group_name));
#define TAU_MAPPING_CREATE1(name, type, key, group, group_name, thread)                            \
    (void)Tau_mapping_create_(TAU_TEXT_(name), TAU_TEXT_(type), (TauGroup_t)(key), group,          \
                              TAU_TEXT_(group_name));
/* It may be a struct's member, on which GCC before 9 refuses the attribute. */
#if defined __clang__ || __GNUC__ >= 9
#define TAU_MAPPING_OBJECT(variable) TAU_HANDLE_(variable);
#else
#define TAU_MAPPING_OBJECT(variable) void *variable;
#endif
#define TAU_MAPPING_LINK(variable, key) (variable) = Tau_mapping_find_((TauGroup_t)(key));
#define TAU_MAPPING_TIMER_CREATE(variable, name, type, group, group_name)                          \
    Tau_profile_c_timer(&(variable), TAU_TEXT_(name), TAU_TEXT_(type), group,                      \
                        TAU_TEXT_(group_name));
#define TAU_MAPPING_PROFILE_TIMER(variable, timer, thread) TAU_HANDLE_(variable) = (timer);
#define TAU_MAPPING_PROFILE_START(timer, thread) Tau_start_timer(timer, 0, -1);
#define TAU_MAPPING_PROFILE_STOP(thread) Tau_stop_current_timer();
#define TAU_MAPPING_PROFILE_STOP_TIMER(timer, thread) Tau_stop_timer(timer, thread);
#define TAU_MAPPING_PROFILE_EXIT(message, thread) TAU_PROFILE_EXIT(message)
#define TAU_MAPPING_DB_DUMP(thread) TAU_DB_DUMP()
#define TAU_MAPPING_DB_PURGE(thread) TAU_DB_PURGE()
#define TAU_MAPPING_PROFILE_SET_NODE(node, thread) TAU_PROFILE_SET_NODE(node)
#define TAU_MAPPING_PROFILE_SET_NAME(timer, name) TAU_PROFILE_TIMER_SET_NAME(timer, name)
#define TAU_MAPPING_PROFILE_SET_TYPE(timer, type) TAU_PROFILE_TIMER_SET_TYPE(timer, type)
#define TAU_MAPPING_PROFILE_SET_GROUP(timer, group) TAU_PROFILE_TIMER_SET_GROUP(timer, group)
#define TAU_MAPPING_PROFILE_SET_GROUP_NAME(timer, name)                                            \
    TAU_PROFILE_TIMER_SET_GROUP_NAME(timer, name)
#define TAU_MAPPING_PROFILE_GET_NAME(timer) Tau_name_of_(timer)
#define TAU_MAPPING_PROFILE_GET_TYPE(timer) Tau_type_of_(timer)
#define TAU_MAPPING_PROFILE_GET_GROUP(timer) Tau_group_of_(timer)
#define TAU_MAPPING_PROFILE_GET_GROUP_NAME(timer) Tau_group_name_of_(timer)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
