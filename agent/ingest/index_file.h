#pragma once

#include <cstdint>

#include "agent/ingest/pool_table.h"
#include "agent/state/state_document.h"

namespace poolwatch::agent {

/// Keeps the process indexes across a restart of the agent. A process also remembers its own, but
/// without this file a newcomer that connects first could take it.
class IndexFile {
 public:
  /// Reserves the stored indexes in `table`.
  IndexFile(StateDirectory& state, PoolTable& table, const Clock& clock);

  void save_if_changed();

 private:
  StateDocument document_;
  PoolTable& table_;
  const Clock& clock_;
  std::uint64_t saved_version_ = 0;
};

}  // namespace poolwatch::agent
