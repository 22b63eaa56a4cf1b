#include "client/src/inspect/modules.h"

#include <elf.h>

#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <string_view>

#include "client/src/system/read_file.h"

namespace poolwatch::internal::inspect {
namespace {

std::string read_build_id(Address notes, Address size) {
  const auto padded = [](Address bytes) { return (bytes + 3) & ~Address{3}; };
  for (Address at = notes; at + sizeof(Elf64_Nhdr) < notes + std::min<Address>(size, 4096);) {
    const auto note = peek<Elf64_Nhdr>(at);
    if (!note) break;
    const Address name = at + sizeof *note;
    const Address content = name + padded(note->n_namesz);
    if (note->n_type == NT_GNU_BUILD_ID &&
        peek<std::array<char, 4>>(name) == std::to_array("GNU")) {
      std::vector<unsigned char> bytes(std::min(note->n_descsz, 64U));
      bytes.resize(copy_memory(content, bytes.data(), bytes.size()));
      constexpr std::string_view kDigits = "0123456789abcdef";
      std::string text;
      for (const unsigned char byte : bytes) text += {kDigits[byte >> 4], kDigits[byte & 15]};
      return text;
    }
    at = content + padded(note->n_descsz);
  }
  return "";
}

/// Null unless an ELF file starts at `start` that has code at `address`.
std::shared_ptr<const Module> read_module(const std::string& path, Address start, Address address) {
  ModuleHead head{};
  copy_memory(start, head.data(), head.size());
  Elf64_Ehdr header;
  std::memcpy(&header, head.data(), sizeof header);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return nullptr;

  std::vector<Elf64_Phdr> segments(header.e_phnum);
  copy_memory(start + header.e_phoff, segments.data(), segments.size() * sizeof(Elf64_Phdr));
  Module module{path, "", fingerprint_of(head)};
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_LOAD) continue;
    module.bias = start - (segment.p_vaddr - segment.p_offset);
    break;
  }
  bool has_address = false;
  for (const Elf64_Phdr& segment : segments) {
    const Address loaded = module.bias + segment.p_vaddr;
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0) {
      has_address |= address - loaded < segment.p_memsz;
    } else if (segment.p_type == PT_GNU_EH_FRAME) {
      module.unwind_index = loaded;
    } else if (segment.p_type == PT_NOTE && module.build_id.empty()) {
      module.build_id = read_build_id(loaded, segment.p_memsz);
    }
  }
  return has_address ? std::make_shared<const Module>(std::move(module)) : nullptr;
}

}  // namespace

std::size_t fingerprint_of(const ModuleHead& head) {
  return std::hash<std::string_view>{}({head.data(), head.size()});
}

void Modules::refresh() {
  code_.clear();
  const std::string maps = read_file("/proc/thread-self/maps");
  Code file;
  for (std::size_t at = 0, end = 0; (end = maps.find('\n', at)) != std::string::npos;
       at = end + 1) {
    // "START-END PERMISSIONS OFFSET DEVICE INODE PATH"
    const std::string line = maps.substr(at, end - at);
    const std::size_t path_at = line.find_first_of("/[");
    Address stop = 0;
    Address offset = 0;
    std::array<char, 4> permissions{};
    if (path_at == std::string::npos ||
        // NOLINTNEXTLINE(*-string-to-number-conversion): the kernel's numbers fit.
        std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4c %" SCNx64, &file.start, &stop,
                    permissions.data(), &offset) != 4) {
      continue;
    }
    std::string path = line.substr(path_at);
    constexpr std::string_view kDeleted = " (deleted)";
    if (path.ends_with(kDeleted)) path.resize(path.size() - kDeleted.size());
    if (path != file.path) file.heads.clear();
    file.path = std::move(path);
    if (offset == 0) file.heads.push_back(file.start);
    if (permissions[2] == 'x') code_[stop] = file;
  }
}

Location Modules::locate(Address address) {
  const auto found = code_.upper_bound(address);
  if (found == code_.end() || address < found->second.start) return {nullptr, address};
  Code& code = found->second;
  for (const Address head : code.heads) {
    if (!code.module) code.module = read_module(code.path, head, address);
  }
  return {code.module, address - (code.module ? code.module->bias : 0)};
}

}  // namespace poolwatch::internal::inspect
