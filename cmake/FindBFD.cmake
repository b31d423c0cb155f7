# Finds a libbfd that can go into a shared module, under BFD_ROOT, CMAKE_PREFIX_PATH or the system's
# prefixes, and defines BFD::BFD. If there is none, BFD_PROBLEM says why.
#
# libbfd has no pkg-config file, and may be a shared library, an archive, or a linker script that
# names an archive. Only a trial link tells what else it needs, and whether its code is position
# independent.
find_path(BFD_INCLUDE_DIR bfd.h)
find_library(BFD_LIBRARY bfd)

# Sets BFD_LIBRARIES to the arguments if a module links with them, and else writes to `log`.
function(bfd_try_link log)
  # The trial is built as a program, and must not get a program's flags.
  unset(CMAKE_POSITION_INDEPENDENT_CODE)
  unset(CMAKE_TRY_COMPILE_TARGET_TYPE)
  try_compile(
    BFD_LINKS "${CMAKE_CURRENT_BINARY_DIR}/bfd-probe"
    SOURCES "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/bfd_probe.c"
    CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${BFD_INCLUDE_DIR}"
    COMPILE_DEFINITIONS -fPIC -w
    LINK_OPTIONS -shared -Wl,--no-undefined,--exclude-libs,ALL,-z,text
    LINK_LIBRARIES ${ARGN}
    OUTPUT_VARIABLE output)
  if(BFD_LINKS)
    set(BFD_LIBRARIES
        ${ARGN}
        PARENT_SCOPE)
  else()
    file(WRITE "${log}" "${output}")
  endif()
endfunction()

# Tries libbfd alone, and then with whatever an archive of it may need.
function(bfd_find_libraries log)
  bfd_try_link("${log}" "${BFD_LIBRARY}")
  if(NOT BFD_LIBRARIES)
    get_filename_component(directory "${BFD_LIBRARY}" DIRECTORY)
    set(hints HINTS "${directory}" "${directory}/../lib64")
    # These must be of the same release. With an older GCC's libiberty, libbfd links and crashes.
    find_library(BFD_SFRAME_LIBRARY sframe ${hints} NO_DEFAULT_PATH)
    find_library(BFD_IBERTY_LIBRARY NAMES iberty_pic iberty NAMES_PER_DIR ${hints} NO_DEFAULT_PATH)
    # Without the development packages, only the names with versions exist.
    find_library(BFD_Z_LIBRARY NAMES z libz.so.1 NAMES_PER_DIR ${hints})
    find_library(BFD_ZSTD_LIBRARY NAMES zstd libzstd.so.1 NAMES_PER_DIR ${hints})
    find_library(BFD_INTL_LIBRARY intl ${hints})
    set(others ${BFD_SFRAME_LIBRARY} ${BFD_IBERTY_LIBRARY} ${BFD_Z_LIBRARY} ${BFD_ZSTD_LIBRARY}
               ${BFD_INTL_LIBRARY})
    list(FILTER others EXCLUDE REGEX "-NOTFOUND$")
    bfd_try_link("${log}" "${BFD_LIBRARY}" -Wl,--push-state,--as-needed ${others} ${CMAKE_DL_LIBS}
                 -Wl,--pop-state)
  endif()
  set(BFD_LIBRARIES
      ${BFD_LIBRARIES}
      PARENT_SCOPE)
endfunction()

set(BFD_LIBRARIES "")
set(BFD_PROBLEM "none was found. Install binutils-dev, or give its prefix with -DBFD_ROOT=.")
if(BFD_INCLUDE_DIR AND BFD_LIBRARY)
  set(bfd_log "${CMAKE_CURRENT_BINARY_DIR}/bfd-probe.log")
  bfd_find_libraries("${bfd_log}")
  if(NOT BFD_LIBRARIES)
    file(READ "${bfd_log}" bfd_output)
    if(bfd_output MATCHES "with -fPIC|when making a shared object|has dynamic relocations")
      set(BFD_PROBLEM "is not position independent, or a library that it needs is not")
    elseif(NOT BFD_IBERTY_LIBRARY AND bfd_output MATCHES "undefined")
      set(BFD_PROBLEM "needs libiberty (libiberty-dev), which is not beside it")
    else()
      set(BFD_PROBLEM "cannot be linked into a shared module")
    endif()
    string(CONCAT BFD_PROBLEM "${BFD_LIBRARY} ${BFD_PROBLEM}. The details are in ${bfd_log}. "
                  "Give the prefix of another libbfd with -DBFD_ROOT=.")
  endif()
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(BFD REQUIRED_VARS BFD_LIBRARY BFD_INCLUDE_DIR BFD_LIBRARIES)

if(BFD_FOUND AND NOT TARGET BFD::BFD)
  add_library(BFD::BFD INTERFACE IMPORTED)
  set_target_properties(BFD::BFD PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${BFD_INCLUDE_DIR}"
                                            INTERFACE_LINK_LIBRARIES "${BFD_LIBRARIES}")
endif()
