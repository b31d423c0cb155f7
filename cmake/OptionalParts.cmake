# Finds PAPI, libbfd and libdw. None is linked into the library: each is loaded when needed.
include(LoadedPath)

set(papi_path "")
if(UNITRACE_PAPI)
  find_path(PAPI_INCLUDE_DIR papi.h HINTS "${PAPI_ROOT}/include")
  find_library(PAPI_LIBRARY papi HINTS "${PAPI_ROOT}/lib" "${PAPI_ROOT}/lib64")
  if(PAPI_INCLUDE_DIR)
    unitrace_loaded_path(papi_path "${PAPI_LIBRARY}")
  endif()
endif()

set(has_bfd OFF)
if(UNITRACE_BFD)
  find_package(BFD QUIET)
  set(has_bfd ${BFD_FOUND})
endif()

set(dw_path "")
if(has_bfd)
  find_package(DW QUIET)
  if(DW_FOUND)
    set(dw_path "${DW_PATH}")
  endif()
endif()

if(NOT papi_path)
  message(STATUS "Without PAPI (libpapi-dev, or -DPAPI_ROOT=): no events can be counted")
endif()
if(UNITRACE_BFD AND NOT has_bfd)
  message(WARNING "Without libbfd, code is shown as object+offset: ${BFD_PROBLEM}")
endif()
if(has_bfd AND NOT dw_path)
  message(WARNING "Without libdw (libdw-dev): some files and lines will be wrong or missing")
endif()

target_compile_definitions(unitrace_flags INTERFACE UT_PAPI_LIBRARY="${papi_path}"
                                                    UT_BUILT_WITH_BFD=$<BOOL:${has_bfd}>)
