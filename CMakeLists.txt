cmake_minimum_required(VERSION 3.21)
project(
  unitrace
  VERSION 0.1.0
  DESCRIPTION "Tracing and profiling for MPI and threaded programs"
  LANGUAGES C)

option(UNITRACE_MPI "Wrap MPI" ON)
option(UNITRACE_FORTRAN "Compile the Fortran module, if there is a compiler" ON)
option(UNITRACE_COMMAND "Build the unitrace command, which needs Jansson" ON)
option(UNITRACE_TESTS "Build the unit tests, which need cmocka" OFF)
option(UNITRACE_INSTALL "Install unitrace" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE
      RelWithDebInfo
      CACHE STRING "The kind of build" FORCE)
endif()

include(GNUInstallDirs)
list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
find_package(OTF2 3.0 REQUIRED)
find_package(Threads REQUIRED)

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
target_include_directories(unitrace_flags INTERFACE include src)
target_compile_definitions(
  unitrace_flags INTERFACE _GNU_SOURCE UT_VERSION="${PROJECT_VERSION}"
                           UT_BUILT_WITH_MPI=$<BOOL:${UNITRACE_MPI}>)
# With -fexceptions a wrapper's cleanup runs when its thread is cancelled. A project that embeds
# us may not have chosen a build type, and must still get a fast library.
target_compile_options(unitrace_flags INTERFACE -Wall -Wextra -Wpedantic -Wshadow -fexceptions
                                                $<$<CONFIG:>:-O2>)

add_subdirectory(wrappers)
add_subdirectory(src)
if(UNITRACE_FORTRAN)
  include(FortranModule)
endif()
if(UNITRACE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(UNITRACE_INSTALL)
  include(Install)
endif()
