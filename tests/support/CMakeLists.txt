add_library(poolwatch_test_support INTERFACE)
target_link_libraries(poolwatch_test_support INTERFACE poolwatch_contract Threads::Threads)

# For tests that run the real programs.
find_package(CURL REQUIRED)
find_package(jsoncpp CONFIG REQUIRED)
add_library(poolwatch_test_programs STATIC child_process.cc http.cc prometheus.cc reserved_port.cc
                                           running_agent.cc scrape.cc)
target_link_libraries(poolwatch_test_programs PUBLIC poolwatch_test_support JsonCpp::JsonCpp
                                              PRIVATE CURL::libcurl)
target_compile_definitions(poolwatch_test_programs
                           PUBLIC POOLWATCH_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
if(POOLWATCH_BUILD_AGENT)
  add_dependencies(poolwatch_test_programs poolwatch_program)
endif()
