#pragma once

#include <memory>
#include <mutex>
#include <random>
#include <vector>

#include "client/src/report/pool_record.h"
#include "client/src/sample/look.h"
#include "client/src/system/condition.h"
#include "client/src/system/service_thread.h"

namespace poolwatch::internal {

/// The process's one thread that looks at busy workers, at random moments. Its cost is bounded
/// however many pools and threads there are: more of them only means fewer looks at each.
class Sampler {
 public:
  /// The pools that have had work of late. With none it sleeps, and until then it has no thread.
  void watch(std::vector<std::shared_ptr<PoolRecord>> pools);
  /// At exit or dlclose.
  void stop();

 private:
  void run();
  /// Returns how long to rest.
  std::chrono::nanoseconds pass();
  std::shared_ptr<PoolRecord> next_pool(std::size_t visited);

  std::mutex mutex_;
  Condition changed_;
  std::vector<std::shared_ptr<PoolRecord>> pools_;
  std::size_t turn_ = 0;
  bool stopping_ = false;
  ServiceThread thread_;

  // The thread's own.
  Looker looker_;
  std::minstd_rand random_;
};

}  // namespace poolwatch::internal
