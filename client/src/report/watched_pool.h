#pragma once

#include <vector>

#include "client/src/measure/meter.h"
#include "proto/settings.h"

namespace poolwatch::internal {

/// An Executor or a Probe, as the reporter sees it.
class WatchedPool {
 public:
  WatchedPool() = default;
  WatchedPool(const WatchedPool&) = delete;
  WatchedPool& operator=(const WatchedPool&) = delete;
  virtual ~WatchedPool() = default;

  virtual Reading read() = 0;
  virtual std::vector<RunningTask> running() = 0;
  /// The highest load since the last call.
  virtual Load take_peak() = 0;
  /// Puts checked settings into effect in one step, or throws and changes nothing.
  virtual void apply(const contract::SettingValues& settings) = 0;
};

}  // namespace poolwatch::internal
