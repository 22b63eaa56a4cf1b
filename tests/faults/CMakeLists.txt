set(sources ../e2e/scripted_process.cc scene.cc floods_test.cc signals_test.cc storage_test.cc)
# A sanitizer needs descriptors and address space of its own, and to be the first library loaded.
if(NOT POOLWATCH_SANITIZE)
  find_file(POOLWATCH_FAKETIME libfaketimeMT.so.1 REQUIRED
            PATHS "/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}" /usr/lib64 PATH_SUFFIXES faketime)
  list(APPEND sources descriptors_test.cc wall_clock_test.cc policy_limits_test.cc
                      request_limits_test.cc socket_limits_test.cc state_limits_test.cc)
endif()
poolwatch_test(faults_test SOURCES ${sources} LIBRARIES poolwatch_test_programs poolwatch_wire)
target_compile_definitions(faults_test PRIVATE POOLWATCH_FAKETIME="${POOLWATCH_FAKETIME}"
                                               POOLWATCH_SANITIZE="${POOLWATCH_SANITIZE}")
set_target_properties(faults_test PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
add_dependencies(faults_test scripted_client)
