# The tests are beside the generator, since they share its npm packages.
set(generator ${PROJECT_SOURCE_DIR}/dashboards/generator)
set(programs POOLWATCH_PROGRAM=$<TARGET_FILE:poolwatch_program> TAKEOUT=$<TARGET_FILE:takeout>
             SCRIPTED_CLIENT=$<TARGET_FILE:scripted_client>)

file(GLOB sources CONFIGURE_DEPENDS ${generator}/test/*.test.ts)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_test(NAME Dashboards.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${source}
           WORKING_DIRECTORY ${generator})
  set_tests_properties(Dashboards.${name} PROPERTIES ENVIRONMENT "${programs}" LABELS dashboards
                       TIMEOUT 400 SKIP_RETURN_CODE 77)
endforeach()
