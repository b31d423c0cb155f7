# Builds the module with the wrappers for an MPI. This file serves unitrace's own build, and the one
# that `unitrace add-mpi` starts. Both set unitrace_source, unitrace_mpi_stamp and the target
# unitrace_flags.

set(mpi_header "${CMAKE_CURRENT_BINARY_DIR}/mpi_header.c")
file(WRITE "${mpi_header}" "#include <mpi.h>\n")

# Sets `flags`, `directories` and `names` to how an MPI is compiled, and where and how its library
# is linked. `mpi` is its compiler wrapper, or the directory that it is installed in.
function(unitrace_read_mpi_flags mpi)
  set(shown "")
  if(IS_DIRECTORY "${mpi}")
    set(shown "\"-I${mpi}/include\"")
  else()
    execute_process(COMMAND "${mpi}" -show OUTPUT_VARIABLE shown ERROR_QUIET)
  endif()
  # Cray's wrappers show nothing, but their preprocessor finds the header.
  if(NOT shown MATCHES "-I")
    execute_process(COMMAND "${mpi}" -M "${mpi_header}" OUTPUT_VARIABLE headers ERROR_QUIET)
    if(headers MATCHES "(/[^ ]*)/mpi\\.h")
      string(APPEND shown " -I${CMAKE_MATCH_1}")
    endif()
  endif()
  separate_arguments(words UNIX_COMMAND "${shown}")
  set(flags "")
  set(directories "")
  set(beside_headers "")
  set(names "")
  foreach(word ${words})
    if(word MATCHES "^-D")
      list(APPEND flags "${word}")
    elseif(word MATCHES "^-I(.+)")
      list(APPEND flags "-isystem${CMAKE_MATCH_1}")
      list(APPEND beside_headers "${CMAKE_MATCH_1}/../lib" "${CMAKE_MATCH_1}/../lib64")
    elseif(word MATCHES "^-L(.+)")
      list(APPEND directories "${CMAKE_MATCH_1}")
    elseif(word MATCHES "^-l(mpi.*)" AND NOT word MATCHES "fort|cxx|gi$")
      string(REGEX REPLACE "^-l" "" word "${word}")
      list(APPEND names "${word}")
    endif()
  endforeach()
  list(APPEND directories ${beside_headers})
  foreach(result flags directories names)
    set(${result}
        "${${result}}"
        PARENT_SCOPE)
  endforeach()
endfunction()

# Sets `variable` to the name of the module for the mpi.h that the flags lead to, or to nothing.
function(unitrace_name_mpi_module variable)
  execute_process(COMMAND "${CMAKE_C_COMPILER}" -dM -E ${ARGN} "${mpi_header}"
                  OUTPUT_VARIABLE macros ERROR_QUIET)
  set(name "")
  if(macros MATCHES "#define MPI_ABI_VERSION ([1-9][0-9]*)")
    set(name "standard-${CMAKE_MATCH_1}")
  elseif(macros MATCHES "#define OPEN_MPI ")
    foreach(part MAJOR MINOR RELEASE)
      string(REGEX MATCH "#define OMPI_${part}_VERSION ([0-9]+)" part "${macros}")
      list(APPEND version ${CMAKE_MATCH_1})
    endforeach()
    list(JOIN version . version)
    set(name "openmpi-${version}")
  elseif(macros MATCHES "#define I_MPI_VERSION \"([0-9A-Za-z.]+)")
    set(name "mpich-intel-${CMAKE_MATCH_1}")
  elseif(macros MATCHES "#define MPICH_VERSION \"([0-9A-Za-z.]+)")
    set(name "mpich-${CMAKE_MATCH_1}")
  endif()
  set(${variable}
      "${name}"
      PARENT_SCOPE)
endfunction()

