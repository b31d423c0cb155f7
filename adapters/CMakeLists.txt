# Each folder is one adapter. Its headers are in include/. It uses the public API and src/base only.

# unitrace_adapter(NAME DESCRIPTION [SOURCES ...] [BASE ...] [OBJECT_SOURCES ...])
# SOURCES make a library, shared and static, which -lunitrace adds to a program that needs it.
# BASE names the modules of src/base of which that library gets a private copy.
# OBJECT_SOURCES are always linked into the program itself, if it needs them.
function(unitrace_adapter name description)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;BASE;OBJECT_SOURCES")
  set(target unitrace_${name})
  set(headers "${CMAKE_INSTALL_INCLUDEDIR}/unitrace/${name}")
  set(shared_file lib${target}.so.${unitrace_soversion})
  set(libraries "")

  add_library(${target} INTERFACE)
  add_library(unitrace::${name} ALIAS ${target})
  # A system directory would be searched after the original headers, whatever the order.
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} EXPORT_NO_SYSTEM ON)
  target_include_directories(
    ${target} BEFORE INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
                               "$<INSTALL_INTERFACE:${headers}>")
  set(installed ${target})

  if(arg_OBJECT_SOURCES)
    unitrace_adapter_part(${target}_objects STATIC "${arg_OBJECT_SOURCES}")
    target_link_libraries(${target} INTERFACE ${target}_objects)
    set_property(GLOBAL APPEND PROPERTY unitrace_object_archives lib${target}_objects.a)
    list(APPEND installed ${target}_objects)
  endif()
  if(arg_SOURCES)
    unitrace_adapter_part(${target}_code OBJECT "${arg_SOURCES}")
    unitrace_adapter_base(${target}_code ${name} ${arg_BASE})
    add_library(${target}_static STATIC $<TARGET_OBJECTS:${target}_code>)
    add_library(${target}_shared SHARED $<TARGET_OBJECTS:${target}_code>)
    # Through the target: CMake turns the path of a file that is not built yet into -lunitrace,
    # and that script names the adapters themselves.
    target_link_libraries(${target}_shared PRIVATE unitrace Threads::Threads ${CMAKE_DL_LIBS})
    target_link_options(${target}_shared PRIVATE LINKER:--no-undefined LINKER:-z,nodelete
                        LINKER:-z,now)
    set_target_properties(
      ${target}_shared
      PROPERTIES OUTPUT_NAME ${target}
                 SUFFIX ".so.${unitrace_soversion}"
                 INSTALL_RPATH "$ORIGIN")
    target_link_libraries(${target} INTERFACE ${target}_shared)
    set_property(GLOBAL APPEND PROPERTY unitrace_shared_adapters ${shared_file})
    set_property(GLOBAL APPEND PROPERTY unitrace_static_adapters lib${target}_static.a)
    list(APPEND installed ${target}_shared)
    set(libraries "-L\${libdir} -Wl,--push-state,--no-as-needed,-l:${shared_file},--pop-state")
  endif()
  target_link_libraries(${target} INTERFACE unitrace::unitrace)

  if(UNITRACE_INSTALL)
    install(TARGETS ${installed} EXPORT unitrace)
    if(arg_SOURCES)
      install(TARGETS ${target}_static)
    endif()
    install(DIRECTORY include/ DESTINATION "${headers}")
    configure_file("${PROJECT_SOURCE_DIR}/cmake/adapter.pc.in" unitrace-${name}.pc @ONLY)
    install(FILES "${CMAKE_CURRENT_BINARY_DIR}/unitrace-${name}.pc" DESTINATION lib/pkgconfig)
  endif()
endfunction()

# Compiles sources of an adapter.
function(unitrace_adapter_part target kind sources)
  add_library(${target} ${kind} ${sources})
  target_include_directories(${target} PRIVATE include)
  foreach(folder include adapters src)
    target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/${folder}")
  endforeach()
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow $<$<CONFIG:>:-O2>)
endfunction()

# Adds the modules of src/base that follow `prefix`. Their functions get that prefix, since hidden
# symbols would still collide with the library's own in a static link.
function(unitrace_adapter_base target prefix)
  foreach(module ${ARGN})
    set(path "${PROJECT_SOURCE_DIR}/src/base/${module}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}.h")
    file(READ "${path}.h" header)
    string(REGEX MATCHALL "ut_[a-z0-9_]+\\(" functions "${header}")
    list(TRANSFORM functions REPLACE "ut_(.*)\\(" "ut_\\1=ut_${prefix}_\\1")
    target_compile_definitions(${target} PRIVATE ${functions})
    target_sources(${target} PRIVATE "${path}.c")
  endforeach()
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
  get_filename_component(folder "${list}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()
