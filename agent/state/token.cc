#include "agent/state/token.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "agent/log.h"

namespace poolwatch::agent {
namespace {

constexpr std::size_t kMaxTokenBytes = 4096;

Result<std::string> token_in(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  constexpr std::string_view kSpace = " \t\r\n";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  const std::size_t start = text.find_first_not_of(kSpace);
  if (start == std::string_view::npos) return unavailable("it is empty");
  text = text.substr(start, text.find_last_not_of(kSpace) + 1 - start);
  if (!std::ranges::all_of(text, [](char byte) { return byte > ' ' && byte <= '~'; })) {
    return unavailable("a token is one word of ASCII");
  }
  return std::string(text);
}

}  // namespace

std::string random_token() {
  std::array<unsigned char, 32> bytes{};
  if (::getentropy(bytes.data(), bytes.size()) != 0) {
    throw std::system_error(errno, std::generic_category(), "getentropy");
  }
  std::string token;
  for (const unsigned char byte : bytes) token += fmt::format("{:02x}", byte);
  return token;
}

bool same_secret(std::string_view offered, std::string_view secret) {
  if (offered.size() != secret.size()) return false;
  // No early exit: the time taken must not tell how much of a guess was right.
  unsigned difference = 0;
  for (std::size_t i = 0; i < offered.size(); ++i) {
    difference |= static_cast<unsigned char>(offered[i] ^ secret[i]);
  }
  return difference == 0;
}

Result<std::string> read_token(const std::string& path) {
  const Result<std::string> text = read_file(path, kMaxTokenBytes);
  Result<std::string> token = text.and_then(token_in);
  if (token) return token;
  return unavailable(fmt::format("cannot use the token in {}: {}", path, token.error().message));
}

Token::Token(std::string file, StateDirectory& state, Health& health)
    : file_(std::move(file)), state_(state), health_(health) {
  if (file_.empty()) {
    const Result<std::string> earlier = token_in(state_.read(kTokenFile).value_or(""));
    generated_ = earlier && state_.is_private(kTokenFile) ? *earlier : random_token();
    state_.write(kTokenFile, generated_ + "\n");
    // On a read-only disk the write fails, but the CLI still finds the earlier token.
    if (earlier && *earlier == generated_) value_ = generated_;
  }
  refresh();
}

void Token::refresh() {
  Result<std::string> token = generated_;
  if (!file_.empty()) {
    token = read_token(file_);
  } else if (!usable() && !state_.holds(kTokenFile)) {
    token = unavailable("cannot keep a token in the state directory");
  }
  const std::string fault = token ? "" : token.error().message;
  if (fault != logged_fault_) {
    token ? log_info("the control API is open") : log_warning(fault + "; the control API is shut");
    logged_fault_ = fault;
  }
  const std::scoped_lock lock(mutex_);
  value_ = token ? std::optional(*token) : std::nullopt;
  health_.token_healthy = value_.has_value();
}

bool Token::usable() const {
  const std::scoped_lock lock(mutex_);
  return value_.has_value();
}

bool Token::matches(std::string_view offered) const {
  const std::scoped_lock lock(mutex_);
  return value_ && same_secret(offered, *value_);
}

}  // namespace poolwatch::agent
