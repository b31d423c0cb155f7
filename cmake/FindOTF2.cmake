# Finds OTF2 under OTF2_ROOT, CMAKE_PREFIX_PATH or the system's prefixes, and defines OTF2::OTF2.
find_path(OTF2_INCLUDE_DIR otf2/otf2.h)
find_library(OTF2_LIBRARY NAMES otf2 open-trace-format2 NAMES_PER_DIR)

if(OTF2_INCLUDE_DIR)
  file(STRINGS "${OTF2_INCLUDE_DIR}/otf2/OTF2_GeneralDefinitions.h" OTF2_VERSION
       REGEX "^#define OTF2_VERSION +\"")
  string(REGEX MATCH "[0-9]+\\.[0-9.]+" OTF2_VERSION "${OTF2_VERSION}")
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(
  OTF2
  REQUIRED_VARS OTF2_LIBRARY OTF2_INCLUDE_DIR
  VERSION_VAR OTF2_VERSION
  REASON_FAILURE_MESSAGE "Install libotf2-trace-dev, or give its prefix with -DOTF2_ROOT=.")

if(OTF2_FOUND AND NOT TARGET OTF2::OTF2)
  add_library(OTF2::OTF2 UNKNOWN IMPORTED)
  set_target_properties(
    OTF2::OTF2
    PROPERTIES IMPORTED_LOCATION "${OTF2_LIBRARY}"
               INTERFACE_INCLUDE_DIRECTORIES "${OTF2_INCLUDE_DIR}"
               INTERFACE_LINK_LIBRARIES m)
endif()
