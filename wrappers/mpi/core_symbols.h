/* All that a module may use of the library. A module that uses anything else does not link. */
#ifndef UT_MPI_CORE_SYMBOLS_H
#define UT_MPI_CORE_SYMBOLS_H

/* clang-format off */
#define UT_CORE_SYMBOLS(X) \
    X(_Unwind_Resume) X(__gcc_personality_v0) \
    X(unitrace_pause) X(unitrace_resume) \
    X(ut_announcements_are_expected) X(ut_announcements_pair) \
    X(ut_arena_alloc) X(ut_bytes_free) X(ut_bytes_printf) X(ut_bytes_text) \
    X(ut_call_begin) X(ut_call_begin_slowly) X(ut_call_count_file) X(ut_call_end) \
    X(ut_call_end_slowly) X(ut_call_insist) X(ut_call_keep) X(ut_call_record_slowly) \
    X(ut_call_retract) X(ut_call_tie_record) X(ut_callback_begin) X(ut_callback_end) \
    X(ut_clock_is_counter) X(ut_coarse_clock) X(ut_clock_monotonic_ns) \
    X(ut_define) X(ut_define_file) X(ut_definition_of) X(ut_definition_set_value) \
    X(ut_file_of_handle) X(ut_fork_mark) X(ut_fork_mark_was_set) X(ut_gate) \
    X(ut_guest_begin_long) X(ut_guest_end) X(ut_journal_append_slowly) X(ut_lifecycle) \
    X(ut_map_free) X(ut_map_obtain) X(ut_mpi_find) X(ut_mpi_warn_of_bypasses) \
    X(ut_note) X(ut_note_gap) X(ut_objects_epoch) X(ut_path_tidy) X(ut_poll_time_after_all) \
    X(ut_settings) X(ut_spool_header) X(ut_stacks_callback_caller) \
    X(ut_tally_add) X(ut_thread_add_waiting) X(ut_trie_obtain) X(ut_vector_extend) X(ut_warn)
/* clang-format on */

#define UT_CORE_THREAD_SYMBOLS(X) X(ut_muted) X(ut_self)

#endif
