#pragma once

#include <cstdint>
#include <expected>
#include <string>
#include <utility>

namespace poolwatch::agent {

/// An expected failure. The message names the thing, the cause and the way out.
struct Failure {
  enum class Kind : std::uint8_t {
    invalid,      ///< The request is wrong in itself.
    not_found,    ///< It names something that is not there.
    refused,      ///< It is well formed, but cannot be granted.
    unconfirmed,  ///< A process did not answer.
    unavailable,  ///< Something that the request needs is not working.
  };
  Kind kind = Kind::invalid;
  std::string message;
};

/// A value, or why there is none.
template <typename T = void>
using Result = std::expected<T, Failure>;
using Failed = std::unexpected<Failure>;

inline Failed failed(Failure::Kind kind, std::string message) {
  return Failed(Failure{kind, std::move(message)});
}
inline Failed invalid(std::string message) {
  return failed(Failure::Kind::invalid, std::move(message));
}
inline Failed not_found(std::string message) {
  return failed(Failure::Kind::not_found, std::move(message));
}
inline Failed refused(std::string message) {
  return failed(Failure::Kind::refused, std::move(message));
}
inline Failed unconfirmed(std::string message) {
  return failed(Failure::Kind::unconfirmed, std::move(message));
}
inline Failed unavailable(std::string message) {
  return failed(Failure::Kind::unavailable, std::move(message));
}

}  // namespace poolwatch::agent
