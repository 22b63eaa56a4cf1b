#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>

namespace poolwatch::agent {

inline constexpr std::size_t kMaxBodyBytes = std::size_t{64} * 1024;

struct Request {
  std::string method;
  /// Both still percent-encoded.
  std::string path;
  std::string query;
  /// By lower-case name.
  std::map<std::string, std::string> headers;
  std::string body;
  /// It was above kMaxBodyBytes, and `body` is empty.
  bool body_too_large = false;

  std::string header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
  }
};

struct Response {
  int status = 200;
  std::string content_type;
  std::string body;
  std::map<std::string, std::string> headers;
  /// For a handler that accounts for the body's memory.
  std::shared_ptr<void> held_until_sent = {};
};

}  // namespace poolwatch::agent
