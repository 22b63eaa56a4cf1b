add_library(pipeline_messages STATIC order.proto)
protobuf_generate(TARGET pipeline_messages)
target_include_directories(pipeline_messages SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_options(pipeline_messages PRIVATE -w)
target_link_libraries(pipeline_messages PUBLIC protobuf::libprotobuf-lite)

add_library(pipeline_stages STATIC decoder.cc load.cc loopback.cc producer.cc receiver.cc)
target_link_libraries(pipeline_stages PUBLIC poolwatch::client pipeline_messages)

add_executable(pipeline main.cc)
target_link_libraries(pipeline PRIVATE pipeline_stages)
