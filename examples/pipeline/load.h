#pragma once

#include <cstdint>

namespace pipeline {

/// Sends this many orders through a socket and the whole pipeline, one in a hundred urgent and one
/// in a thousand twice. Prints a line of JSON, and returns whether each was handled exactly once.
bool run_load(std::uint64_t messages);

}  // namespace pipeline
