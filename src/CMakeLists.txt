# What the library, the command and the tests all use.
unitrace_sources(
  sources
  base
  filter
  model
  results/unify
  run
  spool
  symbols)
add_library(unitrace_common OBJECT ${sources} metrics/usage.c)
target_link_libraries(unitrace_common PUBLIC unitrace_flags ${CMAKE_DL_LIBS})
if(papi_path)
  target_sources(unitrace_common PRIVATE metrics/components.c metrics/events.c metrics/kernel.c
                                         metrics/library.c metrics/papi.c)
  target_include_directories(unitrace_common SYSTEM PRIVATE "${PAPI_INCLUDE_DIR}")
  # Its dlopen must end in a jump in every kind of build, and a sanitizer's runtime cannot be
  # loaded twice.
  add_library(unitrace_namespace MODULE metrics/namespace/shim.c base/descriptors.c)
  target_link_libraries(unitrace_namespace PRIVATE unitrace_flags ${CMAKE_DL_LIBS})
  target_compile_options(unitrace_namespace PRIVATE -O2 -fno-sanitize=all)
  target_link_options(unitrace_namespace PRIVATE -fno-sanitize=all)
  add_dependencies(unitrace_common unitrace_namespace)
else()
  target_sources(unitrace_common PRIVATE metrics/no_papi.c)
endif()

if(has_bfd)
  add_library(unitrace_bfd MODULE symbols/bfd/binary.c symbols/bfd/demangle.c symbols/bfd/names.c
                                  base/bytes.c base/vector.c base/map.c base/memory.c)
  if(dw_path)
    target_sources(unitrace_bfd PRIVATE symbols/bfd/debug_info.c symbols/bfd/libdw.c)
    target_include_directories(unitrace_bfd SYSTEM PRIVATE "${DW_INCLUDE_DIR}")
    target_compile_definitions(unitrace_bfd PRIVATE UT_DW_LIBRARY="${dw_path}")
  else()
    target_sources(unitrace_bfd PRIVATE symbols/bfd/no_libdw.c)
  endif()
  # Another library's directory may have a bfd.h too, whose structures would not fit.
  target_include_directories(unitrace_bfd SYSTEM BEFORE PRIVATE "${BFD_INCLUDE_DIR}")
  target_link_libraries(unitrace_bfd PRIVATE unitrace_flags BFD::BFD ${CMAKE_DL_LIBS})
  target_link_options(unitrace_bfd PRIVATE LINKER:--no-undefined LINKER:--exclude-libs,ALL)
endif()

# What turns spools into results, in the library and in the command.
unitrace_sources(sources profile results/archive results/finalize results/profile results/recover)
add_library(unitrace_results OBJECT ${sources})
target_link_libraries(unitrace_results PRIVATE unitrace_flags Threads::Threads)
target_include_directories(unitrace_results SYSTEM PRIVATE "${OTF2_INCLUDE_DIR}")
# The build reads from these objects which functions of OTF2 they call.
target_compile_options(unitrace_results PRIVATE -fno-lto)

unitrace_sources(sources code core runtime)
add_library(unitrace_core OBJECT ${sources})
target_link_libraries(unitrace_core PRIVATE unitrace_flags)

set(parts unitrace_common unitrace_results unitrace_core unitrace_wrappers)

add_library(unitrace_linked_otf2 OBJECT results/archive/loading/linked.c)
target_link_libraries(unitrace_linked_otf2 PUBLIC unitrace_flags OTF2::OTF2)

