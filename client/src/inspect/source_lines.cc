#include "client/src/inspect/source_lines.h"

#include <new>

#include "client/src/inspect/libdw.h"

namespace poolwatch::internal::inspect {
namespace {

constexpr std::size_t kMostInlined = 24;
constexpr int kDeepestEntry = 64;
constexpr std::size_t kLongestPath = 512;
/// libdw keeps each line table that it has read, at some 50 bytes a row.
constexpr std::size_t kMostLineRows = 500'000;

std::string path_text(const char* path) {
  return std::string(std::string_view(path != nullptr ? path : "").substr(0, kLongestPath));
}

/// Looks offsets up in one compilation unit.
class UnitReader {
 public:
  UnitReader(const Libdw& dw, const Libdw::Die& unit, Names& names, const MayGoOn& may_go_on)
      : dw_(dw), unit_(unit), names_(names), may_go_on_(may_go_on) {}

  /// Returns how many rows of line tables that made libdw keep.
  std::size_t read() {
    for_offsets_in(unit_, [&](Address offset) {
      // Of an inline function that many units have, the first is the copy that the linker kept.
      if (names_[offset].back().file.empty()) calls_[offset];
    });
    if (calls_.empty()) return 0;
    find_inlined_calls(unit_, 0);
    if (!may_go_on_()) return 0;
    for (auto& [offset, calls] : calls_) describe_offset(offset, calls);
    Libdw::Lines* lines = nullptr;
    std::size_t rows = 0;
    dw_.getsrclines(&unit_, &lines, &rows);
    return rows;
  }

 private:
  template <typename Visit>
  void for_offsets_in(Libdw::Die& entry, Visit visit) {
    Address base = 0;
    Address start = 0;
    Address end = 0;
    for (std::ptrdiff_t next = 0; (next = dw_.ranges(&entry, next, &base, &start, &end)) > 0;) {
      // Code that the linker dropped is left at address 0, or 1.
      if (start <= 1) continue;
      for (auto at = names_.lower_bound(start); at != names_.end() && at->first < end; ++at) {
        visit(at->first);
      }
    }
  }

  /// Every entry is visited, since a lambda's code is listed inside a function that lies elsewhere.
  void find_inlined_calls(Libdw::Die& parent, int depth) {
    Libdw::Die entry{};
    if (depth == kDeepestEntry || dw_.child(&parent, &entry) != 0 || !may_go_on_()) return;
    do {
      bool matters = dw_.tag(&entry) != Libdw::kInlinedSubroutine;
      if (!matters) {
        for_offsets_in(entry, [&](Address offset) {
          const auto calls = calls_.find(offset);
          if (calls == calls_.end() || calls->second.size() == kMostInlined) return;
          calls->second.push_back(entry);
          matters = true;
        });
      }
      if (matters) find_inlined_calls(entry, depth + 1);
    } while (dw_.siblingof(&entry, &entry) == 0);
  }

  std::uint64_t number(Libdw::Die& entry, unsigned name) const {
    Libdw::Attribute attribute{};
    std::uint64_t value = 0;
    dw_.formudata(dw_.attr_integrate(&entry, name, &attribute), &value);
    return value;
  }

  std::string name_of(Libdw::Die& entry) const {
    for (const unsigned kind : {Libdw::kLinkageName, Libdw::kName}) {
      Libdw::Attribute attribute{};
      const char* name = dw_.formstring(dw_.attr_integrate(&entry, kind, &attribute));
      if (name != nullptr) return function_name(name);
    }
    return "";
  }

  /// `calls` are outermost first. Each says where it was inlined, which is its caller's line.
  void describe_offset(Address offset, std::vector<Libdw::Die>& calls) {
    Libdw::Line* line = dw_.getsrc_die(&unit_, offset);
    Libdw::Files* files = nullptr;
    if (line == nullptr || dw_.getsrcfiles(&unit_, &files, nullptr) != 0) return;
    std::vector<SourceFrame> frames = {{"", path_text(dw_.linesrc(line, nullptr, nullptr))}};
    dw_.lineno(line, &frames.back().line);
    for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
      frames.back().function = name_of(*call);
      const char* file = dw_.filesrc(files, number(*call, Libdw::kCallFile), nullptr, nullptr);
      frames.push_back({"", path_text(file), static_cast<int>(number(*call, Libdw::kCallLine))});
    }
    // The line belongs to a function deeper than the last that was kept.
    if (calls.size() == kMostInlined) frames.front() = {frames.front().function};
    frames.back().function = names_[offset].back().function;
    names_[offset] = std::move(frames);
  }

  const Libdw& dw_;
  Libdw::Die unit_;
  Names& names_;
  const MayGoOn& may_go_on_;
  std::map<Address, std::vector<Libdw::Die>> calls_;
};

}  // namespace

std::string_view add_source_lines(const ElfFile& file, Names& names, const MayGoOn& may_go_on) {
  std::string_view why_not;
  const Libdw* dw = Libdw::load(why_not);
  if (dw == nullptr) return why_not;
  const std::unique_ptr<Libdw::Dwarf, int (*)(Libdw::Dwarf*)> dwarf(
      dw->begin(file.fd(), Libdw::kRead), dw->end);
  if (!dwarf) return "no source lines: libdw cannot read a module's debug information";
  // Its own handler would end the process.
  dw->new_oom_handler(dwarf.get(), [] { throw std::bad_alloc(); });
  Libdw::Die entry{};
  std::size_t rows = 0;
  for (Libdw::Unit* unit = nullptr; may_go_on() && dw->get_units(dwarf.get(), unit, &unit, nullptr,
                                                                 nullptr, &entry, nullptr) == 0;) {
    if (rows > kMostLineRows)
      return "some source lines are left out, to spare the application's memory";
    rows += UnitReader(*dw, entry, names, may_go_on).read();
  }
  return {};
}

}  // namespace poolwatch::internal::inspect
