# Each folder is one source of events. Most of MPI's needs mpi.h, and follows below.
unitrace_sources(sources *)
list(FILTER sources EXCLUDE REGEX "/wrappers/mpi/")
add_library(unitrace_wrappers OBJECT ${sources} mpi/source.c)
target_link_libraries(unitrace_wrappers PRIVATE unitrace_flags)

foreach(kind shared static)
  add_library(unitrace_gomp_${kind} OBJECT openmp/entry_points/gomp.c)
  target_link_libraries(unitrace_gomp_${kind} PRIVATE unitrace_flags)
  # In any type of build, a call that is only passed on must leave no frame.
  target_compile_options(unitrace_gomp_${kind} PRIVATE -O2)
endforeach()
target_compile_definitions(unitrace_gomp_static PRIVATE UT_STATIC)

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

# MPI's Fortran bindings lie beside its C library. Wrapping them needs no Fortran compiler.
set(bindings)
set(c_library ${MPI_C_LIBRARIES})
list(FILTER c_library INCLUDE REGEX "/libmpi[^/]*$")
if(NOT c_library)
  find_library(UNITRACE_MPI_LIBRARY NAMES mpi mpich NAMES_PER_DIR NO_DEFAULT_PATH
               PATHS ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES})
  set(c_library "${UNITRACE_MPI_LIBRARY}")
endif()
list(GET c_library 0 c_library)
get_filename_component(c_name "${c_library}" NAME_WE)
get_filename_component(c_directory "${c_library}" DIRECTORY)
if(c_name MATCHES "mpich")
  set(binding_names mpichfort)
else()
  set(binding_names mpi_mpifh mpi_usempif08 mpifort)
endif()
foreach(name ${binding_names})
  file(GLOB found "${c_directory}/lib${name}.so")
  list(APPEND bindings ${found})
endforeach()
# The first of them knows the sentinels. mpi/fortran.h says why it is linked.
set(first_binding)
if(bindings)
  list(GET bindings 0 first_binding)
endif()
set(UNITRACE_FORTRAN_BINDINGS
    ${first_binding}
    PARENT_SCOPE)
message(STATUS "MPI's Fortran bindings: ${bindings}")

file(GLOB_RECURSE generator_sources CONFIGURE_DEPENDS "${generator}/*.py")
add_custom_command(
  OUTPUT c_wrappers.c fortran_wrappers.c
  COMMAND "${CMAKE_C_COMPILER}" -std=c11 -E ${mpi_flags} ${mpi_definitions} mpi_header.c -o
          mpi_header.i
  COMMAND Python3::Interpreter -B "${generator}/generate.py" "--nm=${CMAKE_NM}"
          "--objdump=${CMAKE_OBJDUMP}" mpi_header.i ${bindings}
  DEPENDS ${generator_sources} ${header} ${bindings}
  COMMENT "Generating the MPI wrappers"
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS mpi/*.c)
target_sources(unitrace_wrappers PRIVATE ${sources} "${CMAKE_CURRENT_BINARY_DIR}/c_wrappers.c"
                                         "${CMAKE_CURRENT_BINARY_DIR}/fortran_wrappers.c")
if(UNITRACE_SANITIZE)
  # Optimizing it with all the checks would take most of the build's time.
  set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/fortran_wrappers.c"
                              PROPERTIES COMPILE_OPTIONS -O0)
endif()
target_include_directories(unitrace_wrappers PRIVATE mpi)
target_link_libraries(unitrace_wrappers PUBLIC MPI::MPI_C)
