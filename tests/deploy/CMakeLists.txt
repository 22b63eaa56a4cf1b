add_executable(greedy_client greedy_client.cc)
target_link_libraries(greedy_client PRIVATE poolwatch::client)

foreach(name cluster host memory monitoring plugin pod policy_schema)
  add_test(NAME Deploy.${name}
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.sh" "${PROJECT_BINARY_DIR}")
  set_tests_properties(Deploy.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 400 LABELS deploy)
endforeach()

add_test(NAME Deploy.chart_schema_is_fresh
         COMMAND "${PROJECT_SOURCE_DIR}/scripts/chart-schema" --check $<TARGET_FILE:poolwatch_program>)
set_tests_properties(Deploy.chart_schema_is_fresh PROPERTIES LABELS deploy)
