add_library(poolwatch_workloads STATIC workloads.cc)
target_link_libraries(poolwatch_workloads PUBLIC poolwatch::client poolwatch_test_programs)

poolwatch_test(advice_test ALONE RealAdvice.AThousandThreads*
               SOURCES advice_test.cc autotune_test.cc LIBRARIES poolwatch_workloads)
add_dependencies(advice_test one_lock)

# For scripts/bench.
add_executable(advice_lab EXCLUDE_FROM_ALL ../bench/advice_lab.cc)
target_link_libraries(advice_lab PRIVATE poolwatch_workloads)
add_executable(autotune_lab EXCLUDE_FROM_ALL ../bench/autotune_lab.cc)
target_link_libraries(autotune_lab PRIVATE poolwatch_workloads)
