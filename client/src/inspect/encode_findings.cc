#include "client/src/inspect/encode_findings.h"

#include <protozero/pbf_writer.hpp>

#include "proto/limits.h"

namespace poolwatch::internal::inspect {
namespace {

using PlaceNumbers = std::map<std::pair<std::size_t, Address>, std::uint32_t>;

/// The rest is for what is bounded by its count: places without names, groups and tasks.
constexpr std::size_t kMostNamedBytes = contract::kMaxInspectionBytes / 4;

void write_place(protozero::pbf_writer place, std::optional<std::uint32_t> module, Address offset,
                 const std::vector<SourceFrame>& frames) {
  if (module) place.add_uint32(1, *module);
  place.add_uint64(2, offset);
  for (const SourceFrame& frame : frames) {
    protozero::pbf_writer source(place, 3);
    source.add_bytes(1, frame.function);
    source.add_bytes(2, frame.file);
    source.add_uint32(3, static_cast<std::uint32_t>(frame.line));
  }
}

void write_group(protozero::pbf_writer group, const Stack& stack, const Sharers& sharers,
                 const PlaceNumbers& numbers) {
  group.add_uint64(1, sharers.count);
  group.add_enum(2, static_cast<std::int32_t>(stack.activity));
  std::vector<std::uint32_t> places;
  places.reserve(stack.frames.size());
  for (const Location& location : stack.frames) places.push_back(numbers.at(location.key()));
  group.add_packed_uint32(3, places.begin(), places.end());
  group.add_bytes(4, std::string(stack.note));
  const TimePoint now = std::chrono::steady_clock::now();
  for (const SeenTask& seen : sharers.tasks) {
    protozero::pbf_writer task(group, 5);
    task.add_uint32(1, static_cast<std::uint32_t>(seen.thread_id));
    task.add_bytes(2, seen.tag);
    task.add_double(3, seen.age_seconds);
    task.add_double(4, std::chrono::duration<double>(now - seen.seen_at).count());
    if (seen.cpu_share) task.add_double(5, *seen.cpu_share);
  }
}

}  // namespace

std::string encode_findings(const Findings& findings, const Symbols& symbols) {
  std::string bytes;
  protozero::pbf_writer out(bytes);
  PlaceNumbers numbers;
  std::uint32_t modules = 0;
  const std::vector<SourceFrame> unnamed;
  for (const auto& [fingerprint, named] : symbols.modules) {
    std::optional<std::uint32_t> number;
    if (named.module) {
      number = modules++;
      protozero::pbf_writer module(out, 1);
      module.add_bytes(1, named.module->path);
      module.add_bytes(2, named.module->build_id);
    }
    for (const auto& [offset, frames] : named.names) {
      numbers.emplace(std::pair(fingerprint, offset), numbers.size());
      write_place({out, 2}, number, offset, bytes.size() < kMostNamedBytes ? frames : unnamed);
    }
  }
  if (bytes.size() >= kMostNamedBytes)
    out.add_bytes(8, "some names are left out: there are too many");
  for (const auto& [stack, sharers] : findings.groups)
    write_group({out, 3}, stack, sharers, numbers);
  for (const auto& [stack, sharers] : findings.stuck)
    write_group({out, 4}, stack, sharers, numbers);
  out.add_uint64(5, findings.busy_threads);
  out.add_uint64(6, findings.rounds);
  out.add_double(7, findings.seconds);
  for (const std::string& note : symbols.notes) out.add_bytes(8, note);
  return bytes;
}

}  // namespace poolwatch::internal::inspect
