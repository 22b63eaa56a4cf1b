#include "agent/inspect/inspection_json.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "agent/inspect/short_name.h"

namespace poolwatch::agent {
namespace {

using wire::Inspection;

/// On the wire a name stands once, and here in every stack that has it. So the frames of one answer
/// are rationed by the memory that they take, and the commonest stacks come first.
class FrameRation {
 public:
  static constexpr const char* kNote = "frames are left out: the answer would be too large";

  bool is_spent() const { return bytes_ > kMostBytes; }
  void spend(std::size_t bytes) { bytes_ += bytes; }

 private:
  static constexpr std::size_t kMostBytes = std::size_t{12} << 20;
  std::size_t bytes_ = 0;
};

/// About what jsoncpp needs for one value.
constexpr std::size_t kJsonValueBytes = 128;

const char* state_name(Inspection::State state) {
  if (state == Inspection::RUNNING) return "running";
  return state == Inspection::BLOCKED ? "blocked" : "unknown";
}

std::vector<Json::Value> frames_at(const Inspection::Place& place, const Inspection& found) {
  Json::Value bare;
  bare["offset"] = fmt::format("{:#x}", place.offset());
  if (place.has_module()) {
    const Inspection::Module& module = found.modules(static_cast<int>(place.module()));
    bare["module"] = module.path();
    if (!module.build_id().empty()) bare["build_id"] = module.build_id();
  }
  std::vector<Json::Value> frames;
  for (const Inspection::Function& function : place.functions()) {
    if (!frames.empty()) frames.back()["inlined"] = true;
    Json::Value& frame = frames.emplace_back(bare);
    if (!function.name().empty()) {
      frame["function"] = function.name();
      frame["short_name"] = short_name(function.name());
    }
    if (!function.file().empty()) frame["file"] = function.file();
    if (function.line() > 0) frame["line"] = function.line();
  }
  if (frames.empty()) frames.push_back(bare);
  return frames;
}

Json::Value task_json(const Inspection::Task& task, bool is_stuck) {
  Json::Value item;
  item["thread_id"] = task.thread_id();
  item["age_seconds"] = task.age_seconds();
  if (!task.tag().empty()) item["tag"] = task.tag();
  if (task.has_cpu_share()) item["cpu_share"] = task.cpu_share();
  if (is_stuck) item["captured_seconds_ago"] = task.captured_seconds_ago();
  return item;
}

Json::Value group_json(const Inspection::Group& group, const Inspection& found, bool is_stuck,
                       FrameRation& ration) {
  Json::Value item;
  item["count"] = group.count();
  item["state"] = state_name(group.state());
  if (!group.note().empty()) item["note"] = group.note();
  Json::Value& frames = item["frames"] = Json::arrayValue;
  for (const std::uint32_t index : group.places()) {
    if (ration.is_spent()) {
      item["note"] = FrameRation::kNote;
      break;
    }
    for (Json::Value& frame : frames_at(found.places(static_cast<int>(index)), found)) {
      for (const Json::Value& value : frame)
        ration.spend(kJsonValueBytes + value.asString().size());
      frames.append(std::move(frame));
    }
  }
  Json::Value& tasks = item["tasks"] = Json::arrayValue;
  for (const Inspection::Task& task : group.tasks()) tasks.append(task_json(task, is_stuck));
  if (is_stuck && !group.tasks().empty()) {
    item["captured_seconds_ago"] = group.tasks().rbegin()->captured_seconds_ago();
  }
  return item;
}

/// Higher comes first.
std::tuple<double, double> rank_of(const Inspection::Task& task, StackOrder order) {
  return {order == StackOrder::busiest ? task.cpu_share() : 0, task.age_seconds()};
}

std::vector<Inspection::Group> ordered_groups(const Inspection& found, StackOrder order) {
  std::vector<Inspection::Group> groups(found.groups().begin(), found.groups().end());
  for (Inspection::Group& group : groups) {
    auto& tasks = *group.mutable_tasks();
    std::sort(tasks.pointer_begin(), tasks.pointer_end(), [&](const auto* a, const auto* b) {
      return rank_of(*a, order) > rank_of(*b, order);
    });
  }
  const auto rank = [&](const Inspection::Group& group) {
    return std::pair(order == StackOrder::commonest ? group.count() : 0,
                     group.tasks().empty() ? std::tuple(0.0, 0.0) : rank_of(group.tasks(0), order));
  };
  std::sort(groups.begin(), groups.end(),
            [&](const auto& a, const auto& b) { return rank(a) > rank(b); });
  return groups;
}

Json::Value inspected_process_json(const ProcessInspection& process) {
  Json::Value item;
  item["application"] = process.pool->process.application;
  item["process_index"] = process.pool->process.index;
  item["pool"] = process.pool->name;
  if (!process.found) {
    item["error"] = process.found.error().message;
    return item;
  }
  for (const std::string& note : process.found->notes()) item["notes"].append(note);
  return item;
}

/// A profile's stacks that read the same are one, whatever their lines and processes.
struct ProfileStack {
  std::vector<std::string> frames;
  std::string state;
  std::string note;

