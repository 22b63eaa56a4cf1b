# Each keeps a core busy, so they take turns. Two of them compile the whole client.
poolwatch_test(package_test TIMEOUT 480 PROPERTIES RESOURCE_LOCK compiler
               SOURCES package_test.cc LIBRARIES poolwatch_test_programs)
# The compiler's own directory, by which Clang finds the same standard library.
list(GET CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES 0 gcc_directory)
target_compile_definitions(package_test PRIVATE POOLWATCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           POOLWATCH_BUILD_DIR="${PROJECT_BINARY_DIR}" POOLWATCH_CMAKE="${CMAKE_COMMAND}"
                           POOLWATCH_CPACK="${CMAKE_CPACK_COMMAND}" POOLWATCH_GCC_DIR="${gcc_directory}")
add_dependencies(package_test poolwatch_client)

# The tests build the consumer as a project of its own. This only shows its sources to clang-tidy.
add_library(package_consumer_sources OBJECT EXCLUDE_FROM_ALL consumer/application.cc
            consumer/plugin_host.cc consumer/with_protobuf.cc consumer/work.cc)
target_link_libraries(package_consumer_sources PRIVATE poolwatch::client)
set_target_properties(package_consumer_sources PROPERTIES UNITY_BUILD OFF)
