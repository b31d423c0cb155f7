# Finds GNU libmicrohttpd under Microhttpd_ROOT, CMAKE_PREFIX_PATH or the system's prefixes, and
# defines Microhttpd::Microhttpd.
find_path(Microhttpd_INCLUDE_DIR microhttpd.h)
find_library(Microhttpd_LIBRARY microhttpd)

# Its header has the version in decimal digits that read as hexadecimal, such as 0x00097500.
if(Microhttpd_INCLUDE_DIR)
  file(STRINGS "${Microhttpd_INCLUDE_DIR}/microhttpd.h" Microhttpd_VERSION
       REGEX "^#define MHD_VERSION +0x")
  string(REGEX REPLACE ".*0x.(.)(..)(..).*" "\\1.\\2.\\3" Microhttpd_VERSION
                       "${Microhttpd_VERSION}")
  string(REGEX REPLACE "\\.0([0-9])" ".\\1" Microhttpd_VERSION "${Microhttpd_VERSION}")
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(
  Microhttpd
  REQUIRED_VARS Microhttpd_LIBRARY Microhttpd_INCLUDE_DIR
  VERSION_VAR Microhttpd_VERSION
  REASON_FAILURE_MESSAGE
    "Install libmicrohttpd-dev, give -DMicrohttpd_ROOT=PREFIX, or set -DUNITRACE_COMMAND=OFF.")

if(Microhttpd_FOUND AND NOT TARGET Microhttpd::Microhttpd)
  add_library(Microhttpd::Microhttpd UNKNOWN IMPORTED)
  set_target_properties(
    Microhttpd::Microhttpd PROPERTIES IMPORTED_LOCATION "${Microhttpd_LIBRARY}"
                                      INTERFACE_INCLUDE_DIRECTORIES "${Microhttpd_INCLUDE_DIR}")
endif()
