# Each folder is one source of events. What needs mpi.h is in mpi/module, and follows below.
unitrace_sources(sources *)
add_library(unitrace_wrappers OBJECT ${sources})
target_link_libraries(unitrace_wrappers PRIVATE unitrace_flags)
set_property(SOURCE mpi/modules.c PROPERTY COMPILE_DEFINITIONS UT_MPI_STAMP="${unitrace_mpi_stamp}")

# The entry points that have symbol versions in the shared library.
include(MpiStubs)
unitrace_write_mpi_stubs(mpi_stub_table.c)
foreach(kind shared static)
  add_library(unitrace_entries_${kind} OBJECT openmp/entry_points/gomp.c
                                              "${CMAKE_CURRENT_BINARY_DIR}/mpi_stub_table.c")
  target_link_libraries(unitrace_entries_${kind} PRIVATE unitrace_flags)
  # In any type of build, a call that is only passed on must leave no frame. LTO would part the
  # assembly from what it names.
  target_compile_options(unitrace_entries_${kind} PRIVATE -O2 -fno-lto)
endforeach()
target_compile_definitions(unitrace_entries_static PRIVATE UT_STATIC)

add_custom_target(unitrace_mpi_modules COMMENT "The wrappers for each MPI")
if(NOT UNITRACE_MPI)
  return()
endif()

include(MpiModules)
set(modules "")
set(named ${UNITRACE_MPI_COMPILERS})
if(MPI_C_COMPILER)
  list(PREPEND named "${MPI_C_COMPILER}")
endif()
foreach(mpi ${named})
  unitrace_add_mpi_module(module "${mpi}")
  if(NOT module)
    message(FATAL_ERROR "${mpi} is neither the mpicc nor the directory of an MPI with the ABI of "
                        "Open MPI, of MPICH or of the MPI standard.")
  endif()
  list(APPEND modules ${module})
endforeach()

if(UNITRACE_FIND_MPI AND NOT CMAKE_CROSSCOMPILING)
  # Debian has mpicc.openmpi and mpicc.mpich, and Red Hat keeps each MPI off the PATH.
  string(REPLACE ":" ";" places "$ENV{PATH}")
  set(prefixes ${MPI_HOME} $ENV{MPI_HOME} ${CMAKE_PREFIX_PATH} /usr/lib64/openmpi /usr/lib64/mpich)
  list(TRANSFORM prefixes APPEND /bin)
  set(found "${CMAKE_C_COMPILER}")
  foreach(place ${places} ${prefixes})
    file(GLOB compilers "${place}/mpicc" "${place}/mpicc.*" "${place}/mpicc_abi" "${place}/mpifcc")
    list(APPEND found ${compilers})
  endforeach()
  foreach(mpi ${found})
    unitrace_add_mpi_module(module "${mpi}")
    list(APPEND modules ${module})
  endforeach()
endif()

if(modules)
  list(REMOVE_DUPLICATES modules)
  add_dependencies(unitrace_mpi_modules ${modules})
else()
  message(WARNING "No MPI was found, so MPI calls will not be recorded. Put mpicc on the PATH, or "
                  "run 'unitrace add-mpi' later.")
endif()
