include("${PROJECT_SOURCE_DIR}/cmake/Asio.cmake")
poolwatch_test(asio_test SOURCES asio_test.cc LIBRARIES poolwatch_asio poolwatch_test_programs)
poolwatch_test(boost_asio_test PREFIX Boost SOURCES boost_asio_test.cc
               LIBRARIES poolwatch_asio poolwatch_test_programs)

find_package(TBB REQUIRED)
poolwatch_test(tbb_test SOURCES tbb_test.cc TSAN_SUPPRESSIONS tbb.supp
               LIBRARIES poolwatch::client poolwatch_test_programs TBB::tbb)
