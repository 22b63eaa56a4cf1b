#pragma once

#include <map>
#include <set>
#include <string>

#include "client/src/inspect/elf_file.h"
#include "client/src/inspect/stack.h"

namespace poolwatch::internal::inspect {

struct NamedModule {
  /// Null for code outside any module.
  std::shared_ptr<const Module> module;
  Names names;
};

struct Symbols {
  /// By fingerprint.
  std::map<std::size_t, NamedModule> modules;
  /// What could not be named, and why.
  std::set<std::string> notes;
};

/// Names every place in the findings from local files, within a few seconds. It keeps nothing open
/// or cached.
Symbols symbolize(const Findings& findings, const MayGoOn& may_go_on);

}  // namespace poolwatch::internal::inspect
