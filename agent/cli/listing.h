#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/cli/command.h"
#include "agent/cli/table.h"
#include "agent/subject.h"

namespace poolwatch::agent {

/// How to show the API's list of pools, or of breakers.
struct Listing {
  Subject subject;
  TableRow header;
  TableRow (*row)(const Json::Value& item);
  /// What the table has no column for. A frozen process and the layers get theirs anyway.
  std::vector<std::string> (*notes)(const Json::Value& item);
};

/// Fetches the list, and prints a table with the notes below it; with --tsv, in it.
Result<> run_listing(const Invocation& invocation, const Listing& listing);

}  // namespace poolwatch::agent
