#pragma once

#include <json/value.h>

#include "agent/console/history.h"
#include "agent/control/controller.h"

namespace poolwatch::agent {

/// A short row for each selected live pool, with its state, worst first.
Json::Value overview_json(const Snapshot& snapshot, const Selector& selector,
                          const History& history);

/// One pool's last minutes, and its rejections by reason and by tag.
Json::Value history_json(const PoolSnapshot& pool, const History& history, Instant now);

/// The table of settings, from which the page makes its form.
Json::Value setting_specs_json();

}  // namespace poolwatch::agent
