#include "client/src/inspect/symbolizer.h"

#include <sys/auxv.h>

#include "client/src/inspect/source_lines.h"

namespace poolwatch::internal::inspect {
namespace {

constexpr std::chrono::seconds kNamingTime{5};
/// With more places than this, names alone take several megabytes.
constexpr std::size_t kMostPlacesWithLines = 4000;

void name_functions(NamedModule& named, const MayGoOn& may_go_on, std::set<std::string>& notes) {
  const Module& module = *named.module;
  std::optional<ElfFile> file = ElfFile::of(module);
  if (!file || !file->has_all_symbols()) {
    if (auto debug_file = ElfFile::debug_file_of(module)) file = std::move(debug_file);
  }
  if (file) {
    file->name_functions(named.names, may_go_on);
  } else if (module.path.starts_with('/')) {
    notes.insert("no names from " + module.path + ": it is unreadable, deleted or replaced");
  }
}

void name_lines(NamedModule& named, const MayGoOn& may_go_on, std::set<std::string>& notes) {
  for (const auto open : {&ElfFile::of, &ElfFile::debug_file_of}) {
    const std::optional<ElfFile> file = open(*named.module);
    if (!file || !file->has_plain_dwarf()) continue;
    const std::string_view why_not = add_source_lines(*file, named.names, may_go_on);
    if (!why_not.empty()) notes.emplace(why_not);
    return;
  }
}

/// Loading libdw would wait for such a thread, perhaps for ever.
bool is_blocked_in_dynamic_linker(const Findings& findings) {
  const Address linker = ::getauxval(AT_BASE);
  for (const auto& [stack, sharers] : findings.groups) {
    if (linker == 0 || stack.activity != Activity::blocked) continue;
    for (const Location& location : stack.frames) {
      if (location.module && location.module->bias == linker) return true;
    }
  }
  return false;
}

}  // namespace

Symbols symbolize(const Findings& findings, const MayGoOn& may_go_on) {
  Symbols symbols;
  std::size_t places = 0;
  for (const StackGroups* groups : {&findings.groups, &findings.stuck}) {
    for (const auto& [stack, sharers] : *groups) {
      for (const Location& location : stack.frames) {
        NamedModule& named = symbols.modules[location.key().first];
        named.module = location.module;
        if (named.names.try_emplace(location.offset, 1).second) ++places;
      }
    }
  }
  const TimePoint give_up = time_after(kNamingTime);
  const MayGoOn in_time = [&] { return std::chrono::steady_clock::now() < give_up && may_go_on(); };
  // All functions before any lines, which are slower to find and matter less.
  for (auto& [fingerprint, named] : symbols.modules) {
    if (named.module) name_functions(named, in_time, symbols.notes);
  }
  if (places > kMostPlacesWithLines) {
    symbols.notes.emplace("no source lines or inlined functions: there are too many places");
  } else if (is_blocked_in_dynamic_linker(findings)) {
    symbols.notes.emplace("no source lines: a task is blocked in the dynamic linker");
  } else {
    for (auto& [fingerprint, named] : symbols.modules) {
      if (named.module) name_lines(named, in_time, symbols.notes);
    }
  }
  if (!in_time())
    symbols.notes.emplace("some names or lines are missing: finding them took too long");
  return symbols;
}

}  // namespace poolwatch::internal::inspect