  auto operator<=>(const ProfileStack&) const = default;
};

struct ProfileWeight {
  std::uint64_t samples = 0;
  double seconds = 0;
};

void add_to_profile(const Inspection& found, FrameRation& ration,
                    std::map<ProfileStack, ProfileWeight>& stacks) {
  if (found.rounds() == 0) return;
  std::map<std::uint32_t, std::vector<std::string>> labels;
  for (const Inspection::Group& group : ordered_groups(found, StackOrder::commonest)) {
    ProfileStack stack{{}, state_name(group.state()), group.note()};
    std::size_t bytes = 0;
    for (const std::uint32_t index : group.places()) {
      const auto [place, is_new] = labels.try_emplace(index);
      if (is_new) {
        for (const Json::Value& frame : frames_at(found.places(static_cast<int>(index)), found)) {
          place->second.push_back(frame_label(frame));
        }
      }
      for (const std::string& label : place->second) {
        bytes += kJsonValueBytes + stack.frames.emplace_back(label).size();
      }
    }
    std::reverse(stack.frames.begin(), stack.frames.end());
    if (!stacks.contains(stack)) {
      ration.spend(bytes);
      if (ration.is_spent()) stack = {{}, stack.state, FrameRation::kNote};
    }
    ProfileWeight& weight = stacks[stack];
    weight.samples += group.count();
    weight.seconds +=
        static_cast<double>(group.count()) * found.seconds() / static_cast<double>(found.rounds());
  }
}

}  // namespace

std::string frame_label(const Json::Value& frame) {
  if (frame.isMember("function")) return short_name(frame["function"].asString());
  const std::string module = frame["module"].asString();
  return module.substr(module.rfind('/') + 1) + (module.empty() ? "" : "+") +
         frame["offset"].asString();
}

Json::Value stacks_json(const std::vector<ProcessInspection>& processes, StackOrder order) {
  Json::Value body;
  FrameRation ration;
  for (const ProcessInspection& process : processes) {
    Json::Value& item = body["processes"].append(inspected_process_json(process));
    item["groups"] = item["stuck"] = Json::arrayValue;
    if (!process.found) continue;
    const Inspection& found = *process.found;
    item["busy_threads"] = found.busy_threads();
    std::multimap<double, Json::Value> latest_first;
    for (const Inspection::Group& group : found.stuck()) {
      Json::Value stuck = group_json(group, found, /*is_stuck=*/true, ration);
      const double seconds_ago = stuck.get("captured_seconds_ago", 0).asDouble();
      latest_first.emplace(seconds_ago, std::move(stuck));
    }
    for (auto& [seconds_ago, stuck] : latest_first) item["stuck"].append(std::move(stuck));
    for (const Inspection::Group& group : ordered_groups(found, order)) {
      item["groups"].append(group_json(group, found, /*is_stuck=*/false, ration));
    }
  }
  return body;
}

Json::Value profile_json(const std::vector<ProcessInspection>& processes) {
  Json::Value body;
  body["application"] = processes.at(0).pool->process.application;
  body["pool"] = processes.at(0).pool->name;
  FrameRation ration;
  std::map<ProfileStack, ProfileWeight> stacks;
  double seconds = 0;
  for (const ProcessInspection& process : processes) {
    Json::Value& item = body["processes"].append(inspected_process_json(process));
    if (!process.found) continue;
    item["rounds"] = process.found->rounds();
    seconds = std::max(seconds, process.found->seconds());
    add_to_profile(*process.found, ration, stacks);
  }
  body["seconds"] = seconds;
  Json::Value& items = body["stacks"] = Json::arrayValue;
  for (const auto& [stack, weight] : stacks) {
    Json::Value& item = items.append(Json::objectValue);
    item["samples"] = weight.samples;
    item["thread_seconds"] = weight.seconds;
    item["state"] = stack.state;
    if (!stack.note.empty()) item["note"] = stack.note;
    Json::Value& frames = item["frames"] = Json::arrayValue;
    for (const std::string& frame : stack.frames) frames.append(frame);
  }
  return body;
}

}  // namespace poolwatch::agent
