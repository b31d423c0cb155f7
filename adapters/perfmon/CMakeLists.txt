unitrace_adapter(
  perfmon "The CSC perfmon calls, on unitrace"
  SOURCES figures.c interval.c late_wrap.c perfmon.c samples.c table.c
  OBJECT_SOURCES wrap_finalize.c wrap_init.c wrap_init_thread.c)
