#include "client/src/sample/sampler.h"

#include <algorithm>

#include "client/src/system/fork.h"
#include "client/src/system/warn.h"

namespace poolwatch::internal {
namespace {

/// Enough of one pool at once to see which threads share a wait.
constexpr std::size_t kThreadsAtATime = 24;
constexpr std::size_t kPoolsAtATime = 64;
constexpr std::chrono::milliseconds kShortestRest{40};
/// A read takes 5 to 12 µs, so this keeps them under 0.2% of a core.
constexpr std::chrono::milliseconds kRestPerRead{7};

[[gnu::destructor(101)]] void stop_sampler() {
  if (Sampler* sampler = PerProcess<Sampler>::peek()) sampler->stop();
}

}  // namespace

void Sampler::watch(std::vector<std::shared_ptr<PoolRecord>> pools) {
  const std::lock_guard lock(mutex_);
  pools_.swap(pools);
  if (!pools_.empty() && pools.empty()) changed_.notify_one();
  if (!pools_.empty() && !stopping_) {
    thread_.start("poolwatch-look", [] { PerProcess<Sampler>::get().run(); });
  }
}

void Sampler::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join_briefly();
}

void Sampler::run() {
  for (;;) {
    std::chrono::nanoseconds rest = contract::kReportInterval;
    try {
      rest = pass();
    } catch (const std::exception& error) {
      warn("sampler", error.what());
    }
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, time_after(rest), [this] { return stopping_; });
    changed_.wait(lock, [this] { return stopping_ || !pools_.empty(); });
    if (stopping_) return;
  }
}

std::shared_ptr<PoolRecord> Sampler::next_pool(std::size_t visited) {
  const std::lock_guard lock(mutex_);
  if (visited >= std::min(pools_.size(), kPoolsAtATime)) return nullptr;
  return pools_[turn_++ % pools_.size()];
}

std::chrono::nanoseconds Sampler::pass() {
  std::size_t reads = 0;
  for (std::size_t visited = 0; reads < kThreadsAtATime; ++visited) {
    const std::shared_ptr<PoolRecord> pool = next_pool(visited);
    if (!pool) break;
    const std::vector<RunningTask> all = pool->running();
    if (all.empty()) continue;
    std::vector<RunningTask> some;
    std::sample(all.begin(), all.end(), std::back_inserter(some), kThreadsAtATime, random_);
    const ByState looks = looker_.look_at(some, std::chrono::steady_clock::now());
    // Each stands for the threads that were not looked at, so that busy moments keep their weight.
    pool->add_looks(looks * (static_cast<double>(all.size()) / static_cast<double>(some.size())),
                    looker_.faults());
    // Listing a hundred threads costs about as much as a read.
    reads += looker_.take_reads() + all.size() / 100;
  }
  // At random, so that no periodic task keeps in step with the looks.
  const double scale = std::uniform_real_distribution(0.5, 1.5)(random_);
  const auto rest = std::max<std::chrono::nanoseconds>(kShortestRest, reads * kRestPerRead);
  return std::chrono::duration_cast<std::chrono::nanoseconds>(rest * scale);
}

}  // namespace poolwatch::internal
