#pragma once

#include <json/value.h>

#include <string>
#include <vector>

#include "agent/cli/table.h"
#include "agent/cli/terminal.h"

namespace poolwatch::agent {

/// A heading, and a row for each pool of GET /api/v1/overview.
std::vector<TableRow> top_rows(const Json::Value& pools);

struct TopView {
  ScreenSize size;
  bool colour = true;
  /// How many pools are scrolled off the top.
  std::size_t first = 0;
  /// Why there are no present values, if so. The screen then shows this and no numbers.
  std::string trouble = {};

  /// How many pools fit.
  std::size_t page() const;
};

/// Every line of the screen, none wider than it.
std::vector<std::string> top_screen(const Json::Value& pools, const TopView& view);

}  // namespace poolwatch::agent
