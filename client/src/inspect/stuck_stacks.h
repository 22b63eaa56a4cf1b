#pragma once

#include <list>
#include <string>
#include <vector>

#include "client/src/inspect/stack.h"
#include "client/src/measure/meter.h"

namespace poolwatch::internal::inspect {

/// The stacks that tasks had when they first counted as stuck, for all pools. Equal stacks share an
/// entry, so that a thousand tasks that wait for one do not push that one out.
class StuckStacks {
 public:
  /// Sends no signal and opens no file outside /proc, since nobody asked for it.
  void capture(const std::string& pool, const std::vector<RunningTask>& tasks);
  void add(const std::string& pool, const Stack& stack, SeenTask task);
  StackGroups of(const std::string& pool) const;

  static constexpr std::size_t kMostStacksInAPool = 32;
  static constexpr std::size_t kMostStacksInAll = 256;
  static constexpr std::size_t kMostTasksOfAStack = 16;

 private:
  struct Entry {
    std::string pool;
    Stack stack;
    Sharers sharers = {};
  };

  /// The one last added to comes last.
  std::list<Entry> entries_;
};

}  // namespace poolwatch::internal::inspect
