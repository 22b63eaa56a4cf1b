#pragma once

#include <atomic>
#include <stop_token>
#include <vector>

#include "agent/control/controller.h"
#include "agent/ingest/command_channel.h"

namespace poolwatch::agent {

/// What one process found. Every index in it is valid, and every text printable.
struct ProcessInspection {
  PoolPointer pool;
  Result<wire::Inspection> found;
};

/// Parses and checks a client's answer.
Result<wire::Inspection> read_inspection(const std::string& bytes);

/// Asks processes for stacks and profiles.
///
/// A request holds one of the API's threads while it waits. So only a few are let in, of each kind,
/// and the other threads stay free for changes.
class Inspections {
 public:
  static constexpr int kMostAtOnce = 4;
  static constexpr std::size_t kMostProcesses = 64;

  Inspections(const Controller& controller, CommandChannel& commands)
      : controller_(controller), commands_(commands) {}

  /// It fails only if no process gives an answer.
  Result<std::vector<ProcessInspection>> run(const Selector& selector, const wire::Inspect& what);

  /// Fails those that wait, and all later ones.
  void stop() { stop_.request_stop(); }

 private:
  const Controller& controller_;
  CommandChannel& commands_;
  std::stop_source stop_;
  std::atomic<int> stacks_waiting_ = 0;
  std::atomic<int> profiles_waiting_ = 0;
};

}  // namespace poolwatch::agent
