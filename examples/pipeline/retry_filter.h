#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <unordered_map>

namespace pipeline {

/// Knows a retry from a new message. A producer sends in order and retries from a message that was
/// not acknowledged, so one number for each producer is enough, however many messages it sends.
class RetryFilter {
 public:
  /// Beyond this many, the producer that has been silent for longest is forgotten.
  explicit RetryFilter(std::size_t max_producers) : max_producers_(max_producers) {}

  /// The last sequence number that was taken from the producer, for the caller to advance; 0 if
  /// none is known. The reference lasts until the next call.
  std::uint64_t& last_taken(std::uint64_t producer) {
    if (const auto found = by_id_.find(producer); found != by_id_.end()) {
      recent_.splice(recent_.begin(), recent_, found->second);
    } else {
      if (recent_.size() == max_producers_) {
        by_id_.erase(recent_.back().producer);
        recent_.pop_back();
      }
      recent_.push_front({producer, 0});
      by_id_[producer] = recent_.begin();
    }
    return recent_.front().sequence;
  }

 private:
  struct Mark {
    std::uint64_t producer;
    std::uint64_t sequence;
  };

  std::size_t max_producers_;
  std::list<Mark> recent_;
  std::unordered_map<std::uint64_t, std::list<Mark>::iterator> by_id_;
};

}  // namespace pipeline
