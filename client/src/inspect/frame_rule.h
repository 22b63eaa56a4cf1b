#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "client/src/inspect/modules.h"

namespace poolwatch::internal::inspect {

// DWARF's numbers for the registers of x86-64.
inline constexpr std::size_t kFramePointer = 6;
inline constexpr std::size_t kStackPointer = 7;
inline constexpr std::size_t kProgramCounter = 16;
inline constexpr std::size_t kRegisters = 17;
/// As the base of a Recipe: the caller's stack pointer, DWARF's "canonical frame address".
inline constexpr std::size_t kFrameAddress = kRegisters;

/// How to get one of the caller's registers.
struct Recipe {
  enum class Kind : std::uint8_t {
    unchanged,
    /// For the program counter: there is no caller.
    undefined,
    /// It takes an expression that is not evaluated here.
    unknown,
    sum,
    stored_at_sum,
  };

  Kind kind = Kind::unchanged;
  std::uint64_t base = 0;
  Address offset = 0;
};

/// How to get from one instruction to its function's caller.
struct FrameRule {
  Recipe frame_address{Recipe::Kind::unknown};
  std::array<Recipe, kRegisters> registers{};
  /// The caller was interrupted, and made no call.
  bool is_signal_frame = false;
  /// Offsets in the module: of the function, and of where it has set up its frame pointer.
  Address function = 0;
  Address frame_pointer_set = 0;
};

/// Reads the rule from the loaded module's .eh_frame, which C++ needs for exceptions and `strip`
/// leaves. It works on copies, so the module may be unloaded at any time.
///
/// libgcc's unwinder cannot start from another thread's registers, and libdw is missing from most
/// container images.
std::optional<FrameRule> read_frame_rule(const Module& module, Address offset);

}  // namespace poolwatch::internal::inspect
