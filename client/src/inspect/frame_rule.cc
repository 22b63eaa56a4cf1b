#include "client/src/inspect/frame_rule.h"

#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace poolwatch::internal::inspect {
namespace {

using Kind = Recipe::Kind;

constexpr std::uint32_t kLargestEntry = 1 << 20;
/// DW_EH_PE_pcrel | DW_EH_PE_sdata4, and so on: an encoding's low half gives the size.
constexpr unsigned kSizeBits = 0x0f;

/// Past the end it gives zeros, and remembers.
class Bytes {
 public:
  explicit Bytes(std::string_view bytes) : rest_(bytes) {}

  bool empty() const { return rest_.empty(); }
  bool overran() const { return overran_; }
  std::string_view rest() const { return rest_; }

  std::string_view take(std::uint64_t size) {
    overran_ |= size > rest_.size();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::uint64_t fixed(std::size_t size) {
    std::uint64_t value = 0;
    take(size).copy(reinterpret_cast<char*>(&value), size);
    return value;
  }

  /// LEB128. A negative number comes in two's complement.
  std::uint64_t number(bool is_signed = false) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint64_t byte = fixed(1);
      value |= (byte & 0x7f) << shift;
      if ((byte & 0x80) != 0) continue;
      if (is_signed && (byte & 0x40) != 0 && shift < 57) value |= ~std::uint64_t{0} << (shift + 7);
      break;
    }
    return value;
  }

  std::uint64_t encoded(std::uint64_t encoding) {
    const std::uint64_t format = encoding & kSizeBits & 7;
    return format == 1 ? number() : fixed(format == 2 ? 2 : format == 3 ? 4 : 8);
  }

 private:
  std::string_view rest_;
  bool overran_ = false;
};

/// A CIE or an FDE, without its length.
std::string copy_entry(Address address) {
  const std::uint32_t size = peek<std::uint32_t>(address).value_or(0);
  std::string entry(size <= kLargestEntry ? size : 0, '\0');
  entry.resize(copy_memory(address + 4, entry.data(), entry.size()));
  return entry;
}

struct IndexRow {
  std::int32_t function;
  std::int32_t entry;
};

