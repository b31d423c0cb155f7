# For libraries that are loaded at run time, and not linked.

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
