#include "client/src/system/usable_cpus.h"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string_view>
#include <vector>

#include "client/src/system/read_file.h"

namespace poolwatch::internal {
namespace {

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

bool lists_cpu(std::string_view controllers) {
  const auto names = split(controllers, ',');
  return std::ranges::contains(names, "cpu");
}

/// The process's path in the v2 hierarchy, or in the v1 hierarchy that has the cpu controller.
std::optional<std::string_view> own_cgroup(std::string_view memberships, bool v2) {
  for (const std::string_view line : split(memberships, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() >= 3 && (v2 ? fields[1].empty() : lists_cpu(fields[1]))) {
      return line.substr(fields[0].size() + fields[1].size() + 2);
    }
  }
  return std::nullopt;
}

std::optional<double> quota_in(const std::string& directory, bool v2) {
  // "150000 100000". No quota is "max" in v2 and -1 in v1.
  const std::string text = v2 ? read_file(directory + "/cpu.max")
                              : read_file(directory + "/cpu.cfs_quota_us") + " " +
                                    read_file(directory + "/cpu.cfs_period_us");
  const auto fields = split(text, ' ');
  std::int64_t quota = 0;
  std::int64_t period = 0;
  std::from_chars(fields.front().begin(), fields.front().end(), quota);
  std::from_chars(fields.back().begin(), fields.back().end(), period);
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<double>(quota) / static_cast<double>(period);
}

std::optional<double> throttled_seconds_in(const std::string& directory, bool v2) {
  const std::string text = read_file(directory + "/cpu.stat");
  for (const std::string_view line : split(text, '\n')) {
    const auto fields = split(line, ' ');
    if (fields.front() != (v2 ? "throttled_usec" : "throttled_time")) continue;
    std::uint64_t amount = 0;
    std::from_chars(fields.back().begin(), fields.back().end(), amount);
    return static_cast<double>(amount) / (v2 ? 1e6 : 1e9);
  }
  return std::nullopt;
}

double seconds_in(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

}  // namespace

CpuAllowance::CpuAllowance(const std::string& root) {
  const std::string memberships = read_file(root + "/proc/self/cgroup");
  const std::string mounts = read_file(root + "/proc/self/mountinfo");
  for (const std::string_view line : split(mounts, '\n')) {
    // id parent device root mount-point options [optional...] - type source super-options
    const auto fields = split(line, ' ');
    if (fields.size() < 10) continue;
    const std::string_view type = fields[fields.size() - 3];
    const bool v2 = type == "cgroup2";
    if (!v2 && !(type == "cgroup" && lists_cpu(fields.back()))) continue;
    const auto own = own_cgroup(memberships, v2);
    if (!own) continue;
    // A container may have only its own part of the hierarchy mounted.
    const std::string_view mounted = fields[3] == "/" ? "" : fields[3];
    std::string_view below = own->starts_with(mounted) ? own->substr(mounted.size()) : "";
    for (;; below = below.substr(0, below.rfind('/'))) {
      groups_.push_back({root + std::string(fields[4]) + std::string(below), v2});
      if (!below.contains('/')) break;
    }
  }
}

CpuReading CpuAllowance::read() const {
  CpuReading reading;
  const Group* tightest = nullptr;
  for (const Group& group : groups_) {
    const auto quota = quota_in(group.directory, group.v2);
    if (!quota || (reading.quota && *reading.quota <= *quota)) continue;
    reading.quota = quota;
    tightest = &group;
  }
  if (tightest != nullptr) {
    reading.throttled_seconds = throttled_seconds_in(tightest->directory, tightest->v2);
  } else if (!groups_.empty()) {
    reading.quota = HUGE_VAL;
    reading.throttled_seconds = 0;
  }

  std::array<cpu_set_t, 8> allowed{};  // 8,192 CPUs, the most that Linux is built for.
  ::sched_getaffinity(0, sizeof allowed, allowed.data());
  const double cpus = std::max(CPU_COUNT_S(sizeof allowed, allowed.data()), 1);
  reading.usable = std::min(cpus, reading.quota.value_or(cpus));

  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  reading.taken_at = std::chrono::steady_clock::now();
  reading.used_seconds = seconds_in(usage.ru_utime) + seconds_in(usage.ru_stime);
  return reading;
}

std::int64_t usable_cpus(const std::string& root) {
  return static_cast<std::int64_t>(std::ceil(CpuAllowance(root).read().usable));
}

}  // namespace poolwatch::internal
