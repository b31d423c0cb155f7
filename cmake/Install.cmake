# The installed tree, which can be moved, and its packages.
include(CMakePackageConfigHelpers)

set(targets unitrace)
if(UNITRACE_COMMAND)
  list(APPEND targets unitrace_front)
  install(TARGETS unitrace_command RUNTIME DESTINATION "${CMAKE_INSTALL_LIBDIR}/unitrace")
endif()
install(TARGETS ${targets} EXPORT unitrace)
if(papi_path)
  install(TARGETS unitrace_namespace LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
endif()
if(has_bfd)
  install(TARGETS unitrace_bfd LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
endif()

# A project that embeds unitrace gets only what its programs need to run, and the command.
if(NOT UNITRACE_INSTALL)
  get_property(adapters GLOBAL PROPERTY unitrace_shared_adapters)
  list(TRANSFORM adapters REPLACE "^lib([^.]+).*" "\\1_shared")
  install(TARGETS ${adapters})
  return()
endif()

install(TARGETS unitrace_static)
foreach(name libunitrace.so libunitrace.a unitrace_keep_shared.o unitrace_keep_static.o)
  install(FILES "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${name}" TYPE LIB)
endforeach()
install(FILES include/unitrace.h include/unitrace_tools.h include/unitrace.f90 TYPE INCLUDE)
install(DIRECTORY share/ DESTINATION "${CMAKE_INSTALL_DATADIR}/unitrace")
unitrace_install_module_sources()
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

install(
  EXPORT unitrace
  NAMESPACE unitrace::
  FILE unitrace-config.cmake
  DESTINATION lib/cmake/unitrace)
write_basic_package_version_file(unitrace-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/unitrace-config-version.cmake" DESTINATION lib/cmake/unitrace)

get_filename_component(otf2_directory "${OTF2_LIBRARY}" DIRECTORY)
set(static_libraries "${OTF2_LIBRARY}")
if(NOT otf2_directory IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
  string(APPEND static_libraries " -Wl,-rpath,${otf2_directory}")
endif()
configure_file(cmake/unitrace.pc.in unitrace.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/unitrace.pc" DESTINATION lib/pkgconfig)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_CONTACT "The libunitrace developers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
if(PROJECT_IS_TOP_LEVEL)
  include(CPack)
endif()
