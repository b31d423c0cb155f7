unitrace_adapter(itoyori "Itoyori's profiler on top of unitrace"
                 SOURCES begins.c file.c log.c results.c BASE bytes)
