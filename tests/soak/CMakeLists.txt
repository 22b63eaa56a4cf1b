add_executable(soak_client soak_client.cc station.cc)
target_link_libraries(soak_client PRIVATE poolwatch::client poolwatch_test_support)

poolwatch_test(soak_test ALONE Soak.* SOURCES audit.cc checks_test.cc footprint.cc operator.cc soak_test.cc
               LIBRARIES poolwatch_test_programs)
target_include_directories(soak_test SYSTEM PRIVATE "${POOLWATCH_PROTOZERO_DIR}")
add_dependencies(soak_test soak_client)