# Writes an mpi.h into `directory` that includes the one that the flags lead to. The user's own
# flags may lead to another MPI's, and would come before these.
function(unitrace_pin_mpi_header directory)
  execute_process(COMMAND "${CMAKE_C_COMPILER}" -E ${ARGN} "${mpi_header}" OUTPUT_VARIABLE text
                  ERROR_QUIET)
  string(REGEX MATCH [=[. 1 ("[^"]*/mpi\.h")]=] text "${text}")
  # cmake-lint: disable=E1126
  file(CONFIGURE OUTPUT "${directory}/mpi.h"
       CONTENT "#pragma GCC system_header\n#include ${CMAKE_MATCH_1}\n")
endfunction()

# Lists the MPI's C library and its Fortran bindings in `file`. Each is given by its soname, which
# outlasts an update of its package.
function(unitrace_list_mpi_libraries file directories names)
  find_library(
    c_library
    NAMES ${names} mpi mpich
    PATHS ${directories}
    NO_DEFAULT_PATH NO_CACHE NO_CMAKE_FIND_ROOT_PATH)
  set(libraries "")
  if(c_library)
    get_filename_component(directory "${c_library}" DIRECTORY)
    set(bindings mpi_mpifh mpi_usempif08 mpifort)
    if(c_library MATCHES "/libmpich\\.[^/]*$" AND EXISTS "${directory}/libmpichfort.so")
      set(bindings mpichfort)
    endif()
    list(TRANSFORM bindings REPLACE ".+" "${directory}/lib\\0.so")
    set(libraries "${c_library}" ${bindings})
  endif()
  set(lines "")
  foreach(library ${libraries})
    execute_process(COMMAND "${CMAKE_OBJDUMP}" -p "${library}" OUTPUT_VARIABLE headers ERROR_QUIET)
    if(headers MATCHES "SONAME +([^\n]+)")
      get_filename_component(library "${library}" REALPATH)
      get_filename_component(directory "${library}" DIRECTORY)
      string(APPEND lines "${directory}/${CMAKE_MATCH_1}\n")
    endif()
  endforeach()
  file(WRITE "${file}" "${lines}")
endfunction()

# Adds and installs the module for `mpi`, unless there is one of its name. Sets `variable` to its
# target, or to nothing if `mpi` leads to no header of a known ABI.
function(unitrace_add_mpi_module variable mpi)
  unitrace_read_mpi_flags("${mpi}")
  set(name "")
  if(flags MATCHES "-isystem")
    unitrace_name_mpi_module(name ${flags})
  endif()
  string(REGEX REPLACE ".+" "unitrace_\\0" target "${name}")
  set(${variable}
      "${target}"
      PARENT_SCOPE)
  if(NOT name OR TARGET "${target}")
    return()
  endif()
  message(STATUS "MPI wrappers: ${name}, for ${mpi}")
  find_package(Python3 3.6 REQUIRED COMPONENTS Interpreter)

  set(source "${unitrace_source}/wrappers/mpi")
  set(work "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  set(place "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/unitrace/mpi")
  set(has_fortran 1)
  if(name MATCHES "^standard")
    set(has_fortran 0)
  endif()
  unitrace_pin_mpi_header("${work}" ${flags})
  file(GLOB_RECURSE generator CONFIGURE_DEPENDS "${source}/generator/*.py")
  add_custom_command(
    OUTPUT "${work}/wrappers.c" "${work}/mpi_symbols.h"
    COMMAND "${CMAKE_C_COMPILER}" -std=c11 -E ${flags} "${mpi_header}" -o mpi.i
    COMMAND Python3::Interpreter -B "${source}/generator/generate.py" --fortran=${has_fortran} mpi.i
            "${source}/functions.txt"
    DEPENDS ${generator} "${source}/functions.txt"
    WORKING_DIRECTORY "${work}"
    COMMENT "Generating the wrappers for ${name}"
    VERBATIM)

  file(GLOB sources CONFIGURE_DEPENDS "${source}/module/*.c")
  add_library(${target} MODULE ${sources} "${work}/wrappers.c"
                               "${unitrace_source}/src/tool/recover/mpi/worker_link.c")
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME "${name}"
                                             LIBRARY_OUTPUT_DIRECTORY "${place}")
  target_link_libraries(${target} PRIVATE unitrace_flags)
  target_include_directories(${target} PRIVATE "${source}/module" "${work}")
  target_compile_options(${target} PRIVATE ${flags} "-include${source}/module/weak_imports.h")
  target_compile_definitions(${target} PRIVATE UT_MPI_HAS_FORTRAN=${has_fortran})
  set_property(
    SOURCE "${source}/module/stamp.c"
    PROPERTY COMPILE_DEFINITIONS UT_MPI_STAMP="${unitrace_mpi_stamp}")
  # Describing its variables, or optimizing and inlining it with a sanitizer's checks, would take
  # most of the build's time.
  set_property(SOURCE "${work}/wrappers.c" PROPERTY COMPILE_OPTIONS $<$<CONFIG:RelWithDebInfo>:-g1>)
  if(UNITRACE_SANITIZE)
    set_property(SOURCE "${work}/wrappers.c" APPEND PROPERTY COMPILE_OPTIONS -O0)
    set_property(SOURCE "${work}/wrappers.c" PROPERTY COMPILE_DEFINITIONS "UT_INLINE=static inline")
  endif()
  # The compiler may be an MPI's own wrapper, which adds its library to every link.
  target_link_options(${target} PRIVATE LINKER:--as-needed LINKER:-z,now)
  if(NOT UNITRACE_SANITIZE)
    target_link_options(${target} PRIVATE LINKER:--no-undefined)
    target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
  endif()

  unitrace_list_mpi_libraries("${place}/${name}.libraries" "${directories}" "${names}")
  install(TARGETS ${target} LIBRARY DESTINATION lib/unitrace/mpi)
  install(FILES "${place}/${name}.libraries" DESTINATION lib/unitrace/mpi)
endfunction()
