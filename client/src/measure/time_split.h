#pragma once

namespace poolwatch::internal {

/// An amount for each thing that a thread in a task can be doing.
struct ByState {
  ByState& operator+=(const ByState& other);
  ByState operator*(double factor) const;
  double total() const { return cpu + runnable + on_mutex + on_shared + blocked; }

  double cpu = 0;
  /// Waiting for a CPU.
  double runnable = 0;
  // Together these two are "contended". Only a mutex is sure to be.
  double on_mutex = 0;
  double on_shared = 0;
  double blocked = 0;
};

/// What the kernel would not tell at the last look, as errno values; 0 if it did.
struct SamplingFaults {
  /// Without this, waits cannot be told apart: contended counts as blocked.
  int calls = 0;
  /// Without this, waiting for a CPU cannot be told from running.
  int times = 0;
};

/// Divides a pool's busy time, which is exact, by what looks at its threads have found.
///
/// Busy time waits until a look has hit a task, so that none is divided on old evidence alone. The
/// parts never fall, and add up to the busy time as of the last such look.
class TimeSplit {
 public:
  void add_looks(const ByState& looks) { fresh_ += looks; }
  ByState divide(double busy_seconds);

 private:
  ByState fresh_;
  ByState evidence_;
  ByState seconds_;
  double divided_ = 0;
};

}  // namespace poolwatch::internal
