# The files that an MPI's module is built from. They are installed for `unitrace add-mpi`.
file(
  GLOB module_headers CONFIGURE_DEPENDS
  RELATIVE "${PROJECT_SOURCE_DIR}"
  include/*.h
  src/base/*.h
  src/base/arch/*.h
  src/code/*.h
  src/core/*.h
  src/model/*.h
  src/results/unify/tree.h
  src/run/settings.h
  src/spool/*.h
  src/tool/recover/worker_link.h
  wrappers/messages/*.h
  wrappers/mpi/core_symbols.h
  wrappers/mpi/module.h)

# A module has the library's inline code in it, and so fits only a library from the same headers.
set(unitrace_mpi_stamp "")
foreach(header ${module_headers})
  file(SHA1 "${PROJECT_SOURCE_DIR}/${header}" digest)
  string(SHA1 unitrace_mpi_stamp "${unitrace_mpi_stamp}${digest}")
endforeach()
set_property(
  DIRECTORY
  APPEND
  PROPERTY CMAKE_CONFIGURE_DEPENDS ${module_headers})

# Installs them as a project of their own.
function(unitrace_install_module_sources)
  set(place lib/unitrace/add-mpi)
  foreach(file ${module_headers} cmake/Flags.cmake cmake/MpiModules.cmake
               src/tool/recover/mpi/worker_link.c wrappers/mpi/functions.txt)
    get_filename_component(folder "${file}" DIRECTORY)
    install(FILES "${file}" DESTINATION "${place}/${folder}")
  endforeach()
  install(
    DIRECTORY wrappers/mpi/module wrappers/mpi/generator
    DESTINATION "${place}/wrappers/mpi"
    PATTERN __pycache__ EXCLUDE)
  configure_file(cmake/add-mpi/CMakeLists.txt.in add-mpi/CMakeLists.txt @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/add-mpi/CMakeLists.txt" cmake/add-mpi/add-mpi.sh
          DESTINATION "${place}")
endfunction()
