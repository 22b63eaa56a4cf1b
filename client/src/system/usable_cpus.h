#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace poolwatch::internal {

/// The tightest CPU quota on this process's cgroup and its ancestors, v1 or v2, in CPUs.
/// Tests give a `root` under which they have laid out /proc and /sys.
std::optional<double> cpu_quota(const std::string& root = "");

/// The CPUs that the calling thread may run on, or the quota rounded up if that is fewer.
std::int64_t usable_cpus(const std::string& root = "");

}  // namespace poolwatch::internal
