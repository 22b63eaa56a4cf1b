#pragma once

#include <array>
#include <compare>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "client/src/inspect/own_memory.h"

namespace poolwatch::internal::inspect {

/// The first page of an ELF file. It holds the headers and the build id, so it tells one build from
/// another.
using ModuleHead = std::array<char, 4096>;
std::size_t fingerprint_of(const ModuleHead& head);

/// A program or library as it was loaded. It stays valid after dlclose.
struct Module {
  std::string path;
  /// In hexadecimal; empty if it was linked without one.
  std::string build_id;
  std::size_t fingerprint = 0;
  /// What loading added to the addresses in the file.
  Address bias = 0;
  /// Of .eh_frame_hdr, or 0.
  Address unwind_index = 0;
};

/// A place in code. With a module, `offset` is the address that addr2line takes.
struct Location {
  std::shared_ptr<const Module> module;
  Address offset = 0;

  std::pair<std::size_t, Address> key() const { return {module ? module->fingerprint : 0, offset}; }
  auto operator<=>(const Location& other) const { return key() <=> other.key(); }
  bool operator==(const Location& other) const { return key() == other.key(); }
};

/// Which code is where. It reads /proc rather than ask the dynamic linker, whose locks a stuck task
/// may hold and a forked child would inherit.
class Modules {
 public:
  void refresh();
  Location locate(Address address);

 private:
  struct Code {
    Address start = 0;
    std::string path;
    /// Where the file's first page is mapped; small files have it more than once.
    std::vector<Address> heads;
    std::shared_ptr<const Module> module = {};
  };

  /// By where each ends.
  std::map<Address, Code> code_;
};

}  // namespace poolwatch::internal::inspect
