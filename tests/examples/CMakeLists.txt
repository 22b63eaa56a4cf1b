poolwatch_test(examples_test SOURCES asio_sessions_test.cc pipeline_test.cc
               LIBRARIES poolwatch_test_programs pipeline_stages)
add_dependencies(examples_test asio_sessions pipeline)

poolwatch_test(grpc_server_test SOURCES grpc_server_test.cc TSAN_SUPPRESSIONS grpc.supp
               LIBRARIES poolwatch_test_programs kitchen_api)
add_dependencies(grpc_server_test grpc_server)
