# The agent's service; and the client, with what find_package(poolwatch) and pkg-config need.
include(CMakePackageConfigHelpers)

if(POOLWATCH_BUILD_AGENT)
  # systemd looks in lib/, whatever the directory for libraries is.
  install(FILES "${PROJECT_SOURCE_DIR}/packaging/poolwatch.service" DESTINATION lib/systemd/system)
  install(FILES "${PROJECT_SOURCE_DIR}/packaging/sysusers.conf" DESTINATION lib/sysusers.d
          RENAME poolwatch.conf)
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME client)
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

# Its paths are relative, so that the installed tree may be moved.
file(RELATIVE_PATH pc_prefix "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
string(REGEX REPLACE "/$" "" pc_prefix "${pc_prefix}")
file(RELATIVE_PATH pc_includedir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
file(RELATIVE_PATH pc_libdir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_LIBDIR}")
configure_file("${PROJECT_SOURCE_DIR}/packaging/poolwatch.pc.in" poolwatch.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/poolwatch.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

if(PROJECT_IS_TOP_LEVEL)
  include("${CMAKE_CURRENT_LIST_DIR}/Packages.cmake")
endif()
