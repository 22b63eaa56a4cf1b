#pragma once

#include <elf.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/src/inspect/modules.h"
#include "proto/unique_fd.h"

namespace poolwatch::internal::inspect {

/// One function at one place in it.
struct SourceFrame {
  std::string function = {};
  std::string file = {};
  int line = 0;
};

/// For each offset in a module: the functions inlined there, innermost first, and last the one that
/// holds them.
using Names = std::map<Address, std::vector<SourceFrame>>;

/// Asked between steps of long work, which ends early once it says no.
using MayGoOn = std::function<bool()>;

/// Demangled, and of bounded length.
std::string function_name(const std::string& symbol);

/// A module's file, read in small pieces and never mapped.
class ElfFile {
 public:
  /// Nothing if the file is gone or has been replaced by another build.
  static std::optional<ElfFile> of(const Module& module);
  /// Its separate debug file, under /usr/lib/debug/.build-id.
  static std::optional<ElfFile> debug_file_of(const Module& module);

  int fd() const { return fd_.get(); }
  bool has_all_symbols() const { return section_of_type(SHT_SYMTAB) != nullptr; }
  /// Compressed DWARF does not count: all of it would have to be unpacked into the host's memory.
  bool has_plain_dwarf() const;

  /// Names the last frame of each offset that lies within a symbol.
  void name_functions(Names& names, const MayGoOn& may_go_on) const;

 private:
  static std::optional<ElfFile> open(const std::string& path);
  const Elf64_Shdr* section_of_type(std::uint32_t type) const;
  std::string string_at(std::size_t section, std::uint32_t offset) const;
  template <typename T>
  std::vector<T> read(std::uint64_t offset, std::size_t count) const;

  contract::UniqueFd fd_;
  std::size_t fingerprint_ = 0;
  std::size_t section_names_ = 0;
  std::vector<Elf64_Shdr> sections_;
};

}  // namespace poolwatch::internal::inspect
