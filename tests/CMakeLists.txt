find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

foreach(name base unify)
  add_executable(test_${name} unit/test_${name}.c)
  target_link_libraries(test_${name} PRIVATE unitrace_common PkgConfig::cmocka Threads::Threads)
  add_test(NAME ${name} COMMAND test_${name})
endforeach()

add_executable(spool_summary spool_summary.c)
target_link_libraries(spool_summary PRIVATE unitrace_common Threads::Threads)
