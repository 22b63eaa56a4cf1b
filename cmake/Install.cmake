# The client, its headers, and the package that gives poolwatch::client to find_package(poolwatch).
include(CMakePackageConfigHelpers)

set(package_directory "${CMAKE_INSTALL_LIBDIR}/cmake/poolwatch")

install(TARGETS poolwatch_client EXPORT poolwatch-targets
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY "${PROJECT_SOURCE_DIR}/client/include/poolwatch" TYPE INCLUDE)
install(EXPORT poolwatch-targets NAMESPACE poolwatch:: DESTINATION "${package_directory}")

# Before 1.0, a minor version may change the interface.
write_basic_package_version_file("${PROJECT_BINARY_DIR}/poolwatch-config-version.cmake"
                                 COMPATIBILITY SameMinorVersion)
install(FILES "${CMAKE_CURRENT_LIST_DIR}/poolwatch-config.cmake"
              "${PROJECT_BINARY_DIR}/poolwatch-config-version.cmake"
        DESTINATION "${package_directory}")
