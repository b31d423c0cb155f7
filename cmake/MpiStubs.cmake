# Writes the table of MPI's entry points in all languages, which wrappers/mpi/stubs.h describes.

# Sets `in_fortran` to a function's spellings, each with its entry in C and its language.
function(unitrace_spell_in_fortran function entry)
  set(symbols "")
  string(TOLOWER "mpi_${function}" stem)
  list(APPEND symbols "${stem}_f08_ ${entry} UT_FORTRAN_2008"
       "${stem}_f08ts_ ${entry} UT_FORTRAN_DESCRIPTORS")
  if(stem MATCHES "(.*)_c$")
    # MPICH had these names for the forms with large counts until its release 4.2.
    list(APPEND symbols "${CMAKE_MATCH_1}_f08_large_ ${entry} UT_FORTRAN_2008"
         "${CMAKE_MATCH_1}_f08ts_large_ ${entry} UT_FORTRAN_DESCRIPTORS")
  else()
    list(APPEND symbols "${stem}_ ${entry} UT_FORTRAN" "${stem}__ ${entry} UT_FORTRAN")
  endif()
  if(stem MATCHES "^mpi_(alloc_mem|win_allocate|win_allocate_shared|win_shared_query)$")
    list(APPEND symbols "${stem}_cptr_ ${entry} UT_FORTRAN" "${stem}_cptr__ ${entry} UT_FORTRAN")
  endif()
  set(in_fortran
      "${symbols}"
      PARENT_SCOPE)
endfunction()

# Writes the table to the file `output`.
function(unitrace_write_mpi_stubs output)
  set(folder "${PROJECT_SOURCE_DIR}/wrappers/mpi")
  set_property(
    DIRECTORY
    APPEND
    PROPERTY CMAKE_CONFIGURE_DEPENDS "${folder}/functions.txt")
  file(STRINGS "${folder}/functions.txt" functions REGEX "^[A-Z]")
  list(SORT functions)

  # The names in C sort before all others, so these numbers are their entries.
  set(entry 0)
  foreach(function ${functions})
    unitrace_spell_in_fortran(${function} ${entry})
    list(APPEND symbols "MPI_${function} ${entry} UT_C" ${in_fortran})
    math(EXPR entry "${entry} + 1")
  endforeach()
  list(SORT symbols)

  set(stub_count 0)
  foreach(symbol ${symbols})
    string(REGEX MATCH "(.*) (.*) (.*)" symbol "${symbol}")
    string(APPEND entries "    { \"${CMAKE_MATCH_1}\", ${CMAKE_MATCH_2}, ${CMAKE_MATCH_3} },\n")
    string(APPEND exports "EXPORT(${CMAKE_MATCH_1}, ${stub_count})\n")
    math(EXPR stub_count "${stub_count} + 2")
  endforeach()
  configure_file("${folder}/stub_table.c.in" "${output}" @ONLY)
endfunction()
