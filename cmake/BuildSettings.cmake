# Compiler settings for this project's own targets. None of them reaches a consumer.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

# Most of the compiler's time goes on headers, which a unity build reads once for many sources.
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile many sources as one")
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 32 CACHE STRING "Sources to compile as one")
endif()

# Debian's package file for jsoncpp asks for an older CMake than this one will imitate.
set(CMAKE_POLICY_VERSION_MINIMUM 3.10)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# There are no modules, and looking for them would double the steps and forbid unity builds.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endif()

# Without it, conda-forge's libstdc++ times a condition variable by the wall clock. The client cannot
# rely on it, as the linker may take the host's copy of a wait; it has a Condition of its own.
add_compile_definitions(_GLIBCXX_USE_PTHREAD_COND_CLOCKWAIT=1)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion)
if(POOLWATCH_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()
if(POOLWATCH_SANITIZE)
  add_compile_options(-fsanitize=${POOLWATCH_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${POOLWATCH_SANITIZE})
endif()
