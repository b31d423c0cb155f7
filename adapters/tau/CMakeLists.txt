unitrace_adapter(
  tau "TAU's instrumentation macros on libunitrace"
  SOURCES events.c fortran.c groups.c labels.c mapping.c process.c queries.c registry.c
          settings.c storage.c timers.c BASE map memory)
