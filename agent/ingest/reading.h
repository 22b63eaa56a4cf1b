#pragma once

#include <google/protobuf/arena.h>

#include "agent/clock.h"
#include "wire.pb.h"

namespace poolwatch::agent {

/// A report whose texts, but for its `name`, have been through name_text().
///
/// It lies in a few blocks of one size. As the hundred small pieces that it would otherwise be, the
/// reports that are kept for minutes would leave holes all over the heap, and be slow to scrape.
class Reading {
  google::protobuf::Arena arena_;

 public:
  Reading(Instant time, const wire::PoolReport& original);

  const Instant taken_at;
  const wire::PoolReport& report;
};

}  // namespace poolwatch::agent
