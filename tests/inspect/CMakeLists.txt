add_library(subject_driver OBJECT subject.cc)
target_link_libraries(subject_driver PUBLIC poolwatch::client)
target_include_directories(subject_driver PUBLIC "${PROJECT_SOURCE_DIR}")

add_library(hanging_library MODULE hanging_library.cc)

# The same tasks, compiled as users compile theirs.
function(add_subject name)
  add_executable(subject_${name} workloads.cc)
  target_link_libraries(subject_${name} PRIVATE subject_driver)
  target_compile_options(subject_${name} PRIVATE ${ARGN})
  target_compile_definitions(subject_${name}
                             PRIVATE HANGING_LIBRARY="$<TARGET_FILE:hanging_library>")
  target_link_options(subject_${name} PRIVATE -Wl,--build-id)
  add_dependencies(inspect_test subject_${name})
endfunction()

poolwatch_test(inspect_test
  SOURCES guest_test.cc profile_test.cc rendering_test.cc routes_test.cc stacks_test.cc
  LIBRARIES poolwatch_agent poolwatch_test_programs)
target_compile_definitions(inspect_test PRIVATE POOLWATCH_SANITIZE="${POOLWATCH_SANITIZE}")
add_dependencies(inspect_test hanging_library one_lock)

add_subject(optimised -O2 -g -fomit-frame-pointer)
add_subject(frame_pointer -O2 -fno-omit-frame-pointer)
add_subject(unoptimised -O0 -g)

# An unloaded client's few process-wide objects are what a leak checker reports.
if(NOT POOLWATCH_SANITIZE)
  add_library(spinning_plugin MODULE spinning_plugin.cc)
  target_link_libraries(spinning_plugin PRIVATE poolwatch::client)
  target_link_options(spinning_plugin PRIVATE
                      "LINKER:--version-script=${PROJECT_SOURCE_DIR}/tests/package/consumer/plugin.map")
  add_executable(unloading_host unloading_host.cc)
  target_link_libraries(unloading_host PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  target_compile_definitions(unloading_host PRIVATE PLUGIN="$<TARGET_FILE:spinning_plugin>")
  target_sources(inspect_test PRIVATE plugin_test.cc)
  add_dependencies(inspect_test spinning_plugin unloading_host)
endif()
