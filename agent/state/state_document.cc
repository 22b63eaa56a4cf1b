#include "agent/state/state_document.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "agent/safe_text.h"

namespace poolwatch::agent {
namespace {

constexpr int kStateFormat = 1;

const Json::Value& stored_member(const Json::Value& item, const char* member,
                                 bool (Json::Value::*has_type)() const) {
  if (!item.isObject() || !(item[member].*has_type)()) {
    throw std::runtime_error(fmt::format("\"{}\" is missing or malformed", member));
  }
  return item[member];
}

}  // namespace

bool StateDocument::load(const std::function<void(const Json::Value&)>& take) {
  const std::optional<std::string> text = directory_.read(name_ + ".json");
  if (!text) return true;
  try {
    const Result<Json::Value> document = parse_json_object(*text);
    if (!document) throw std::runtime_error("it is " + document.error().message);
    if (const std::uint32_t format = stored_index(*document, "format"); format != kStateFormat) {
      throw std::runtime_error(
          fmt::format("it has format {}, and this version reads {}", format, kStateFormat));
    }
    for (const Json::Value& item : stored_member(*document, name_.c_str(), &Json::Value::isArray)) {
      take(item);
    }
    return true;
  } catch (const std::exception& error) {
    directory_.set_aside(name_ + ".json", error.what());
    return false;
  }
}

std::optional<std::string> StateDocument::save(
    const std::function<std::vector<std::string>()>& items) {
  const std::scoped_lock lock(save_mutex_);
  return directory_.write(name_ + ".json",
                          fmt::format("{{\"format\": {}, \"{}\": [\n{}\n]}}\n", kStateFormat, name_,
                                      fmt::join(items(), ",\n")));
}

std::string stored_text(const Json::Value& item, const char* member) {
  return printable(stored_member(item, member, &Json::Value::isString).asString());
}

std::uint32_t stored_index(const Json::Value& item, const char* member) {
  return stored_member(item, member, &Json::Value::isUInt).asUInt();
}

WallTime stored_time(const Json::Value& item, const char* member) {
  const WallTime::duration time(stored_member(item, member, &Json::Value::isInt64).asInt64());
  // Past any date that can be written, and far from overflowing in a sum.
  constexpr std::chrono::years kFarthest{20'000};
  if (time < -kFarthest || time > kFarthest) {
    throw std::runtime_error(fmt::format("\"{}\" is not a time", member));
  }
  return WallTime(time);
}

void store_instant(Json::Value& item, const char* member, Instant instant, const Clock& clock) {
  item[member] = to_stored(clock.to_wall(instant));
  if (clock.boot_id().empty()) return;
  item["boot_id"] = clock.boot_id();
  item["monotonic_ns"] = instant.time_since_epoch().count();
}

Instant stored_instant(const Json::Value& item, const char* member, const Clock& clock) {
  const Instant by_wall = clock.from_wall(stored_time(item, member));
  if (clock.boot_id().empty() || item["boot_id"] != clock.boot_id()) return by_wall;
  const Duration since_boot(stored_member(item, "monotonic_ns", &Json::Value::isInt64).asInt64());
  // Bounded as from_wall() is, so that no sum with it overflows.
  constexpr Duration kReach = std::chrono::years(100);
  return Instant(std::clamp(since_boot, -kReach, kReach));
}

}  // namespace poolwatch::agent
