include_directories("${PROJECT_SOURCE_DIR}")

add_executable(quick_start quick_start.cc)
target_link_libraries(quick_start PRIVATE poolwatch::client)

add_executable(one_lock one_lock.cc)
target_link_libraries(one_lock PRIVATE poolwatch::client)

add_subdirectory(takeout)

# Whoever builds the agent has protobuf.
if(POOLWATCH_BUILD_AGENT OR POOLWATCH_BUILD_ADAPTER_EXAMPLES)
  find_package(Protobuf REQUIRED)
  add_subdirectory(pipeline)
endif()

if(POOLWATCH_BUILD_ADAPTER_EXAMPLES OR POOLWATCH_BUILD_TESTS)
  include("${PROJECT_SOURCE_DIR}/cmake/Asio.cmake")
  add_executable(asio_sessions asio_sessions.cc)
  target_link_libraries(asio_sessions PRIVATE poolwatch_asio)
  add_subdirectory(grpc_server)
endif()
