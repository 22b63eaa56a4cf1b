#include "agent/ingest/reading.h"

namespace poolwatch::agent {
namespace {

using google::protobuf::Arena;

google::protobuf::ArenaOptions blocks_of_one_size() {
  google::protobuf::ArenaOptions options;
  options.start_block_size = options.max_block_size = 2048;
  return options;
}

const wire::PoolReport& copy_into(Arena& arena, const wire::PoolReport& original) {
  return *Arena::CreateMessage<wire::PoolReport>(&arena) = original;
}

}  // namespace

Reading::Reading(Instant time, const wire::PoolReport& original)
    : arena_(blocks_of_one_size()), taken_at(time), report(copy_into(arena_, original)) {}

}  // namespace poolwatch::agent
