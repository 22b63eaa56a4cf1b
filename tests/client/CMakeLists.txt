file(GLOB sources CONFIGURE_DEPENDS *_test.cc)
list(FILTER sources EXCLUDE REGEX "allocation_test.cc$")
poolwatch_test(client_test SOURCES ${sources} own_socket_path.cc
               LIBRARIES poolwatch::client poolwatch_wire)

# It replaces operator new, so it is a program of its own.
poolwatch_test(client_allocation_test SOURCES allocation_test.cc own_socket_path.cc
               LIBRARIES poolwatch::client)
