#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

/// A payment provider's SDK, of the kind that was written for one thread per request. It opens a
/// session on the calling thread by itself, and keeps every receipt there until it is closed.
namespace payment_sdk {

/// Signs the receipt, which takes some CPU.
std::uint64_t sign(std::string_view receipt);

bool has_session();
std::size_t session_bytes();
void close_session();

}  // namespace payment_sdk
