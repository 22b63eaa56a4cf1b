#include "examples/takeout/payment_sdk.h"

#include <functional>
#include <memory>
#include <string>

namespace payment_sdk {
namespace {

constexpr int kSigningRounds = 5000;

struct Session {
  std::string audit_trail;
};

thread_local std::unique_ptr<Session> session;

}  // namespace

std::uint64_t sign(std::string_view receipt) {
  if (!session) session = std::make_unique<Session>();
  session->audit_trail.append(receipt);

  std::string block(receipt);
  std::uint64_t digest = 0;
  for (int round = 0; round < kSigningRounds; ++round) {
    digest = std::hash<std::string>()(block);
    block[digest % block.size()] = static_cast<char>(digest >> 8);
  }
  return digest;
}

bool has_session() { return session != nullptr; }
std::size_t session_bytes() { return session ? session->audit_trail.size() : 0; }
void close_session() { session.reset(); }

}  // namespace payment_sdk
