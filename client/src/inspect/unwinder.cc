#include "client/src/inspect/unwinder.h"

#include <algorithm>
#include <cstring>

namespace poolwatch::internal::inspect {
namespace {

constexpr std::size_t kMostCachedRules = 4096;
constexpr Address kFrameAlignment = 16;
constexpr Address kMostCodeBytes = 16384;

std::optional<Address> follow(const Recipe& recipe, const Registers& registers,
                              std::optional<Address> frame_address, const ThreadCopy& thread) {
  if (recipe.kind != Recipe::Kind::sum && recipe.kind != Recipe::Kind::stored_at_sum) {
    return std::nullopt;
  }
  const auto base = recipe.base < kRegisters ? registers[recipe.base] : frame_address;
  if (!base) return std::nullopt;
  const Address sum = *base + recipe.offset;
  return recipe.kind == Recipe::Kind::sum ? sum : thread.word_at(sum);
}

Registers callers_registers(const FrameRule& rule, const Registers& registers,
                            const ThreadCopy& thread) {
  const auto frame_address = follow(rule.frame_address, registers, std::nullopt, thread);
  Registers caller;
  for (std::size_t i = 0; i < kRegisters; ++i) {
    const bool kept = rule.registers[i].kind == Recipe::Kind::unchanged && i != kProgramCounter;
    caller[i] = kept ? registers[i] : follow(rule.registers[i], registers, frame_address, thread);
  }
  caller[kStackPointer] = frame_address;
  return caller;
}

/// What a function keeps below its frame pointer: the registers that it pushed, and what its first
/// `sub $N, %rsp` takes.
Address frame_bytes(const Location& location, const FrameRule& rule) {
  Address pushed = 0;
  for (const Recipe& recipe : rule.registers) {
    if (recipe.kind == Recipe::Kind::stored_at_sum && recipe.base == kFrameAddress) {
      pushed = std::max(pushed, std::max(-recipe.offset, kFrameAlignment) - kFrameAlignment);
    }
  }
  std::array<char, 64> code{};
  copy_memory(location.module->bias + rule.frame_pointer_set, code.data(),
              std::min<Address>(code.size() - 4, location.offset - rule.frame_pointer_set));
  const std::string_view prologue(code.data(), code.size() - 4);
  const std::size_t small = prologue.find("\x48\x83\xec");
  const std::size_t large = prologue.find("\x48\x81\xec");
  const std::size_t add_128 = prologue.find("\x48\x83\xc4\x80");  // add $-128, %rsp
  std::uint32_t taken = 0;
  if (add_128 < std::min(small, large)) return pushed + 128;
  if (small != large) std::memcpy(&taken, &code[std::min(small, large) + 3], small < large ? 1 : 4);
  return pushed + taken;
}

/// Whether the function, before this place, may have moved the stack by more than frame_bytes().
bool moves_stack(const Location& location, const FrameRule& rule) {
  std::vector<std::uint8_t> code(
      std::min(location.offset - rule.frame_pointer_set, kMostCodeBytes));
  copy_memory(location.module->bias + rule.frame_pointer_set, code.data(), code.size());
  int large_steps = 0;
  for (std::size_t at = 0; at + 2 < code.size(); ++at) {
    // A 64-bit operation whose target is %rsp.
    if ((code[at] & 0xfb) != 0x48 || (code[at + 2] & 0xc7) != 0xc4) continue;
    const bool by_register = code[at + 1] == 0x29 || code[at + 1] == 0x89;  // sub, mov
    const bool aligns = (code[at + 1] & 0xfd) == 0x81 && code[at + 2] == 0xe4;
    if (by_register || aligns || (code[at + 1] == 0x81 && ++large_steps > 1)) return true;
  }
  return false;
}

/// Whether the code only jumps on through a table, as in a call to another module.
bool is_stub(Address code) {
  const auto bytes = peek<std::array<char, 16>>(code);
  return bytes && std::string_view(bytes->data(), bytes->size()).find("\xff\x25") <= 10;
}

}  // namespace

std::optional<Address> ThreadCopy::word_at(Address address) const {
  Address word = 0;
  if (bytes.size() < sizeof word || address - start > bytes.size() - sizeof word) return {};
  std::memcpy(&word, bytes.data() + (address - start), sizeof word);
  return word;
}

const std::optional<FrameRule>& Unwinder::rule_at(const Location& location) {
  if (rules_.size() >= kMostCachedRules) rules_.clear();
  const auto [entry, is_new] = rules_.try_emplace(location);
  if (is_new && location.module) entry->second = read_frame_rule(*location.module, location.offset);
  return entry->second;
}

std::optional<Address> Unwinder::callee_before(Address return_address) {
  if (!modules_.locate(return_address - 1).module) return std::nullopt;
  const auto code = peek<std::array<std::uint8_t, 7>>(return_address - 7);
  if (!code) return std::nullopt;
  if ((*code)[2] == 0xe8) {
    std::int32_t distance = 0;
    std::memcpy(&distance, &(*code)[3], sizeof distance);
    const Address target = return_address + distance;
    if (modules_.locate(target).module) return is_stub(target) ? 0 : target;
  }
  // FF /2, in each length that its operand can have.
  for (const std::size_t length : {2U, 3U, 4U, 6U, 7U}) {
    if ((*code)[7 - length] == 0xff && ((*code)[8 - length] & 0x38) == 0x10) return 0;
  }
  return std::nullopt;
}

// The kernel shows a blocked thread's stack pointer but not its frame pointer. The prologue says
// how far apart they are, unless the function has since moved the stack, as alloca does. Only then
// is the stack searched, where return addresses that earlier calls left behind may mislead.
std::optional<Unwinder::FoundFrame> Unwinder::find_frame_pointer(const ThreadCopy& thread,
                                                                 Address stack_pointer,
                                                                 const Location& location,
                                                                 const FrameRule& rule) {
  const Address nearest =
      (stack_pointer + frame_bytes(location, rule) + kFrameAlignment - 1) & -kFrameAlignment;
  for (Address at = nearest; const auto return_address = thread.word_at(at + 8);
       at += kFrameAlignment) {
    const auto callee = callee_before(*return_address);
    if (!callee) continue;
    const bool certain = *callee == location.module->bias + rule.function ||
                         (at == nearest && !moves_stack(location, rule));
    if (certain || *callee == 0) return FoundFrame{at, certain};
  }
  return std::nullopt;
}

Stack Unwinder::unwind(const ThreadCopy& thread, Activity activity) {
  Stack stack{activity};
  Registers registers = thread.registers;
  // A return address, or that of a blocked thread, is just past the instruction that matters.
  bool is_past = activity == Activity::blocked;
  while (stack.frames.size() < kMostFrames) {
    const Address stack_pointer = *registers[kStackPointer];
    const Location location = modules_.locate(*registers[kProgramCounter] - (is_past ? 1 : 0));
    stack.frames.push_back(location);
    std::optional<FrameRule> rule = rule_at(location);
    if (!rule && !is_past && callee_before(thread.word_at(stack_pointer).value_or(0))) {
      // A linker's stub, which has pushed nothing.
      rule = FrameRule{.frame_address = {Recipe::Kind::sum, kStackPointer, 8}};
      rule->registers[kProgramCounter] = {Recipe::Kind::stored_at_sum, kStackPointer, 0};
    }
    if (!rule) {
      stack.note = "the stack ends early, in code without unwind tables";
      return stack;
    }
    if (rule->registers[kProgramCounter].kind == Recipe::Kind::undefined) return stack;

    if (rule->frame_address.kind == Recipe::Kind::sum &&
        rule->frame_address.base == kFramePointer && !registers[kFramePointer]) {
      if (const auto found = find_frame_pointer(thread, stack_pointer, location, *rule)) {
        registers[kFramePointer] = found->frame_pointer;
        if (!found->certain) stack.note = "a caller was found by searching, and may be wrong";
      }
    }
    registers = callers_registers(*rule, registers, thread);
    if (registers[kProgramCounter] == 0) return stack;
    if (!registers[kProgramCounter] || registers[kStackPointer] < stack_pointer) {
      stack.note = thread.bytes.size() < kMostStackBytes
                       ? "the stack ends early: a caller could not be found"
                       : "the stack ends early: only its innermost 256 KiB are read";
      return stack;
    }
    is_past = !rule->is_signal_frame;
  }
  stack.note = "the stack ends early: only its innermost 128 frames are read";
  return stack;
}

}  // namespace poolwatch::internal::inspect
