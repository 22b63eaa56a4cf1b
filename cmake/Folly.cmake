# poolwatch_folly: conda-forge's folly under POOLWATCH_FOLLY_PREFIX, for our tests and benchmarks.
include_guard(GLOBAL)

add_library(poolwatch_folly INTERFACE)
target_include_directories(poolwatch_folly SYSTEM INTERFACE "${POOLWATCH_FOLLY_PREFIX}/include")
target_compile_definitions(poolwatch_folly INTERFACE POOLWATCH_WITH_FOLLY GLOG_USE_GLOG_EXPORT)
foreach(library IN ITEMS folly glog fmt)
  target_link_libraries(poolwatch_folly INTERFACE "${POOLWATCH_FOLLY_PREFIX}/lib/lib${library}.so")
endforeach()
