unitrace_adapter(hpcxx "The HPC++ profiling macros, on unitrace"
                 SOURCES children.c events.c functions.c objects.c process.c threads.c)
