# The files that an MPI's module is built from. They are installed for `unitrace add-mpi`.
file(
  GLOB unread CONFIGURE_DEPENDS
  RELATIVE "${PROJECT_SOURCE_DIR}"
  src/tool/recover/mpi/worker_link.c wrappers/mpi/module/*)
set(module_sources ${unread})
while(unread)
  list(POP_FRONT unread file)
  file(STRINGS "${PROJECT_SOURCE_DIR}/${file}" headers REGEX "^#include \"")
  list(TRANSFORM headers REPLACE "^#include \"([^\"]+)\".*" "\\1")
  foreach(header ${headers})
    foreach(path include/${header} src/${header} wrappers/${header})
      if(EXISTS "${PROJECT_SOURCE_DIR}/${path}" AND NOT path IN_LIST module_sources)
        list(APPEND module_sources ${path})
        list(APPEND unread ${path})
      endif()
    endforeach()
  endforeach()
endwhile()

# A module has the library's inline code in it, and so fits only a library from the same sources.
set(unitrace_mpi_stamp "")
foreach(file ${module_sources})
  file(SHA1 "${PROJECT_SOURCE_DIR}/${file}" digest)
  string(SHA1 unitrace_mpi_stamp "${unitrace_mpi_stamp}${digest}")
endforeach()
set_property(
  DIRECTORY
  APPEND
  PROPERTY CMAKE_CONFIGURE_DEPENDS ${module_sources})

# Installs them as a project of their own.
function(unitrace_install_module_sources)
  set(place lib/unitrace/add-mpi)
  foreach(file ${module_sources} cmake/Flags.cmake cmake/MpiModules.cmake
               wrappers/mpi/functions.txt)
    get_filename_component(folder "${file}" DIRECTORY)
    install(FILES "${file}" DESTINATION "${place}/${folder}")
  endforeach()
  install(
    DIRECTORY wrappers/mpi/generator
    DESTINATION "${place}/wrappers/mpi"
    PATTERN __pycache__ EXCLUDE)
  configure_file(cmake/add-mpi/CMakeLists.txt.in add-mpi/CMakeLists.txt @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/add-mpi/CMakeLists.txt" cmake/add-mpi/add-mpi.sh
          DESTINATION "${place}")
endfunction()
