add_library(unitrace_wrappers OBJECT pthread/real.c pthread/sync.c pthread/threads.c)
target_link_libraries(unitrace_wrappers PRIVATE unitrace_flags)

if(NOT UNITRACE_MPI)
  return()
endif()

find_package(MPI COMPONENTS C)
if(NOT MPI_C_FOUND)
  message(FATAL_ERROR "No MPI was found. Put mpicc on the PATH, name it with "
                      "-DMPI_C_COMPILER=, or build without MPI with -DUNITRACE_MPI=OFF.")
endif()
find_package(Python3 3.7 REQUIRED COMPONENTS Interpreter)

set(generator "${CMAKE_CURRENT_SOURCE_DIR}/mpi/generator")
set(header "${MPI_C_HEADER_DIR}/mpi.h")
set(mpi_flags ${MPI_C_INCLUDE_DIRS})
list(TRANSFORM mpi_flags PREPEND -I)
list(TRANSFORM MPI_C_COMPILE_DEFINITIONS PREPEND -D OUTPUT_VARIABLE mpi_definitions)
if(NOT EXISTS "${header}")
  # The compiler is an MPI wrapper itself, and knows where the header is.
  unset(header)
endif()
file(
  GENERATE
  OUTPUT mpi_header.c
  CONTENT "#include <mpi.h>\n")
add_custom_command(
  OUTPUT mpi_wrappers.c
  COMMAND "${CMAKE_C_COMPILER}" -std=c11 -E ${mpi_flags} ${mpi_definitions} mpi_header.c -o
          mpi_header.i
  COMMAND Python3::Interpreter -B "${generator}/generate.py" mpi_header.i mpi_wrappers.c
  DEPENDS "${generator}/generate.py" "${generator}/meanings.py" "${generator}/prototypes.py"
          ${header}
  COMMENT "Generating the MPI wrappers from mpi.h"
  VERBATIM)

target_sources(
  unitrace_wrappers
  PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/mpi_wrappers.c"
          mpi/collectives.c
          mpi/communicators.c
          mpi/completion.c
          mpi/lifecycle.c
          mpi/messages.c
          mpi/requests.c
          mpi/traffic.c)
target_include_directories(unitrace_wrappers PRIVATE mpi)
target_link_libraries(unitrace_wrappers PUBLIC MPI::MPI_C)
