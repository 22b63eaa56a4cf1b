#pragma once

#include <array>
#include <map>
#include <optional>
#include <string_view>

#include "client/src/inspect/frame_rule.h"
#include "client/src/inspect/stack.h"

namespace poolwatch::internal::inspect {

using Registers = std::array<std::optional<Address>, kRegisters>;

inline constexpr std::size_t kMostStackBytes = std::size_t{256} * 1024;
inline constexpr std::size_t kMostFrames = 128;

/// A thread at one instant.
struct ThreadCopy {
  /// The stack pointer and the program counter at least.
  Registers registers;
  /// What lay at `start` and above.
  Address start = 0;
  std::string_view bytes;

  std::optional<Address> word_at(Address address) const;
};

/// Turns copies of stacks into lists of calls.
class Unwinder {
 public:
  /// Learns which modules are loaded now.
  void refresh() { modules_.refresh(); }
  Stack unwind(const ThreadCopy& thread, Activity activity);

 private:
  struct FoundFrame {
    Address frame_pointer;
    bool certain;
  };

  const std::optional<FrameRule>& rule_at(const Location& location);
  std::optional<FoundFrame> find_frame_pointer(const ThreadCopy& thread, Address stack_pointer,
                                               const Location& location, const FrameRule& rule);
  /// Nothing unless a call comes just before the address; 0 if only running it tells its target.
  std::optional<Address> callee_before(Address return_address);

  Modules modules_;
  std::map<Location, std::optional<FrameRule>> rules_;
};

}  // namespace poolwatch::internal::inspect
