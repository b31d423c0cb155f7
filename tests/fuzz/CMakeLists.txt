find_package(Jansson REQUIRED)
find_package(Microhttpd REQUIRED)

# The command without its main. As an archive, it gives each target only what that needs.
get_target_property(sources unitrace_command SOURCES)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
list(TRANSFORM sources PREPEND "${PROJECT_SOURCE_DIR}/src/" REGEX "^[^/]")
add_library(unitrace_fuzzed STATIC ${sources})
target_compile_definitions(unitrace_fuzzed
                           PRIVATE $<TARGET_PROPERTY:unitrace_command,COMPILE_DEFINITIONS>)
target_link_libraries(
  unitrace_fuzzed PUBLIC unitrace_flags unitrace_common unitrace_results unitrace_linked_otf2
                         Jansson::Jansson Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(unitrace_fuzzed PUBLIC unitrace_export_libraries Microhttpd::Microhttpd)
# Following each comparison in its loops over all 65,536 nodes would take most of an input's time.
set_source_files_properties("${PROJECT_SOURCE_DIR}/src/tool/import/tau/tau.c"
                            PROPERTIES COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp)

add_library(unitrace_fuzz_support OBJECT support.c)
target_link_libraries(unitrace_fuzz_support PRIVATE unitrace_flags)

add_custom_target(fuzzers COMMENT "The fuzz targets")
file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${targets})
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE unitrace_fuzz_support unitrace_fuzzed)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer
                      LINKER:--wrap=ut_pages_alloc,--wrap=ut_pages_free)
  add_dependencies(fuzzers ${name})
endforeach()
