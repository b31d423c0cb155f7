cmake_minimum_required(VERSION 3.21)
project(
  unitrace
  VERSION 0.1.0
  DESCRIPTION "Tracing and profiling for MPI and threaded programs"
  LANGUAGES C)

option(UNITRACE_MPI "Wrap MPI" ON)
option(UNITRACE_PAPI "Count PAPI events, if PAPI is found" ON)
option(UNITRACE_BFD "Name functions and lines, if libbfd is found" ON)
option(UNITRACE_FORTRAN "Compile the Fortran module, if there is a compiler" ON)
option(UNITRACE_COMMAND "Build the unitrace command, which needs Jansson, zlib and libarchive" ON)
option(UNITRACE_TESTS "Build the unit tests, which need cmocka" OFF)
option(UNITRACE_FUZZ "Build the fuzz targets, which need Clang" OFF)
option(UNITRACE_INSTALL "Install all of unitrace, and not only what a program needs to run"
       ${PROJECT_IS_TOP_LEVEL})
set(UNITRACE_SANITIZE
    ""
    CACHE STRING "What to give -fsanitize=, such as address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE
      RelWithDebInfo
      CACHE STRING "The kind of build" FORCE)
endif()

set(unitrace_soversion 0)

include(GNUInstallDirs)
list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
find_package(OTF2 3.0 REQUIRED)
find_package(Threads REQUIRED)
find_package(xxHash REQUIRED)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Users link our objects with their own compilers.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# The build tree is laid out like an installed one, so the command finds the library in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_INSTALL_BINDIR bin)
set(CMAKE_INSTALL_LIBDIR lib)

add_library(unitrace_flags INTERFACE)
target_include_directories(unitrace_flags INTERFACE include src wrappers)
target_include_directories(unitrace_flags SYSTEM INTERFACE "${xxHash_INCLUDE_DIR}")
target_compile_definitions(unitrace_flags INTERFACE _GNU_SOURCE UT_VERSION="${PROJECT_VERSION}"
                                                    UT_BUILT_WITH_MPI=$<BOOL:${UNITRACE_MPI}>)
# With -fexceptions a wrapper's cleanup runs when its thread is cancelled. A project that embeds us
# may not have chosen a build type, and must still get a fast library.
target_compile_options(
  unitrace_flags
  INTERFACE -Wall
            -Wextra
            -Wpedantic
            -Wshadow
            -fexceptions
            -fno-plt
            $<$<CONFIG:>:-O2>)

# Such a project may instrument its own functions, and we would then call our own hooks.
string(REGEX REPLACE "-finstrument-functions[^ ]*" "" CMAKE_C_FLAGS "${CMAKE_C_FLAGS}")
get_directory_property(inherited COMPILE_OPTIONS)
list(FILTER inherited EXCLUDE REGEX "-finstrument-functions")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${inherited}")

if(UNITRACE_SANITIZE)
  add_compile_options(-fsanitize=${UNITRACE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${UNITRACE_SANITIZE})
  # GCC warns that ThreadSanitizer ignores fences, which can only make it report more.
  if(UNITRACE_SANITIZE STREQUAL thread AND CMAKE_C_COMPILER_ID STREQUAL GNU)
    add_compile_options(-Wno-tsan)
  endif()
endif()
if(UNITRACE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# Sets `variable` to the C files of the folders that follow it.
function(unitrace_sources variable)
  list(TRANSFORM ARGN APPEND "/*.c" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  set(${variable}
      ${sources}
      PARENT_SCOPE)
endfunction()

include(OptionalParts)
include(Page)
add_subdirectory(wrappers)
add_subdirectory(src)
add_subdirectory(adapters)
include(Sanitizers)
include(LinkerScripts)
if(UNITRACE_FORTRAN)
  include(FortranModule)
endif()
if(UNITRACE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
if(UNITRACE_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
include(Install)
