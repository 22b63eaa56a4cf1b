#include "poolwatch/detail/batch_feed.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "client/src/executor/executor_impl.h"
#include "client/src/system/service_thread.h"
#include "client/src/system/timer.h"
#include "poolwatch/batcher.h"

namespace poolwatch::detail {

using internal::TimePoint;

/// 1. A batch goes from `open_` to `closed_` to the pool. One thread at a time, the poster, takes
///    them from `closed_`, so they keep their order though posting happens outside the lock.
/// 2. Other threads wait for the poster, which passes on a pool's back-pressure. The pool's own
///    workers, whom the poster may be waiting for, post their batch past it instead; the timer
///    comes back later.
/// 3. The timer closes a batch only when it has seen that the pool would take it, and the pool then
///    does, even if another submitter has come between.
class BatchFeed::State : public std::enable_shared_from_this<State> {
 public:
  State(Executor& pool, const BatcherOptions& options, Factory factory)
      : pool_(pool), options_(options), factory_(std::move(factory)) {
    if (options_.max_items.value_or(1) < 1) {
      throw std::invalid_argument(pool.name() + ": a batcher's max_items must be at least 1");
    }
    if (options_.max_delay.count() < 0) {
      throw std::invalid_argument(pool.name() + ": a batcher's max_delay is negative");
    }
  }

  bool is_of_this_process() const { return fork_generation_ == internal::Fork::generation(); }

  /// The items that a child inherits are the parent's to handle.
  State& of_this_process() {
    if (is_of_this_process()) return *this;
    const std::lock_guard lock(internal::Fork::mutex());
    if (!successor_ || !successor_->is_of_this_process()) {
      auto fresh = std::make_shared<State>(pool_, options_, factory_);
      fresh->inherited_ = std::exchange(successor_, fresh);
    }
    return *successor_;
  }

  void add(void* item) {
    constexpr std::int64_t kDefaultMaxItems = 100;
    Locked lock(mutex_);
    const std::shared_ptr<Batch> fresh = open_ ? nullptr : factory_();
    const auto size = static_cast<std::int64_t>((fresh ? fresh : open_)->append(item));
    if (fresh) {
      open_ = fresh;
      due_ = internal::time_after(options_.max_delay);
    }
    // Without a timer, nothing may be left waiting for one.
    if (size >= options_.max_items.value_or(kDefaultMaxItems) || !arm_timer(due_)) post_open(lock);
  }

  void flush() {
    Locked lock(mutex_);
    post_open(lock);
  }

 private:
  using Locked = std::unique_lock<std::mutex>;

  struct SawRoom {
    explicit SawRoom(const internal::Pool* pool) {
      internal::this_thread_context.saw_room_in = pool;
    }
    SawRoom(const SawRoom&) = delete;
    SawRoom& operator=(const SawRoom&) = delete;
    ~SawRoom() { internal::this_thread_context.saw_room_in = nullptr; }
  };

  bool arm_timer(TimePoint when) {
    timer_armed_ = timer_armed_ || internal::run_at(when, [weak = weak_from_this()] {
                     if (const auto self = weak.lock()) self->on_timer();
                   });
    return timer_armed_;
  }

  void on_timer() {
    constexpr std::chrono::milliseconds kFullPoolRetry{2};
    Locked lock(mutex_);
    timer_armed_ = false;
    if (!open_) return;
    if (std::chrono::steady_clock::now() < due_ && arm_timer(due_)) return;
    const bool held_up = poster_ != std::thread::id() || must_wait_for_room();
    if (held_up && arm_timer(internal::time_after(kFullPoolRetry))) return;
    last_timed_ = open_;
    post_open(lock, /*saw_room=*/!held_up);
  }

  /// A pool that would block takes the timer's batch above capacity. One at a time may go so, or
  /// submitters that keep the pool full would hold it back for ever.
  bool must_wait_for_room() {
    if (pool_.impl_->pool().limits_hold_back(options_.tag)) return true;
    const std::optional<WhenFull> policy = pool_.impl_->pool().policy_if_full();
    const bool takes_it = policy == WhenFull::block || policy == WhenFull::caller_runs;
    return policy && !(takes_it && last_timed_.expired());
  }

  /// With `saw_room` there is no other poster, so the open batch goes first.
  void post_open(Locked& lock, bool saw_room = false) {
    const bool other_is_posting =
        poster_ != std::thread::id() && poster_ != std::this_thread::get_id();
    if (other_is_posting && !timer_is_poster_ && pool_.running_in_this_thread()) {
      std::shared_ptr<Batch> batch = std::move(open_);
      lock.unlock();
      if (batch) post(std::move(batch), /*saw_room=*/false);
      return;
    }
    if (open_) closed_.push_back(std::move(open_));
    if (poster_ != std::thread::id()) {
      if (!other_is_posting || internal::ServiceThread::is_current()) return;
      // The poster leaves only when `closed_` is empty.
      posted_.wait(lock, [this, round = rounds_] { return rounds_ != round; });
      return;
    }
    const auto self = shared_from_this();
    poster_ = std::this_thread::get_id();
    timer_is_poster_ = internal::ServiceThread::is_current();
    while (!closed_.empty()) {
      std::shared_ptr<Batch> batch = std::move(closed_.front());
      closed_.pop_front();
      lock.unlock();
      post(std::move(batch), std::exchange(saw_room, false));
      lock.lock();
    }
    poster_ = {};
    ++rounds_;
    posted_.notify_all();
    lock.unlock();
  }

  // NOLINTNEXTLINE(performance-unnecessary-value-param): it must be let go outside the lock.
  void post(std::shared_ptr<Batch> batch, bool saw_room) noexcept {
    // A batch is many submitters' work, and must not inherit the task-locals of the last.
    internal::TaskFrame blank;
    blank.outer = std::exchange(internal::this_thread_context.frame, &blank);
    pool_.impl_->pool().instruments().errors().guard([&] {
      const auto reject = [batch](const Rejected& rejected) { batch->reject(rejected); };
      try {
        const SawRoom noted(saw_room ? &pool_.impl_->pool() : nullptr);
        pool_.post({.tag = options_.tag, .priority = options_.priority, .on_rejected = reject},
                   [batch] { batch->handle(); });
      } catch (const Rejected& rejected) {
        reject(rejected);
      }
    });
    internal::this_thread_context.frame = blank.outer;
  }

  Executor& pool_;
  const BatcherOptions options_;
  const Factory factory_;
  const std::uint32_t fork_generation_ = internal::Fork::generation();
  /// Guarded by Fork::mutex().
  std::shared_ptr<State> successor_;
  std::shared_ptr<State> inherited_;

  std::mutex mutex_;
  std::shared_ptr<Batch> open_;
  TimePoint due_;
  bool timer_armed_ = false;
  std::weak_ptr<Batch> last_timed_;
  std::deque<std::shared_ptr<Batch>> closed_;
  std::thread::id poster_;
  bool timer_is_poster_ = false;
  std::uint64_t rounds_ = 0;
  std::condition_variable posted_;
};

BatchFeed::BatchFeed(Executor& pool, const BatcherOptions& options, Factory factory)
    : state_(std::make_shared<State>(pool, options, std::move(factory))) {}

BatchFeed::~BatchFeed() {
  flush();
  if (!state_->is_of_this_process()) internal::abandon(std::move(state_));
}

void BatchFeed::add(void* item) { state_->of_this_process().add(item); }

void BatchFeed::flush() { state_->of_this_process().flush(); }

}  // namespace poolwatch::detail
