#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace poolwatch::internal::inspect {

/// The part of libdw.so.1 that finds source lines. It is declared here and loaded at first use, so
/// that neither building nor running the client needs elfutils. None of it uses the network.
struct Libdw {
  struct Dwarf;
  struct Unit;
  struct Line;
  struct Lines;
  struct Files;
  struct Die {
    void* address;
    Unit* unit;
    void* abbreviation;
    long padding;
  };
  struct Attribute {
    unsigned code;
    unsigned form;
    unsigned char* value;
    Unit* unit;
  };

  static constexpr int kRead = 0;
  static constexpr int kInlinedSubroutine = 0x1d;
  static constexpr unsigned kName = 0x03;
  static constexpr unsigned kCallFile = 0x58;
  static constexpr unsigned kCallLine = 0x59;
  static constexpr unsigned kLinkageName = 0x6e;

  /// Null if it cannot be had; `why_not` then says so.
  static const Libdw* load(std::string_view& why_not);

  // Each is dwarf_NAME.
  Dwarf* (*begin)(int fd, int command);
  int (*end)(Dwarf*);
  void* (*new_oom_handler)(Dwarf*, void (*)());
  int (*get_units)(Dwarf*, Unit*, Unit** next, std::uint16_t*, std::uint8_t*, Die*, Die*);
  std::ptrdiff_t (*ranges)(Die*, std::ptrdiff_t, std::uint64_t*, std::uint64_t*, std::uint64_t*);
  Line* (*getsrc_die)(Die*, std::uint64_t);
  const char* (*linesrc)(Line*, std::uint64_t*, std::uint64_t*);
  int (*lineno)(Line*, int*);
  int (*getsrclines)(Die*, Lines**, std::size_t*);
  int (*getsrcfiles)(Die*, Files**, std::size_t*);
  const char* (*filesrc)(Files*, std::size_t, std::uint64_t*, std::uint64_t*);
  int (*child)(Die*, Die*);
  int (*siblingof)(Die*, Die*);
  int (*tag)(Die*);
  Attribute* (*attr_integrate)(Die*, unsigned, Attribute*);
  const char* (*formstring)(Attribute*);
  int (*formudata)(Attribute*, std::uint64_t*);
};

}  // namespace poolwatch::internal::inspect
