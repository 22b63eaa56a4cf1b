# Through pkg-config, since Debian's gRPCConfig.cmake wants the plugins of every language.
find_package(PkgConfig REQUIRED)
pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET GLOBAL grpc++)
find_program(POOLWATCH_GRPC_PLUGIN grpc_cpp_plugin REQUIRED)

set(generated kitchen.pb.cc kitchen.pb.h kitchen.grpc.pb.cc kitchen.grpc.pb.h)
add_custom_command(OUTPUT ${generated} DEPENDS kitchen.proto
  COMMAND protobuf::protoc -I "${CMAKE_CURRENT_SOURCE_DIR}" --cpp_out=. --grpc_out=.
          "--plugin=protoc-gen-grpc=${POOLWATCH_GRPC_PLUGIN}" kitchen.proto)

add_library(kitchen_api STATIC ${generated})
target_include_directories(kitchen_api SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
# Debian's Abseil includes <ciso646>, which has a #warning.
target_compile_options(kitchen_api PRIVATE -w INTERFACE -Wno-cpp)
target_link_libraries(kitchen_api PUBLIC PkgConfig::GRPC protobuf::libprotobuf)

add_executable(grpc_server main.cc)
target_link_libraries(grpc_server PRIVATE poolwatch::client kitchen_api)
