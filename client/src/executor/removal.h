#pragma once

#include <memory>
#include <utility>

#include "client/src/executor/pool.h"

namespace poolwatch::internal {

/// Lets a thread that is no worker take tasks out of the queue and reject them. It is made and
/// destroyed under the pool's lock.
class Pool::Removal {
 public:
  /// Throws std::bad_alloc.
  explicit Removal(Pool& pool) : pool_(pool) {
    pool_.queue_.attach(reader_);
    ++pool_.unsettled_;
    outer_ = std::exchange(this_thread_context.disposing_for, &pool_);
  }
  Removal(const Removal&) = delete;
  Removal& operator=(const Removal&) = delete;
  ~Removal() {
    this_thread_context.disposing_for = outer_;
    pool_.queue_.detach(reader_);
    --pool_.unsettled_;
    pool_.notify_waiters();
  }

  TaskQueue::Reader& reader() { return reader_; }

  /// Rejects the task that reader() has claimed. The lock is released meanwhile.
  void reject_claimed(RejectReason reason, Locked& lock, FutexWord* bell = nullptr) {
    lock.unlock();
    ring(bell);
    {
      TakenTask task;
      reader_.take(task);
      pool_.reject(task, reason);
    }
    lock.lock();
  }

 private:
  Pool& pool_;
  TaskQueue::Reader reader_;
  const void* outer_ = nullptr;
};

}  // namespace poolwatch::internal
