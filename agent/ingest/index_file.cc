#include "agent/ingest/index_file.h"

namespace poolwatch::agent {

IndexFile::IndexFile(StateDirectory& state, PoolTable& table, const Clock& clock)
    : document_(state, "processes"), table_(table), clock_(clock) {
  std::vector<ProcessSnapshot> processes;
  const bool sound = document_.load([&](const Json::Value& item) {
    ProcessSnapshot& process = processes.emplace_back();
    process.key = {stored_text(item, "application"), stored_index(item, "process_index")};
    process.process_id = stored_text(item, "process_id");
    if (item.isMember("gone_at_ms")) {
      process.gone_at = std::min(clock_.now(), clock_.from_wall(stored_time(item, "gone_at_ms")));
    }
  });
  if (!sound) return;
  for (const ProcessSnapshot& process : processes) table_.reserve(process);
}

void IndexFile::save_if_changed() {
  const std::uint64_t version = table_.membership_version();
  if (std::exchange(saved_version_, version) == version) return;
  document_.save([this] {
    std::vector<std::string> items;
    for (const ProcessSnapshot& process : table_.snapshot().processes) {
      Json::Value item;
      item["application"] = process.key.application;
      item["process_index"] = process.key.index;
      item["process_id"] = process.process_id;
      if (process.gone_at) item["gone_at_ms"] = to_stored(clock_.to_wall(*process.gone_at));
      items.push_back(to_line(item));
    }
    return items;
  });
}

}  // namespace poolwatch::agent
