#pragma once

#include <gtest/gtest.h>

#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "agent/agent.h"
#include "proto/unique_fd.h"
#include "tests/agent/fake_process.h"
#include "tests/support/temp_dir.h"

namespace poolwatch::agent {

/// Invalid if nothing listens there.
contract::UniqueFd connect_unix(const std::string& path);
/// False once the other end has closed.
bool send_bytes(const contract::UniqueFd& socket, const std::string& bytes);

/// A FakeProcess on a real socket, answering on a thread of its own.
class SocketClient {
 public:
  SocketClient(const std::string& path, FakeProcess process);
  SocketClient(const SocketClient&) = delete;
  SocketClient& operator=(const SocketClient&) = delete;
  ~SocketClient();

  FakeProcess state() const;
  /// Edits a pool and reports it.
  void report(const std::string& pool, const std::function<void(wire::PoolReport&)>& edit);
  /// The client answers nothing while this is held.
  std::unique_lock<std::mutex> freeze() const { return std::unique_lock(mutex_); }

 private:
  void answer_until_closed();

  const contract::UniqueFd socket_;
  mutable std::mutex mutex_;
  FakeProcess process_;
  std::thread thread_;
};

/// A whole Agent on real sockets, and the command line.
class AgentRig : public testing::Test {
 protected:
  struct Exit {
    int code = 0;
    std::string out;
    std::string err;
  };

  AgentRig();

  Address endpoint(const char* name) const;
  std::string scrape() const;
  bool await_metric(const std::string& series, double value) const;
  /// Runs the command line, with this agent's --socket.
  Exit poolwatch(std::vector<std::string> arguments) const;

  test::TempDir root;
  Clock clock;
  AgentOptions options;
  std::optional<Agent> agent;
};

}  // namespace poolwatch::agent
