#include "client/src/task/frame.h"
#include "poolwatch/executor.h"

namespace poolwatch {

Executor::Schedule Executor::schedule(TaskOptions options) { return {*this, std::move(options)}; }

Executor::Schedule::Schedule(Executor& pool, TaskOptions options)
    : pool_(&pool), options_(std::move(options)), tag_(options_.tag) {}

bool Executor::Schedule::await_suspend(std::coroutine_handle<> coroutine) {
  // Once the task is queued the coroutine may run, and end this object's life, at any moment.
  const std::string tag = std::move(tag_);
  const TaskOptions options{.tag = tag,
                            .priority = options_.priority,
                            .deadline = options_.deadline,
                            .on_rejected =
                                [this, coroutine](const Rejected& rejected) {
                                  rejected_.emplace(rejected);
                                  coroutine.resume();
                                },
                            .must_run = options_.must_run};
  // Under caller_runs it just carries on. Resuming it inline would deepen the stack at each turn of
  // a loop.
  bool suspended = true;
  pool_->post(options, [coroutine, &suspended] {
    if (internal::this_thread_context.frame->runs_in_caller) {
      suspended = false;
    } else {
      coroutine.resume();
    }
  });
  return suspended;
}

void Executor::Schedule::await_resume() const {
  if (!rejected_) return;
  if (options_.on_rejected) options_.on_rejected(*rejected_);
  throw Rejected(*rejected_);
}

}  // namespace poolwatch
