#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <string>

#include "client/src/executor/crew.h"
#include "client/src/executor/depth_gate.h"
#include "client/src/executor/task_queue.h"
#include "client/src/executor/thread_maker.h"
#include "client/src/limit/admission_limits.h"
#include "client/src/report/watched_pool.h"
#include "client/src/system/condition.h"
#include "client/src/system/lock.h"
#include "client/src/task/instruments.h"
#include "poolwatch/executor_options.h"

namespace poolwatch::internal {

class Worker;

/// The state behind an Executor, shared with its workers. It joins the queue to the crew under one
/// lock. Its methods are spread by job over admission.cc, pacing.cc, staffing.cc, upkeep.cc and
/// pool.cc.
///
/// 1. A submitter takes the lock for each task. A worker takes it only to start or stop being busy;
///    from one task to the next it claims without.
/// 2. So under the lock, the queue's depth plus the busy workers is exactly the work in the pool,
///    and it can only fall. Admission is decided on that.
/// 3. Threads are created under the lock, so the count of threads is never a hope, and a task is
///    queued only if there is a thread.
/// 4. None of the host's code runs under the lock, but for a task's noexcept move constructor.
/// 5. A task whose future or on_rejected is still to be told is `unsettled_`; waiting for an idle
///    pool covers those too.
class Pool final : public WatchedPool, public std::enable_shared_from_this<Pool> {
 public:
  enum class Next : std::uint8_t { work, sleep, retire };

  /// Has no settings until apply().
  Pool(const std::string& name, const ExecutorOptions& options, std::shared_ptr<Ledger> ledger,
       ThreadMaker::Create create = ::pthread_create);

  Reading read() override;
  std::vector<RunningTask> running() override { return instruments_.meter().running(); }
  Load take_peak() override;
  void apply(const contract::SettingValues& settings) override;

  /// Queues the task or runs it inline; or refuses it, and says why. `patient` lets it follow a
  /// policy that waits or runs inline. In every case the caller's body is destroyed.
  std::optional<RejectReason> offer(Arrival& arrival, bool patient) noexcept;
  /// Queues as many as need no decision, all under one lock, and returns how many.
  std::size_t offer_easy(std::span<const TaskRef> tasks, Arrival& arrival) noexcept;
  /// Counts tasks that are refused without being offered.
  void refuse(RejectReason reason, std::string_view tag, std::uint64_t count) noexcept;

  /// `when_full`, if it would apply to a task now.
  std::optional<WhenFull> policy_if_full();
  /// Whether the timer should keep a task with this tag for later.
  bool limits_hold_back(std::string_view tag);
  /// Needs no lock.
  bool overloaded() const;
  bool wait_idle(TimePoint deadline);
  bool shutdown(TimePoint deadline);
  /// Shuts down for the Executor's destructor. If that cannot wait, nobody will join the threads.
  void disown();
  /// Whether the caller is doing this pool's work, and so cannot wait for the pool.
  bool is_caller_inside() const;

  /// For when the code itself asks for prestart_threads, and so is ready for its thread hooks.
  void expect_early_threads();

  Instruments& instruments() { return instruments_; }

 private:
  friend class Worker;
  using Locked = std::unique_lock<Lock>;

  /// Bits of `attention_`: why a busy worker should take the lock.
  static constexpr std::uint32_t kSurplus = 1;
  static constexpr std::uint32_t kSubmitterWaits = 2;

  /// How often the front of the queue is looked at, while tasks wait that can expire.
  static constexpr std::chrono::milliseconds kExpiryInterval{10};
  static constexpr std::chrono::milliseconds kStartRetryInterval{100};
  static constexpr std::chrono::seconds kTrimInterval{2};

  // admission.cc
  std::optional<RejectReason> offer_slowly(Arrival& arrival, bool patient, Locked lock) noexcept;
  std::optional<RejectReason> admit_by_policy(Arrival& arrival, bool patient, Locked& lock);
  bool has_been_used() { return thread_maker_.signal_mask().is_used(); }
  /// Whether room, and a turn under the rate limits, are all that a task needs.
  bool is_running() {
    return !closed_ && crew_.threads() > 0 && crew_.can_start() && has_been_used();
  }
  /// Whether room is all. A rate limit keeps the gate shut, so that the usual path need not ask for
  /// one.
  bool is_open() { return is_running() && !rates_.any(); }
  bool holds_submitters() const {
    return when_full_ == WhenFull::block || when_full_ == WhenFull::caller_runs;
  }
  bool has_room();
  bool may_wait_for_room() const;
  void wait_for_room(TimePoint deadline, Locked& lock);
  void enqueue(const Arrival& arrival);
  void run_inline(Arrival& arrival);
  void reset_gate();

