# The value types that client and agent share. The client takes these objects into its own library.
add_library(poolwatch_contract STATIC duration_text.cc framing.cc settings.cc socket_path.cc)
target_include_directories(poolwatch_contract PUBLIC "${PROJECT_SOURCE_DIR}")
target_compile_definitions(poolwatch_contract PUBLIC POOLWATCH_VERSION="${PROJECT_VERSION}")

if(POOLWATCH_BUILD_AGENT)
  find_package(Protobuf REQUIRED)
  add_library(poolwatch_wire STATIC wire.proto)
  protobuf_generate(TARGET poolwatch_wire)
  target_include_directories(poolwatch_wire SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
  target_compile_options(poolwatch_wire PRIVATE -w)
  target_link_libraries(poolwatch_wire PUBLIC protobuf::libprotobuf-lite)
endif()
