# libunitrace.so and libunitrace.a: the library, an object that keeps it wherever it stands on the
# link line, and those adapters that the program needs.
foreach(kind object_archives shared_adapters static_adapters)
  get_property(${kind} GLOBAL PROPERTY unitrace_${kind})
  list(JOIN ${kind} " " ${kind})
endforeach()
if(shared_adapters)
  set(shared_adapters "AS_NEEDED(${shared_adapters})")
endif()

set(shared "unitrace_keep_shared.o ${object_archives} libunitrace.so.${unitrace_soversion}")
set(static "unitrace_keep_static.o ${object_archives} ${static_adapters} libunitrace_static.a")
file(
  GENERATE
  OUTPUT "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libunitrace.so"
  CONTENT "/* GNU ld script */\nINPUT(${shared} ${shared_adapters})\n")
file(
  GENERATE
  OUTPUT "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libunitrace.a"
  CONTENT "/* GNU ld script */\nINPUT(${static})\n")