add_library(unitrace SHARED runtime/link/unwinding.c)
add_library(unitrace::unitrace ALIAS unitrace)
target_link_libraries(unitrace PRIVATE ${parts} unitrace_entries_shared unitrace_flags
                                       Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(unitrace unitrace_mpi_modules)
# It needs only the C library. A static OTF2 becomes a hidden part of it.
target_link_options(unitrace PRIVATE LINKER:--as-needed LINKER:--exclude-libs,ALL -static-libgcc
                    LINKER:--wrap=_Unwind_Resume,--wrap=__gcc_personality_v0)
unitrace_loaded_path(otf2_path "${OTF2_LIBRARY}")
if(otf2_path)
  add_custom_command(
    OUTPUT otf2_stubs.c
    COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DOBJECTS=$<TARGET_OBJECTS:unitrace_results>"
            -DOUTPUT=otf2_stubs.c -P "${PROJECT_SOURCE_DIR}/cmake/WriteOtf2Stubs.cmake"
    DEPENDS unitrace_results "$<TARGET_OBJECTS:unitrace_results>"
            "${PROJECT_SOURCE_DIR}/cmake/WriteOtf2Stubs.cmake"
    COMMENT "Listing the functions of OTF2 that are called"
    VERBATIM)
  target_sources(unitrace PRIVATE results/archive/loading/loaded.c otf2_stubs.c)
  target_compile_definitions(unitrace PRIVATE UT_OTF2_LIBRARY="${otf2_path}")
else()
  target_link_libraries(unitrace PRIVATE unitrace_linked_otf2)
endif()
target_include_directories(unitrace PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
                                           "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
# The file's name is its soname; libunitrace.so is the linker script.
set_target_properties(unitrace PROPERTIES SUFFIX ".so.${unitrace_soversion}")
# Threads and exit handlers point into the library, so it must outlast a dlclose. Binding at load
# keeps the dynamic linker, with its stack use and locks, out of events.
target_link_options(unitrace PRIVATE LINKER:-z,nodelete LINKER:-z,now)
foreach(source mpi openmp)
  set(versions "${PROJECT_SOURCE_DIR}/wrappers/${source}/versions.map")
  target_link_options(unitrace PRIVATE "LINKER:--version-script=${versions}")
endforeach()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_link_options(unitrace PRIVATE
                      "LINKER:--version-script=${PROJECT_SOURCE_DIR}/wrappers/pthread/versions.map")
endif()
# Puts the library before libgomp on a user's link line, and keeps it there.
target_link_options(unitrace INTERFACE -Wl,--push-state,--no-as-needed
                    "$<TARGET_FILE:unitrace::unitrace>" -Wl,--pop-state)

if(has_bfd)
  add_dependencies(unitrace unitrace_bfd)
endif()

add_library(unitrace_static STATIC)
target_link_libraries(unitrace_static PRIVATE ${parts} unitrace_entries_static unitrace_linked_otf2)

foreach(kind shared static)
  add_library(unitrace_keep_${kind} OBJECT runtime/link/keep.c)
  target_link_libraries(unitrace_keep_${kind} PRIVATE unitrace_flags)
  set(object "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/unitrace_keep_${kind}.o")
  add_custom_command(
    OUTPUT "${object}"
    COMMAND "${CMAKE_COMMAND}" -E copy "$<TARGET_OBJECTS:unitrace_keep_${kind}>" "${object}"
    DEPENDS unitrace_keep_${kind} "$<TARGET_OBJECTS:unitrace_keep_${kind}>"
    COMMENT "Copying unitrace_keep_${kind}.o"
    VERBATIM)
  list(APPEND keep_objects "${object}")
endforeach()
target_compile_definitions(unitrace_keep_static PRIVATE UT_STATIC)
add_custom_target(
  unitrace_keep ALL
  DEPENDS ${keep_objects}
  COMMENT "The objects that the linker scripts name")

if(UNITRACE_COMMAND)
  find_package(Jansson 2.11 REQUIRED)
  find_package(Microhttpd 0.9.71 REQUIRED)
  find_package(ZLIB REQUIRED)
  find_package(LibArchive 3 REQUIRED)
  find_package(SQLite3 3.26 REQUIRED)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS tool/*.c)
  list(FILTER sources EXCLUDE REGEX "/tool/recover/mpi/|/tool/cli/front\\.c$")
  add_library(unitrace_export_libraries INTERFACE)
  target_link_libraries(unitrace_export_libraries INTERFACE ZLIB::ZLIB LibArchive::LibArchive
                                                            SQLite::SQLite3 m)
  add_executable(unitrace_command ${sources})
  add_dependencies(unitrace_command unitrace)
  set_property(TARGET unitrace_command PROPERTY OUTPUT_NAME unitrace)
  set_property(TARGET unitrace_command PROPERTY RUNTIME_OUTPUT_DIRECTORY ../lib/unitrace)
  target_link_libraries(unitrace_command PRIVATE unitrace_common unitrace_results
                                                 unitrace_linked_otf2 Jansson::Jansson)
  target_link_libraries(unitrace_command PRIVATE unitrace_export_libraries Threads::Threads
                                                 Microhttpd::Microhttpd)
  target_compile_definitions(unitrace_command PRIVATE UT_PAGE_FILE="${page_file}")

  # As an archive, the common code gives the front only what that needs.
  add_library(unitrace_common_archive STATIC)
  target_link_libraries(unitrace_common_archive PUBLIC unitrace_common)
  set_property(TARGET unitrace_common_archive PROPERTY ARCHIVE_OUTPUT_DIRECTORY .)
  add_executable(unitrace_front tool/cli/front.c tool/cli/command.c tool/cli/help_text.c
                                tool/cli/run.c tool/launch/program.c tool/report/terminal.c)
  add_executable(unitrace::command ALIAS unitrace_front)
  add_dependencies(unitrace_front unitrace_command)
  set_target_properties(unitrace_front PROPERTIES OUTPUT_NAME unitrace EXPORT_NAME command)
  target_link_libraries(unitrace_front PRIVATE unitrace_common_archive)
  target_link_options(unitrace_front PRIVATE LINKER:--as-needed)
  foreach(target unitrace_command unitrace_front)
    target_compile_definitions(${target}
                               PRIVATE UT_LIBRARY_FILE="libunitrace.so.${unitrace_soversion}")
  endforeach()
  # The passes over a trace's index are worth the larger code. Nothing there traps on floats.
  # Their loops are short, and GCC's vector code for those is slower.
  file(GLOB_RECURSE hot_sources tool/index/*.c tool/analysis/*.c tool/trace/*.c tool/tracks/*.c)
  set(hot_options "$<$<NOT:$<CONFIG:Debug>>:-O3>" -fno-trapping-math -fno-tree-vectorize)
  if(NOT UNITRACE_SANITIZE)
    set_source_files_properties(${hot_sources} PROPERTIES COMPILE_OPTIONS "${hot_options}")
  endif()
  # The assembler includes the page, unseen by the compiler's list of dependencies and by LTO.
  set_source_files_properties(tool/report/html/html.c PROPERTIES OBJECT_DEPENDS "${page_file}")
  set_source_files_properties(tool/report/html/html.c PROPERTIES COMPILE_OPTIONS -fno-lto)
  if(UNITRACE_INSTALL AND NOT CMAKE_CROSSCOMPILING)
    include(Help)
  endif()
endif()
