# A project of its own, for scripts/install. It looks for the libraries as unitrace's build does,
# and writes the names of those that are missing or unfit to the file `missing`.
cmake_minimum_required(VERSION 3.21)
project(survey LANGUAGES C)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/..")
include(LoadedPath)
set(missing "${PROJECT_BINARY_DIR}/missing")
file(WRITE "${missing}" "")

# Notes `name` as missing unless find_package finds it with the further arguments.
function(survey name)
  find_package(${name} ${ARGN} QUIET)
  if(NOT ${name}_FOUND)
    file(APPEND "${missing}" "${name}\n")
  endif()
endfunction()

option(UNITRACE_COMMAND "As in unitrace's build" ON)
option(UNITRACE_BFD "As in unitrace's build" ON)

# In the order in which they must be built.
survey(xxHash)
find_package(OTF2 3.0 QUIET)
unitrace_loaded_path(otf2_path "${OTF2_LIBRARY}")
if(NOT OTF2_FOUND OR NOT otf2_path)
  file(APPEND "${missing}" "OTF2\n")
endif()
if(UNITRACE_COMMAND OR UNITRACE_BFD)
  survey(ZLIB)
endif()
if(UNITRACE_COMMAND)
  survey(Jansson 2.11)
  survey(LibArchive 3)
  survey(Microhttpd 0.9.71)
  survey(SQLite3 3.26)
endif()
if(UNITRACE_BFD)
  survey(BFD)
  survey(DW)
endif()
