# Finds PAPI, libbfd and libdw. None is linked into the library: each is loaded when needed.

# Sets `variable` to the path under which the loader knows a shared library, or to nothing.
function(unitrace_loaded_path variable library)
  set(headers "")
  if(library)
    execute_process(COMMAND "${CMAKE_OBJDUMP}" -p "${library}" OUTPUT_VARIABLE headers ERROR_QUIET)
  endif()
  set(path "")
  if(headers MATCHES "SONAME +([^\n]+)")
    get_filename_component(directory "${library}" DIRECTORY)
    set(path "${directory}/${CMAKE_MATCH_1}")
  endif()
  set(${variable}
      "${path}"
      PARENT_SCOPE)
endfunction()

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
  find_path(BFD_INCLUDE_DIR bfd.h)
  find_library(BFD_LIBRARY bfd)
  if(BFD_INCLUDE_DIR AND BFD_LIBRARY)
    set(has_bfd ON)
  endif()
endif()

set(dw_path "")
if(has_bfd)
  find_path(DW_INCLUDE_DIR elfutils/libdw.h)
  find_library(DW_LIBRARY dw)
  if(DW_INCLUDE_DIR)
    unitrace_loaded_path(dw_path "${DW_LIBRARY}")
  endif()
endif()

if(NOT papi_path)
  message(STATUS "Without PAPI (libpapi-dev, or -DPAPI_ROOT=): no events can be counted")
endif()
if(UNITRACE_BFD AND NOT has_bfd)
  message(WARNING "Without libbfd (binutils-dev): code is shown as object+offset")
endif()
if(has_bfd AND NOT dw_path)
  message(WARNING "Without libdw (libdw-dev): some files and lines will be wrong or missing")
endif()

target_compile_definitions(unitrace_flags INTERFACE UT_PAPI_LIBRARY="${papi_path}"
                                                    UT_BUILT_WITH_BFD=$<BOOL:${has_bfd}>)
