# Sets `variable` to the C files of the folders that follow it.
function(unitrace_sources variable)
  list(TRANSFORM ARGN APPEND "/*.c" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  set(${variable}
      ${sources}
      PARENT_SCOPE)
endfunction()

# What the library, the command and the tests all use.
unitrace_sources(sources base run spool unify)
add_library(unitrace_common OBJECT ${sources})
target_link_libraries(unitrace_common PUBLIC unitrace_flags)

unitrace_sources(sources core archive finalize)
add_library(unitrace_core OBJECT ${sources} profile/encode.c profile/file.c)
target_link_libraries(unitrace_core PRIVATE unitrace_flags OTF2::OTF2)

set(parts unitrace_common unitrace_core unitrace_wrappers)
set(soversion 0)

add_library(unitrace SHARED)
add_library(unitrace::unitrace ALIAS unitrace)
target_link_libraries(unitrace PRIVATE ${parts} OTF2::OTF2 Threads::Threads ${CMAKE_DL_LIBS}
                                       ${UNITRACE_FORTRAN_BINDINGS})
target_include_directories(unitrace PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
                                           "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
# The file's name is its soname; libunitrace.so is the linker script.
set_target_properties(unitrace PROPERTIES SUFFIX ".so.${soversion}")
# Threads and exit handlers point into the library, so it must outlast a dlclose. Binding at load
# keeps the dynamic linker, with its stack use and locks, out of events.
target_link_options(unitrace PRIVATE LINKER:-z,nodelete LINKER:-z,now)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_link_options(
    unitrace PRIVATE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/wrappers/pthread/versions.map")
endif()
# Puts the library before MPI on a user's link line, and keeps it there.
target_link_options(unitrace INTERFACE -Wl,--push-state,--no-as-needed
                    "$<TARGET_FILE:unitrace::unitrace>" -Wl,--pop-state)

add_library(unitrace_static STATIC)
target_link_libraries(unitrace_static PRIVATE ${parts})

foreach(kind shared static)
  add_library(unitrace_keep_${kind} OBJECT link/keep.c)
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
file(
  GENERATE
  OUTPUT "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libunitrace.so"
  CONTENT "/* GNU ld script */\nINPUT(unitrace_keep_shared.o libunitrace.so.${soversion})\n")
file(
  GENERATE
  OUTPUT "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libunitrace.a"
  CONTENT "/* GNU ld script */\nINPUT(unitrace_keep_static.o libunitrace_static.a)\n")

if(UNITRACE_COMMAND)
  find_package(Jansson 2.11 REQUIRED)
  unitrace_sources(sources cli)
  add_executable(unitrace_command ${sources} profile/reader.c profile/sums.c)
  add_executable(unitrace::command ALIAS unitrace_command)
  add_dependencies(unitrace_command unitrace)
  set_target_properties(unitrace_command PROPERTIES OUTPUT_NAME unitrace EXPORT_NAME command)
  target_link_libraries(unitrace_command PRIVATE unitrace_common Jansson::Jansson Threads::Threads
                                                 ${CMAKE_DL_LIBS})
  target_compile_definitions(
    unitrace_command PRIVATE UT_LIBRARY_FROM_COMMAND="../lib/libunitrace.so.${soversion}")
endif()
