find_package(GTest REQUIRED)
include(GoogleTest)

# poolwatch_test(NAME [PREFIX text] [TIMEOUT seconds] [TSAN_SUPPRESSIONS file] [PROPERTIES name value...]
#                [ALONE filter] SOURCES file... LIBRARIES target...)
# ALONE names tests that have to keep pace with a clock, which under a sanitizer takes both cores.
function(poolwatch_test name)
  cmake_parse_arguments(ARG "" "PREFIX;TIMEOUT;TSAN_SUPPRESSIONS;ALONE" "PROPERTIES;SOURCES;LIBRARIES"
                        TIMEOUT 180 ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE poolwatch_test_support GTest::gmock GTest::gtest_main
                                        ${ARG_LIBRARIES})
  if(ARG_TSAN_SUPPRESSIONS)
    set(environment ENVIRONMENT
        "TSAN_OPTIONS=suppressions='${CMAKE_CURRENT_SOURCE_DIR}/${ARG_TSAN_SUPPRESSIONS}'")
  endif()
  set(discovery DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 TEST_PREFIX "${ARG_PREFIX}"
                PROPERTIES TIMEOUT ${ARG_TIMEOUT} LABELS ${name} ${environment} ${ARG_PROPERTIES})
  gtest_discover_tests(${name} TEST_FILTER "*-${ARG_ALONE}" ${discovery})
  if(ARG_ALONE)
    gtest_discover_tests(${name} TEST_FILTER "${ARG_ALONE}" ${discovery} RUN_SERIAL ON)
  endif()
endfunction()

# scripts/test builds without optimisation, which would hide the reorderings that users' builds have.
if(CMAKE_BUILD_TYPE STREQUAL "None" AND NOT POOLWATCH_SANITIZE)
  target_compile_options(poolwatch_client PRIVATE -O2)
endif()

add_subdirectory(support)
if(POOLWATCH_FOLLY_PREFIX)
  include("${PROJECT_SOURCE_DIR}/cmake/Folly.cmake")
  poolwatch_test(folly_test SOURCES adapters/folly_test.cc
                 LIBRARIES poolwatch::client poolwatch_test_programs poolwatch_folly)
  if(NOT POOLWATCH_BUILD_AGENT)
    return() # scripts/test folly
  endif()
endif()
add_subdirectory(proto)
add_subdirectory(client)
add_subdirectory(agent)
add_subdirectory(adapters)
add_subdirectory(e2e)
add_subdirectory(faults)
add_subdirectory(inspect)
add_subdirectory(examples)
add_subdirectory(workloads)
add_subdirectory(soak)
add_subdirectory(fuzz)
add_subdirectory(formats)
# These gain nothing from a sanitizer.
if(NOT POOLWATCH_SANITIZE)
  add_subdirectory(dashboards)
  add_subdirectory(package)
  add_subdirectory(deploy)
  add_subdirectory(console)
  add_subdirectory(model)
  add_subdirectory(docs)
endif()

add_executable(breaker_cost EXCLUDE_FROM_ALL bench/breaker_cost.cc)
target_link_libraries(breaker_cost PRIVATE poolwatch::client)

# Measurements for scripts/bench, which start the agent as the tests do.
add_executable(resize_latency EXCLUDE_FROM_ALL bench/resize_latency.cc)
target_link_libraries(resize_latency PRIVATE poolwatch::client poolwatch_test_programs)
add_executable(busy_client EXCLUDE_FROM_ALL bench/busy_client.cc)
target_link_libraries(busy_client PRIVATE poolwatch::client)
find_package(prometheus-cpp CONFIG REQUIRED)
add_executable(agent_bench EXCLUDE_FROM_ALL bench/agent_bench.cc)
target_link_libraries(agent_bench PRIVATE poolwatch_test_programs prometheus-cpp::pull)
add_dependencies(agent_bench busy_client)
add_executable(fleet_latency EXCLUDE_FROM_ALL bench/fleet_latency.cc e2e/scripted_process.cc)
target_link_libraries(fleet_latency PRIVATE poolwatch_test_programs)
add_dependencies(fleet_latency scripted_client)
