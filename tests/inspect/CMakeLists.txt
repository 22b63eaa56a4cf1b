add_library(subject_driver OBJECT subject.cc)
target_link_libraries(subject_driver PUBLIC poolwatch::client)
target_include_directories(subject_driver PUBLIC "${PROJECT_SOURCE_DIR}")

# The same tasks, compiled as users compile theirs.
function(add_subject name)
  add_executable(subject_${name} workloads.cc)
  target_link_libraries(subject_${name} PRIVATE subject_driver)
  target_compile_options(subject_${name} PRIVATE ${ARGN})
  target_link_options(subject_${name} PRIVATE -Wl,--build-id)
  add_dependencies(inspect_test subject_${name})
endfunction()

poolwatch_test(inspect_test
  SOURCES guest_test.cc profile_test.cc rendering_test.cc routes_test.cc stacks_test.cc
  LIBRARIES poolwatch_agent poolwatch_test_programs)
target_compile_definitions(inspect_test PRIVATE POOLWATCH_SANITIZE="${POOLWATCH_SANITIZE}")
add_dependencies(inspect_test one_lock)

add_subject(optimised -O2 -g -fomit-frame-pointer)
add_subject(frame_pointer -O2 -fno-omit-frame-pointer)
add_subject(unoptimised -O0 -g)
