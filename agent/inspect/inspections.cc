#include "agent/inspect/inspections.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "agent/safe_text.h"

namespace poolwatch::agent {
namespace {

/// A client waits up to 3 s for running threads, and looks up names for up to 5 s.
constexpr std::chrono::seconds kInspectionPatience{15};
constexpr std::size_t kLongestInspectedText = 2048;
constexpr int kMostPlacesInAStack = 256;
constexpr int kMostFunctionsInAPlace = 32;

void make_printable(std::string* text) {
  *text = printable(std::string_view(*text).substr(0, kLongestInspectedText));
}

bool is_duration(double seconds) { return seconds >= 0 && seconds < 1e10; }

bool take_group(wire::Inspection::Group& group, std::uint32_t places) {
  make_printable(group.mutable_note());
  for (wire::Inspection::Task& task : *group.mutable_tasks()) {
    *task.mutable_tag() = name_text(task.tag().substr(0, kLongestInspectedText));
    if (!is_duration(task.age_seconds()) || !is_duration(task.captured_seconds_ago()) ||
        !is_duration(task.cpu_share())) {
      return false;
    }
  }
  return group.places_size() <= kMostPlacesInAStack &&
         std::ranges::all_of(group.places(), [&](std::uint32_t place) { return place < places; });
}

Result<wire::Inspection> inspection_in(const std::optional<wire::Reply>& reply,
                                       const PoolSnapshot& pool) {
  if (!reply) {
    return unconfirmed(fmt::format("{}: process {} did not answer; it has ended, or is frozen",
                                   pool.name, pool.process.index));
  }
  if (reply->status() != wire::Reply::OK) return refused(reply->error());
  return read_inspection(reply->inspection());
}

}  // namespace

Result<wire::Inspection> read_inspection(const std::string& bytes) {
  wire::Inspection found;
  bool sound = found.ParseFromString(bytes) && is_duration(found.seconds());
  for (std::string& note : *found.mutable_notes()) make_printable(&note);
  for (wire::Inspection::Module& module : *found.mutable_modules()) {
    make_printable(module.mutable_path());
    make_printable(module.mutable_build_id());
  }
  for (wire::Inspection::Place& place : *found.mutable_places()) {
    sound &= !place.has_module() || std::cmp_less(place.module(), found.modules_size());
    sound &= place.functions_size() <= kMostFunctionsInAPlace;
    for (wire::Inspection::Function& function : *place.mutable_functions()) {
      make_printable(function.mutable_name());
      make_printable(function.mutable_file());
    }
  }
  for (auto* groups : {found.mutable_groups(), found.mutable_stuck()}) {
    for (wire::Inspection::Group& group : *groups) sound &= take_group(group, found.places_size());
  }
  if (!sound) return refused("the process's answer is not a valid list of stacks");
  return found;
}

Result<std::vector<ProcessInspection>> Inspections::run(const Selector& selector,
                                                        const wire::Inspect& what) {
  const Result<std::vector<PoolPointer>> pools = controller_.targets(selector);
  if (!pools) return Failed(pools.error());
  const std::string& name = pools->front()->name;
  if (pools->size() > kMostProcesses) {
    return invalid(
        fmt::format("{}: more than {} processes have this pool; choose one with --process-index or "
                    "?process_index=",
                    name, kMostProcesses));
  }
  const std::chrono::milliseconds profile_time(what.profile_milliseconds());
  std::atomic<int>& waiting = profile_time.count() > 0 ? profiles_waiting_ : stacks_waiting_;
  const std::unique_ptr<std::atomic<int>, void (*)(std::atomic<int>*)> leave(
      &waiting, [](std::atomic<int>* count) { --*count; });
  if (++waiting > kMostAtOnce) {
    return refused(fmt::format("{}: the agent is busy with {} other such requests; try again", name,
                               kMostAtOnce));
  }

  std::vector<CommandChannel::Order> orders;
  for (const PoolPointer& pool : *pools) {
    wire::Command& command = orders.emplace_back(CommandChannel::Order{pool, {}}).command;
    command.set_obey_until(to_wire(std::chrono::steady_clock::now() + kInspectionPatience));
    *command.mutable_inspect() = what;
  }
  const auto replies =
      commands_.ask(std::move(orders), profile_time + kInspectionPatience, stop_.get_token());
  if (stop_.stop_requested()) return unavailable("the agent is stopping");

  std::vector<ProcessInspection> results;
  bool any_answer = false;
  for (std::size_t i = 0; i < replies.size(); ++i) {
    results.push_back({(*pools)[i], inspection_in(replies[i], *(*pools)[i])});
    any_answer |= static_cast<bool>(results.back().found);
  }
  if (!any_answer) return Failed(results.front().found.error());
  return results;
}

}  // namespace poolwatch::agent
