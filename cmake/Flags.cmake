# How all of unitrace's C is compiled, in its own build and in that of `unitrace add-mpi`.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Users link our objects with their own compilers.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

add_library(unitrace_flags INTERFACE)
target_include_directories(unitrace_flags INTERFACE "${unitrace_source}/include"
                                                    "${unitrace_source}/src"
                                                    "${unitrace_source}/wrappers")
target_compile_definitions(unitrace_flags INTERFACE _GNU_SOURCE)
# With -fexceptions a wrapper's cleanup runs when its thread is cancelled. A project that embeds us
# may not have chosen a build type, and must still get a fast library. A wide load of what two
# narrow stores have just written stalls, so neighbouring fields are not vectorized.
target_compile_options(
  unitrace_flags
  INTERFACE -Wall
            -Wextra
            -Wpedantic
            -Wshadow
            -fexceptions
            -fno-plt
            -fno-tree-slp-vectorize
            $<$<CONFIG:>:-O2>)

# Older GCCs take the fields after a compound literal in a designated initializer for forgotten.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 12)
  add_compile_options(-Wno-missing-field-initializers)
endif()

# These GCCs may put a static variable that is written through a pointer in read-only memory
# (GCC bug 107769).
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION MATCHES "^12\\.[0-2]\\.")
  target_compile_options(unitrace_flags INTERFACE -fno-ipa-reference-addressable)
endif()
