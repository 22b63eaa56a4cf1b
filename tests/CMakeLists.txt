find_package(GTest REQUIRED)
include(GoogleTest)

# poolwatch_test(NAME SOURCES file... LIBRARIES target...)
function(poolwatch_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE poolwatch_test_support GTest::gmock GTest::gtest_main
                                        ${ARG_LIBRARIES})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT 180 LABELS ${name})
endfunction()

# scripts/test builds without optimisation, which would hide the reorderings that users' builds have.
if(CMAKE_BUILD_TYPE STREQUAL "None" AND NOT POOLWATCH_SANITIZE)
  target_compile_options(poolwatch_client PRIVATE -O2)
endif()

add_subdirectory(support)
add_subdirectory(proto)
add_subdirectory(client)
add_subdirectory(agent)
add_subdirectory(e2e)
# These gain nothing from a sanitizer.
if(NOT POOLWATCH_SANITIZE)
  add_subdirectory(dashboards)
  add_subdirectory(package)
endif()

# A measurement for scripts/bench, which starts the agent as the tests do.
add_executable(resize_latency EXCLUDE_FROM_ALL bench/resize_latency.cc)
target_link_libraries(resize_latency PRIVATE poolwatch::client poolwatch_test_programs)
