# poolwatch_asio: what our examples and tests need in order to include Asio or Boost.Asio.
include_guard(GLOBAL)

add_library(poolwatch_asio INTERFACE)
target_link_libraries(poolwatch_asio INTERFACE poolwatch::client)
if(POOLWATCH_SANITIZE MATCHES thread AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # Asio has fences, which TSan does not model. That could only add reports, and hides none.
  target_compile_options(poolwatch_asio INTERFACE -Wno-tsan)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # Debian's versions look for Clang's coroutines only in <experimental/coroutine>.
  target_compile_definitions(poolwatch_asio INTERFACE ASIO_HAS_CO_AWAIT=1 BOOST_ASIO_HAS_CO_AWAIT=1)
endif()
