#pragma once

#include <cstdint>
#include <string>

/// Numbers as they stand in a sentence of advice.
namespace poolwatch::agent::phrase {

/// About three digits: "0.42", "17.5", "3,000".
std::string number(double value);
/// "80 ms", "1.2 s".
std::string time(double seconds);
/// "94%".
std::string percent(double share);
/// "1 thread", "8 threads".
std::string threads(std::int64_t count);

}  // namespace poolwatch::agent::phrase
