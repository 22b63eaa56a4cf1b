find_package(CLI11 REQUIRED)

add_executable(takeout main.cc orders.cc payment_sdk.cc settlement.cc)
target_link_libraries(takeout PRIVATE poolwatch::client CLI11::CLI11)
