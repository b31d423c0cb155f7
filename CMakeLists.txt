cmake_minimum_required(VERSION 3.21)
project(
  unitrace
  VERSION 0.1.0
  DESCRIPTION "Tracing and profiling for MPI and threaded programs"
  LANGUAGES C)

option(UNITRACE_MPI "Build the wrappers for MPI" ON)
option(UNITRACE_FIND_MPI "Build them for each MPI that is found, beside those that are named" ON)
set(UNITRACE_MPI_COMPILERS
    ""
    CACHE STRING "The MPIs to build wrappers for, each by its mpicc or its directory")
option(UNITRACE_PAPI "Count PAPI events, if PAPI is found" ON)
option(UNITRACE_BFD "Name functions and lines, if libbfd is found" ON)
option(UNITRACE_FORTRAN "Compile the Fortran module, if there is a compiler" ON)
option(UNITRACE_COMMAND "Build the unitrace command, which needs further libraries" ON)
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

set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# The build tree is laid out like an installed one, so the command finds the library in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_INSTALL_BINDIR bin)
set(CMAKE_INSTALL_LIBDIR lib)

set(unitrace_source "${PROJECT_SOURCE_DIR}")
include(Flags)
target_include_directories(unitrace_flags SYSTEM INTERFACE "${xxHash_INCLUDE_DIR}")
target_compile_definitions(unitrace_flags INTERFACE UT_VERSION="${PROJECT_VERSION}")

# A project that embeds us may instrument its own functions, and we would then call our own hooks.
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
include(ModuleSources)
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
