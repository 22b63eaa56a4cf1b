#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>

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

inline Failure invalid(std::string message) { return {Failure::Kind::invalid, std::move(message)}; }
inline Failure not_found(std::string message) {
  return {Failure::Kind::not_found, std::move(message)};
}
inline Failure refused(std::string message) { return {Failure::Kind::refused, std::move(message)}; }
inline Failure unconfirmed(std::string message) {
  return {Failure::Kind::unconfirmed, std::move(message)};
}
inline Failure unavailable(std::string message) {
  return {Failure::Kind::unavailable, std::move(message)};
}

/// A value, or why there is none.
template <typename T>
class [[nodiscard]] Result {
 public:
  Result(T value) : content_(std::move(value)) {}            // NOLINT(*-explicit-*)
  Result(Failure failure) : content_(std::move(failure)) {}  // NOLINT(*-explicit-*)

  explicit operator bool() const { return content_.index() == 0; }
  T& operator*() { return std::get<T>(content_); }
  const T& operator*() const { return std::get<T>(content_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  const Failure& failure() const { return std::get<Failure>(content_); }

 private:
  std::variant<T, Failure> content_;
};

}  // namespace poolwatch::agent
