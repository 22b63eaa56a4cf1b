poolwatch_test(proto_test
  SOURCES buckets_test.cc duration_text_test.cc framing_test.cc settings_test.cc socket_path_test.cc)
