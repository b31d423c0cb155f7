# Finds xxHash's header under xxHash_ROOT, CMAKE_PREFIX_PATH or the system's prefixes. The header
# holds all of its code, so there is nothing to link.
find_path(xxHash_INCLUDE_DIR xxhash.h)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(
  xxHash
  REQUIRED_VARS xxHash_INCLUDE_DIR
  REASON_FAILURE_MESSAGE
    "Install libxxhash-dev, or give the directory of xxhash.h with -DxxHash_ROOT=.")
