#include "agent/peaks/given_level.h"

#include <algorithm>
#include <set>

#include "agent/control/layer_source.h"
#include "agent/state/state_document.h"

namespace poolwatch::agent {

GivenLevel GivenLevel::read(const Json::Value& item, const Clock& clock) {
  return {stored_text(item, "process_id"), std::min(stored_index(item, "level"), kHighestLevel),
          stored_instant(item, "void_at_ms", clock)};
}

Json::Value GivenLevel::write(const Clock& clock) const {
  Json::Value item;
  item["process_id"] = process_id;
  item["level"] = level;
  store_instant(item, "void_at_ms", void_at, clock);
  return item;
}

std::uint32_t level_of_held_presets(const Policy& policy, const std::string& application,
                                    const std::vector<PoolPointer>& members) {
  std::set<std::string_view> unexplained;
  for (const PoolPointer& member : members) {
    for (const wire::Layer& layer : member->report().configuration().layers()) {
      if (layer.name() == kDegradation) unexplained.insert(layer.preset());
    }
  }
  std::uint32_t level = 0;
  for (const DegradationRule& rule : policy.degradation) {
    if (!rule.target.application.matches(application)) continue;
    for (const std::string& preset : rule.presets) {
      if (unexplained.erase(preset) > 0) level = rule.level;
    }
  }
  return level;
}

}  // namespace poolwatch::agent
