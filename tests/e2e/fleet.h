#pragma once

#include <deque>
#include <string>
#include <vector>

#include "tests/e2e/scripted_process.h"

namespace poolwatch::test {

/// Agents that share one policy directory, each with an application whose pool "settle" has two
/// threads. The even ones are in the region "east", and the odd ones in "west".
class Fleet {
 public:
  struct Pod {
    explicit Pod(const Arguments& flags) : agent({.flags = flags}), application(agent) {}

    RunningAgent agent;
    ScriptedProcess application;
  };

  /// Returns when every agent has its pool.
  explicit Fleet(std::size_t size, const std::string& policy = "pools: []");

  std::deque<Pod>& pods() { return pods_; }
  std::string policy_file() const { return volume_ / "policy.yaml"; }

  /// As the kubelet updates a ConfigMap's volume: a new directory, a new `..data` link renamed over
  /// the old, and the old directory removed.
  void publish(const std::string& policy);

  /// Of "settle", as each application sees it.
  std::vector<std::int64_t> max_threads();

 private:
  TempDir volume_;
  int version_ = 0;
  std::deque<Pod> pods_;
};

}  // namespace poolwatch::test
