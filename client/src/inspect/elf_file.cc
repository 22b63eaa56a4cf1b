#include "client/src/inspect/elf_file.h"

#include <cxxabi.h>
#include <fcntl.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace poolwatch::internal::inspect {
namespace {

constexpr std::size_t kLongestSymbol = 2048;
constexpr std::size_t kLongestFunctionName = 1024;
constexpr std::size_t kSymbolsAtATime = 2048;
/// SHF_COMPRESSED, which older headers lack.
constexpr std::uint64_t kCompressedSection = 0x800;

}  // namespace

std::string function_name(const std::string& symbol) {
  const std::string unversioned = symbol.substr(0, std::min(symbol.find('@'), kLongestSymbol));
  const std::unique_ptr<char, void (*)(void*)> demangled(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(unversioned.c_str(), nullptr, nullptr, nullptr)
                               : nullptr,
      std::free);
  return std::string(std::string_view(demangled ? demangled.get() : unversioned.c_str())
                         .substr(0, kLongestFunctionName));
}

template <typename T>
std::vector<T> ElfFile::read(std::uint64_t offset, std::size_t count) const {
  std::vector<T> items(count);
  const ssize_t size = ::pread(fd(), items.data(), count * sizeof(T), static_cast<off_t>(offset));
  items.resize(size > 0 ? static_cast<std::size_t>(size) / sizeof(T) : 0);
  return items;
}

std::optional<ElfFile> ElfFile::open(const std::string& path) {
  ElfFile file;
  file.fd_.reset(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  ModuleHead head{};
  if (!file.fd_ || ::pread(file.fd(), head.data(), head.size(), 0) <= 0) return std::nullopt;
  Elf64_Ehdr header;
  std::memcpy(&header, head.data(), sizeof header);
  file.fingerprint_ = fingerprint_of(head);
  file.section_names_ = header.e_shstrndx;
  file.sections_ = file.read<Elf64_Shdr>(header.e_shoff, header.e_shnum);
  return file;
}

std::optional<ElfFile> ElfFile::of(const Module& module) {
  if (!module.path.starts_with('/')) return std::nullopt;
  // The second still leads to the running program after a deployment has replaced its file.
  for (const char* path : {module.path.c_str(), "/proc/self/exe"}) {
    if (auto file = open(path); file && file->fingerprint_ == module.fingerprint) return file;
  }
  return std::nullopt;
}

std::optional<ElfFile> ElfFile::debug_file_of(const Module& module) {
  const std::string& id = module.build_id;
  if (id.size() <= 2) return std::nullopt;
  return open("/usr/lib/debug/.build-id/" + id.substr(0, 2) + "/" + id.substr(2) + ".debug");
}

const Elf64_Shdr* ElfFile::section_of_type(std::uint32_t type) const {
  for (const Elf64_Shdr& section : sections_) {
    if (section.sh_type == type) return &section;
  }
  return nullptr;
}

std::string ElfFile::string_at(std::size_t section, std::uint32_t offset) const {
  if (section >= sections_.size()) return "";
  const auto bytes = read<char>(sections_[section].sh_offset + offset, kLongestSymbol);
  return {bytes.begin(), std::find(bytes.begin(), bytes.end(), '\0')};
}

bool ElfFile::has_plain_dwarf() const {
  bool found = false;
  for (const Elf64_Shdr& section : sections_) {
    if ((section.sh_flags & kCompressedSection) != 0) return false;
    found = found || string_at(section_names_, section.sh_name) == ".debug_info";
  }
  return found;
}

void ElfFile::name_functions(Names& names, const MayGoOn& may_go_on) const {
  const Elf64_Shdr* table = section_of_type(has_all_symbols() ? SHT_SYMTAB : SHT_DYNSYM);
  const std::size_t count = table != nullptr ? table->sh_size / sizeof(Elf64_Sym) : 0;
  for (std::size_t first = 0; first < count && may_go_on(); first += kSymbolsAtATime) {
    const auto symbols = read<Elf64_Sym>(table->sh_offset + first * sizeof(Elf64_Sym),
                                         std::min(kSymbolsAtATime, count - first));
    if (symbols.empty()) return;
    for (const Elf64_Sym& symbol : symbols) {
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
      std::string name;
      for (auto within = names.lower_bound(symbol.st_value);
           within != names.end() && within->first - symbol.st_value < symbol.st_size; ++within) {
        if (name.empty()) name = function_name(string_at(table->sh_link, symbol.st_name));
        // Of a function's aliases, the shortest is the one that people know.
        std::string& chosen = within->second.back().function;
        if (chosen.empty() || name.size() < chosen.size()) chosen = name;
      }
    }
  }
}

}  // namespace poolwatch::internal::inspect
