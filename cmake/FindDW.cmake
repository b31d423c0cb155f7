# Finds elfutils' libdw as a shared library, under DW_ROOT, CMAKE_PREFIX_PATH or the system's
# prefixes. It is never linked: DW_PATH is the path by which it is loaded.
find_path(DW_INCLUDE_DIR elfutils/libdw.h)
find_library(DW_LIBRARY dw)

include(LoadedPath)
unitrace_loaded_path(DW_PATH "${DW_LIBRARY}")

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(DW REQUIRED_VARS DW_PATH DW_INCLUDE_DIR)
