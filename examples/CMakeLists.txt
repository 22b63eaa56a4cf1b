add_executable(quick_start quick_start.cc)
target_link_libraries(quick_start PRIVATE poolwatch::client)

add_subdirectory(takeout)
