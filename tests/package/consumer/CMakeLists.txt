# Somebody else's project. It sets no C++ standard: poolwatch::client must bring its own.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES CXX)

add_compile_options(-Wall -Wextra -Wpedantic -Werror)
# Otherwise the compiler would keep quiet about the installed headers.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)

if(POOLWATCH_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(poolwatch GIT_REPOSITORY "${POOLWATCH_GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(poolwatch)
else()
  find_package(poolwatch 0.1 REQUIRED)
endif()

add_executable(application application.cc work.cc)
target_link_libraries(application PRIVATE poolwatch::client)

add_library(plugin MODULE EXCLUDE_FROM_ALL work.cc)
target_link_libraries(plugin PRIVATE poolwatch::client)
# If it exported the standard library's unique symbols, dlclose() would never unload it.
target_link_options(plugin PRIVATE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/plugin.map")
add_executable(plugin_host EXCLUDE_FROM_ALL plugin_host.cc)
target_link_libraries(plugin_host PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(plugin_host plugin)

add_executable(with_protobuf EXCLUDE_FROM_ALL with_protobuf.cc work.cc)
target_link_libraries(with_protobuf PRIVATE poolwatch::client protobuf)
