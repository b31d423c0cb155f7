# What single targets need when UNITRACE_SANITIZE is set.

# `unitrace run` preloads the runtime too.
if(UNITRACE_SANITIZE MATCHES "(a)ddress|(t)hread"
   AND CMAKE_C_COMPILER_ID STREQUAL GNU
   AND UNITRACE_COMMAND)
  execute_process(
    COMMAND "${CMAKE_C_COMPILER}" -print-file-name=lib${CMAKE_MATCH_1}${CMAKE_MATCH_2}san.so
    OUTPUT_VARIABLE runtime
    OUTPUT_STRIP_TRAILING_WHITESPACE)
  target_compile_definitions(unitrace_front PRIVATE UT_SANITIZER_RUNTIME="${runtime}")
endif()

# The command inlines only for speed. With a sanitizer's checks in each copy, that would take much
# of the build's time.
if(UNITRACE_SANITIZE AND UNITRACE_COMMAND)
  target_compile_definitions(unitrace_command PRIVATE "UT_INLINE=static inline")
endif()

# The module may be loaded after all destructors, and a runtime that it named would start again.
if(UNITRACE_SANITIZE AND has_bfd)
  get_target_property(options unitrace_bfd LINK_OPTIONS)
  list(FILTER options EXCLUDE REGEX "-fsanitize|--no-undefined")
  set_target_properties(unitrace_bfd PROPERTIES LINK_OPTIONS "${options}")
endif()

# The frames that pthread_exit or a cancellation unwinds would stay poisoned, since GCC's
# AddressSanitizer does not notice either.
if(UNITRACE_SANITIZE MATCHES address AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  set_source_files_properties(wrappers/pthread/sync.c wrappers/pthread/threads.c DIRECTORY wrappers
                              PROPERTIES COMPILE_OPTIONS --param=asan-stack=0)
endif()
