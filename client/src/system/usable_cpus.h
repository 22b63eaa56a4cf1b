#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/src/system/clock.h"

namespace poolwatch::internal {

struct CpuReading {
  TimePoint taken_at;
  /// By the whole process.
  double used_seconds = 0;
  /// The CPUs that the calling thread may run on, or the quota if that is less.
  double usable = 0;
  /// The tightest on the process's cgroup and its ancestors, in CPUs. Infinite if they have none,
  /// and absent if they cannot be found.
  std::optional<double> quota;
  /// How long that quota has held its cgroup back.
  std::optional<double> throttled_seconds;
};

/// How much CPU the process may use, under cgroup v1 or v2. It finds the cgroups once, and reads
/// their quotas each time.
class CpuAllowance {
 public:
  /// Tests give a `root` under which they have laid out /proc and /sys.
  explicit CpuAllowance(const std::string& root = "");

  CpuReading read() const;

 private:
  struct Group {
    std::string directory;
    bool v2;
  };

  std::vector<Group> groups_;
};

/// CpuReading::usable, rounded up.
std::int64_t usable_cpus(const std::string& root = "");

}  // namespace poolwatch::internal