  // pacing.cc
  /// Returns once the rates allow the task, or says why they will not. It charges nothing.
  std::optional<RejectReason> pass_limits(Arrival& arrival, bool patient, Locked& lock);
  /// A quick look that charges nothing. If it gives false, pass_limits() decides.
  bool is_within_limits(const Arrival& arrival);
  /// Reads the clock for `rates_`, whose time must never go back.
  TimePoint check_limits_now();
  /// For a task that will run. The lock has been held since either of those let it pass.
  void charge_limits(const Arrival& arrival);

  // staffing.cc
  /// Gets a worker on its way if the queue wants one. Returns the bell to ring once the lock is
  /// released, if any.
  [[nodiscard]] FutexWord* summon();
  static void ring(FutexWord* bell) {
    if (bell != nullptr) futex_wake(bell);
  }
  bool wants_prestart();
  bool start_worker();
  void set_crew_limits();
  /// After any change of who is free or may start.
  void note_crew_change();
  void note_birth(Worker& worker);
  /// For a worker that has no task. `owes` says that it has yet to settle its last one.
  Next check_in(Worker& worker, bool owes, bool must_retire = false);
  /// For a worker that must count as free before it settles, and may take long over it.
  void step_aside(Worker& worker);
  void note_room();
  void note_settled();
  void notify_waiters();

  // upkeep.cc
  /// Takes a task out of the queue, on any thread, and rejects it.
  class Removal;
  void reject(TakenTask& task, RejectReason reason) noexcept;
  void reject_queued(RejectReason reason, Locked& lock);
  /// Starts a thread that rejects the overdue tasks. Their callbacks are the host's code, and may
  /// be whole coroutines, which must not hold up the timer of every pool.
  bool start_sweeper();
  static void* sweep(void* pool);
  void schedule_upkeep(std::chrono::nanoseconds delay);
  void upkeep(TimePoint scheduled_for);
  /// Schedules or does whatever is due. Returns a bell, as summon() does.
  [[nodiscard]] FutexWord* catch_up();
  void allow_starts_again();
  bool can_expire() const { return has_had_deadlines_ || queue_timeout_.load() > 0; }

  // pool.cc
  bool is_idle();
  /// Returns the thread that the caller must join before it ends, if any.
  std::optional<pthread_t> retire_this_thread();
  void join_threads();
  /// Ends a shutdown whose deadline has passed.
  void cancel();
  std::int64_t queue_size();

  // Read by every worker for every task; seldom written.
  Instruments instruments_;
  alignas(2 * kCacheLine) std::atomic<std::uint32_t> attention_{0};
  std::atomic<Ticks> queue_timeout_{0};
  const std::function<void()> on_thread_start_;
  const std::function<void()> on_thread_stop_;
  std::stop_source stop_;
  /// Taken before lock_.
  std::mutex join_mutex_;

  // All that follows is guarded by lock_. What a submitter needs comes first.
  alignas(2 * kCacheLine) Lock lock_;
  /// A task that is queued now will be looked at by upkeep() in time, if it can expire.
  bool expiry_covered_ = true;
  std::uint64_t submitted_ = 0;
  DepthGate gate_;
  Crew crew_;
  TaskQueue queue_;

  Crew::Limits limits_;
  std::int64_t capacity_ = 0;
  std::int64_t prestart_ = 0;
  std::int64_t overload_mark_ = 1;
  WhenFull when_full_ = WhenFull::reject;
  std::chrono::nanoseconds keep_alive_{};
  bool closed_ = false;
  bool cancelled_ = false;
  bool disowned_ = false;
  bool expects_early_threads_ = false;

  AdmissionLimits rates_;
  TimePoint limits_checked_at_;
  /// Until then limits_checked_at_ is near enough to admit a task by.
  Ticks limits_fresh_until_ = 0;
  /// Those who wait for the pool's rate, rather than their tag's.
  std::int64_t paced_submitters_ = 0;
  bool timer_went_ahead_ = false;
  Condition rates_changed_;

  /// The queue's depth from which the pool is overloaded. Read without the lock.
  std::atomic<std::int64_t> overloaded_from_{1};
  std::int64_t peak_busy_ = 0;
  std::int64_t unsettled_ = 0;
  std::int64_t blocked_submitters_ = 0;
  std::int64_t blocked_workers_ = 0;
  std::int64_t rest_waiters_ = 0;
  Condition room_;
  Condition rest_;

  ThreadMaker thread_maker_;
  std::uint64_t threads_made_ = 0;
  std::uint64_t start_failures_ = 0;
  TimePoint may_start_again_;
  /// Each thread that ends joins the one before it, so joining this one joins them all.
  std::optional<pthread_t> last_retired_;

  bool has_had_deadlines_ = false;
  /// The sweeper's hold on the pool, while there is one.
  std::shared_ptr<Pool> sweeping_;
  TimePoint upkeep_at_ = TimePoint::max();
  TimePoint trim_at_;
};

}  // namespace poolwatch::internal
