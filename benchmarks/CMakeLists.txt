# The other benchmarks are built as a user would, against an installed unitrace.
file(GLOB sources CONFIGURE_DEPENDS simulator/*.c)
add_executable(simulator ${sources})
target_link_libraries(simulator PRIVATE unitrace_common unitrace_results unitrace_linked_otf2
                                        Threads::Threads)
foreach(name malloc calloc realloc free ut_pages_alloc ut_pages_free)
  target_link_options(simulator PRIVATE "LINKER:--wrap=${name}")
endforeach()
add_test(NAME simulator COMMAND simulator mixed 300 2)
