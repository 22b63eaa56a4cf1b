find_path(POOLWATCH_PROTOZERO_DIR protozero/pbf_writer.hpp)
if(NOT POOLWATCH_PROTOZERO_DIR)
  message(FATAL_ERROR "poolwatch needs the protozero headers to build: install libprotozero-dev, "
                      "or set POOLWATCH_PROTOZERO_DIR to the directory that holds protozero/")
endif()

file(GLOB sources CONFIGURE_DEPENDS src/*/*.cc)
add_library(poolwatch_client ${sources} $<TARGET_OBJECTS:poolwatch_contract>)
add_library(poolwatch::client ALIAS poolwatch_client)
# One translation unit: the path of a task is inlined whole, and a static link cannot leave out the
# functions that run at exit.
set_target_properties(poolwatch_client PROPERTIES
  EXPORT_NAME client UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(poolwatch_client PUBLIC cxx_std_23)
target_compile_options(poolwatch_client PRIVATE -fno-semantic-interposition)
target_compile_definitions(poolwatch_client PRIVATE POOLWATCH_VERSION="${PROJECT_VERSION}")
target_include_directories(poolwatch_client
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE "${PROJECT_SOURCE_DIR}")
target_include_directories(poolwatch_client SYSTEM PRIVATE "${POOLWATCH_PROTOZERO_DIR}")
target_link_libraries(poolwatch_client PUBLIC Threads::Threads PRIVATE ${CMAKE_DL_LIBS})
# Stacks are unwound through this index, which GCC leaves out of a static program.
target_link_options(poolwatch_client INTERFACE "LINKER:--eh-frame-hdr")