/// The last function that starts at or before the address. Its fields count from the index.
std::optional<IndexRow> search_index(Address index, Address address) {
  struct Header {
    std::array<std::uint8_t, 4> version_and_encodings;
    std::int32_t frames;
    std::uint32_t rows;
  };
  // The one form that linkers write.
  constexpr std::array<std::uint8_t, 4> kUsual = {1, 0x1b, 0x03, 0x3b};
  const auto header = peek<Header>(index);
  if (!header || header->version_and_encodings != kUsual) return std::nullopt;
  std::optional<IndexRow> found;
  for (Address low = 0, high = header->rows; low < high;) {
    const Address middle = (low + high) / 2;
    const auto row = peek<IndexRow>(index + sizeof(Header) + middle * sizeof(IndexRow));
    if (row && index + row->function <= address) {
      found = row;
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return found;
}

/// What a CIE says for all of its functions.
struct Conventions {
  std::uint64_t code_unit = 0;
  std::uint64_t data_unit = 0;
  std::uint64_t address_encoding = 0;
  bool has_augmentation = false;
  bool is_signal_frame = false;
  std::string_view program;
};

std::optional<Conventions> read_conventions(std::string_view entry) {
  Bytes bytes(entry);
  if (bytes.fixed(4) != 0) return std::nullopt;
  bytes.take(1);  // The version. They differ only past register 127.
  const std::string_view letters = bytes.take(bytes.rest().find('\0'));
  bytes.take(1);
  Conventions conventions;
  conventions.code_unit = bytes.number();
  conventions.data_unit = bytes.number(true);
  conventions.has_augmentation = letters.starts_with('z');
  if (bytes.number() != kProgramCounter) return std::nullopt;
  Bytes data(bytes.take(conventions.has_augmentation ? bytes.number() : 0));
  for (const char letter : letters) {
    if (letter == 'R') conventions.address_encoding = data.fixed(1);
    if (letter == 'P') data.encoded(data.fixed(1));
    if (letter == 'L') data.take(1);
    if (letter == 'S') conventions.is_signal_frame = true;
  }
  conventions.program = bytes.rest();
  return bytes.overran() ? std::nullopt : std::optional(conventions);
}

/// Knows "register + offset", perhaps loaded from: all that signal frames and realigned stacks use.
Recipe read_expression(Bytes& program, bool gives_address) {
  constexpr std::uint64_t kFirstRegisterOperation = 0x70;  // DW_OP_breg0
  constexpr std::string_view kLoad = "\x06";               // DW_OP_deref
  Bytes expression(program.take(program.number()));
  Recipe recipe{gives_address ? Kind::stored_at_sum : Kind::sum,
                expression.fixed(1) - kFirstRegisterOperation, expression.number(true)};
  if (!gives_address && expression.rest() == kLoad) {
    recipe.kind = Kind::stored_at_sum;
  } else if (!expression.empty()) {
    recipe.kind = Kind::unknown;
  }
  return recipe.base < kRegisters ? recipe : Recipe{Kind::unknown};
}

/// Runs DWARF's call frame instructions (DWARF 5, section 6.4.2) from a function's start.
class RuleMachine {
 public:
  RuleMachine(const Conventions& conventions, Address function)
      : conventions_(conventions), at_(function) {
    rule_.function = function;
    rule_.is_signal_frame = conventions.is_signal_frame;
  }

  std::optional<FrameRule> run_to(Address offset, std::string_view function_program) {
    for (const std::string_view text : {conventions_.program, function_program}) {
      initial_ = rule_;
      Bytes program(text);
      while (!program.empty() && at_ <= offset) {
        if (!step(program) || program.overran()) return std::nullopt;
      }
    }
    return rule_;
  }

 private:
  static constexpr std::size_t kMostRemembered = 16;

  void set(std::uint64_t number, Recipe recipe) {
    if (number < kRegisters) rule_.registers[number] = recipe;
  }
  void restore(std::uint64_t number) {
    if (number < kRegisters) rule_.registers[number] = initial_.registers[number];
  }
  void set_by_offset(std::uint64_t number, Kind kind, Bytes& program, bool is_signed) {
    set(number, {kind, kFrameAddress, program.number(is_signed) * conventions_.data_unit});
  }
  void set_frame_base(std::uint64_t number) {
    rule_.frame_address.kind = number < kRegisters ? Kind::sum : Kind::unknown;
    rule_.frame_address.base = number;
    if (number == kFramePointer) rule_.frame_pointer_set = at_;
  }

  bool step(Bytes& program) {
    const std::uint64_t code = program.fixed(1);
    const std::uint64_t low = code & 0x3f;
    switch (code < 0x40 ? code : code - low) {
      case 0x00:  // nop
        return true;
      case 0x40:  // advance_loc
        at_ += low * conventions_.code_unit;
        return true;
      case 0x02:  // advance_loc1, 2 and 4
      case 0x03:
      case 0x04:
        at_ += program.fixed(std::size_t{1} << (code - 2)) * conventions_.code_unit;
        return true;
      case 0x80:  // offset
        set_by_offset(low, Kind::stored_at_sum, program, false);
        return true;
      case 0xc0:  // restore
        restore(low);
        return true;
      case 0x0a:  // remember_state
        remembered_.push_back(rule_);
        return remembered_.size() <= kMostRemembered;
      case 0x0b:  // restore_state
        if (remembered_.empty()) return false;
        rule_ = remembered_.back();
        remembered_.pop_back();
        return true;
      case 0x0f:  // def_cfa_expression
        rule_.frame_address = read_expression(program, false);
        return true;
      case 0x13:  // def_cfa_offset_sf
        rule_.frame_address.offset = program.number(true) * conventions_.data_unit;
        return true;
      default:
        return step_with_operand(code, program.number(), program);
    }
  }

  bool step_with_operand(std::uint64_t code, std::uint64_t operand, Bytes& program) {
    switch (code) {
      case 0x05:  // offset_extended, and its signed form
      case 0x11:
        set_by_offset(operand, Kind::stored_at_sum, program, code == 0x11);
        return true;
      case 0x14:  // val_offset, and its signed form
      case 0x15:
        set_by_offset(operand, Kind::sum, program, code == 0x15);
        return true;
      case 0x06:  // restore_extended
        restore(operand);
        return true;
      case 0x07:  // undefined, same_value
      case 0x08:
        set(operand, {code == 0x07 ? Kind::undefined : Kind::unchanged});
        return true;
      case 0x09: {  // register
        const std::uint64_t source = program.number();
        set(operand, {source < kRegisters ? Kind::sum : Kind::unknown, source});
        return true;
      }
      case 0x10:  // expression, val_expression
      case 0x16:
        set(operand, read_expression(program, code == 0x10));
        return true;
      case 0x0c:  // def_cfa, and its signed form
      case 0x12:
        set_frame_base(operand);
        rule_.frame_address.offset =
            code == 0x0c ? program.number() : program.number(true) * conventions_.data_unit;
        return true;
      case 0x0d:  // def_cfa_register
        set_frame_base(operand);
        return true;
      case 0x0e:  // def_cfa_offset
        rule_.frame_address.offset = operand;
        return true;
      default:
        return code == 0x2e;  // GNU_args_size
    }
  }

  const Conventions conventions_;
  Address at_;
  FrameRule rule_;
  FrameRule initial_;
  std::vector<FrameRule> remembered_;
};

}  // namespace

std::optional<FrameRule> read_frame_rule(const Module& module, Address offset) {
  const auto row = search_index(module.unwind_index, module.bias + offset);
  if (!row) return std::nullopt;
  const Address function = module.unwind_index + row->function - module.bias;
  const Address entry_address = module.unwind_index + row->entry;
  const std::string entry = copy_entry(entry_address);
  Bytes bytes(entry);
  const std::string shared_entry = copy_entry(entry_address + 4 - bytes.fixed(4));
  const auto conventions = read_conventions(shared_entry);
  if (!conventions) return std::nullopt;
  bytes.encoded(conventions->address_encoding);  // The function's start, which the index gave.
  if (offset - function >= bytes.encoded(conventions->address_encoding)) return std::nullopt;
  if (conventions->has_augmentation) bytes.take(bytes.number());
  if (bytes.overran()) return std::nullopt;
  return RuleMachine(*conventions, function).run_to(offset, bytes.rest());
}

}  // namespace poolwatch::internal::inspect
