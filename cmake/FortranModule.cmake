# Compiles the module `unitrace`, if there is a Fortran compiler. It has no code, so nothing of it
# is linked, and a project that embeds us does not have Fortran enabled behind its back.
include(CheckLanguage)
check_language(Fortran)
if(NOT CMAKE_Fortran_COMPILER)
  message(STATUS "There is no Fortran compiler, so only the module's source is installed")
  return()
endif()

set(directory "${PROJECT_BINARY_DIR}/fortran")
file(MAKE_DIRECTORY "${directory}")
add_custom_command(
  OUTPUT "${directory}/unitrace.mod"
  COMMAND "${CMAKE_Fortran_COMPILER}" -c "${PROJECT_SOURCE_DIR}/include/unitrace.f90"
  COMMAND "${CMAKE_COMMAND}" -E touch_nocreate unitrace.mod
  DEPENDS "${PROJECT_SOURCE_DIR}/include/unitrace.f90"
  WORKING_DIRECTORY "${directory}"
  COMMENT "Compiling the Fortran module"
  VERBATIM)
add_custom_target(
  unitrace_fortran_module
  DEPENDS "${directory}/unitrace.mod"
  COMMENT "The Fortran module")
add_dependencies(unitrace unitrace_fortran_module)
target_include_directories(unitrace INTERFACE "$<BUILD_INTERFACE:${directory}>")
if(UNITRACE_INSTALL)
  install(FILES "${directory}/unitrace.mod" TYPE INCLUDE OPTIONAL)
endif()
