#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "client/src/system/clock.h"
#include "poolwatch/settings.h"
#include "proto/settings.h"

/// How a pool's settings follow from its code and the layers above it. All of this is pure.
namespace poolwatch::internal {

using contract::SettingId;
using contract::SettingValues;

/// As Reply.Status on the wire.
enum class Status : std::uint8_t {
  ok = 1,
  invalid,
  out_of_bounds,
  unsupported,
  no_such_pool,
  too_late,
  failed,
};

struct Refusal {
  Status status;
  std::string cause;
  bool operator==(const Refusal&) const = default;
};

struct Layer {
  std::string name;
  SettingValues values;
  std::optional<TimePoint> expires_at = {};
  bool required = false;
  /// A setting that a newer agent sent, and this client does not know.
  std::string unknown_setting = {};
  /// Only handed back.
  std::string preset = {};
  /// Set by merge().
  std::optional<Refusal> refusal = {};
  bool operator==(const Layer&) const = default;
};

/// What the code wrote, and so what may be put on top of it.
struct CodeLayer {
  bool is_probe() const { return subject == contract::Subject::pool && cpus == 0; }

  /// As given. An Executor's core_threads and max_threads may be unset, and follow each other.
  SettingValues written;
  Bounds bounds;
  /// An Executor's default size. 0 for a Probe, which does not guess.
  std::int64_t cpus = 0;
  bool resizable = true;
  bool began_serial = false;
  contract::Subject subject = contract::Subject::pool;
  /// A breaker's bound, in nanoseconds.
  std::optional<std::int64_t> max_timeout = {};
};

struct Configuration {
  SettingValues values;
  /// The name of the layer that each value came from.
  contract::PerSetting<std::string> sources;
  std::vector<Layer> layers;
  SettingValues bounds;
  std::optional<std::int64_t> code_max_threads = {};
  std::optional<std::int64_t> code_queue_capacity = {};
  bool operator==(const Configuration&) const = default;
};

inline std::string noun_for(contract::Subject subject) {
  return subject == contract::Subject::pool ? "pool" : "breaker";
}

inline constexpr const char* kCodeSource = "code";
inline constexpr std::int64_t kDefaultOverloadPercent = 80;

/// Whether the code asks for exactly one thread, rather than got it from the CPU count.
bool is_serial(const SettingValues& written);

bool probe_may_have(SettingId id);

/// Why the code's own values cannot hold, if so.
std::optional<std::string> find_fault(const CodeLayer& code);

/// A later layer wins field by field. Between core and max, the one from the higher layer drags the
/// other along. A layer that has expired is dropped; one that the pool cannot take is marked and
/// left out whole.
Configuration merge(const CodeLayer& code, std::span<const Layer> layers, TimePoint now);

}  // namespace poolwatch::internal
