unitrace_adapter(cctlib "CCTLib's metric interface on top of unitrace"
                 SOURCES chosen.c contexts.c frames.c metrics.c BASE map memory)
