#include "client/src/task/frame.h"

#include <algorithm>

#include "client/src/system/thread_owned.h"
#include "poolwatch/this_task.h"

namespace poolwatch {
namespace internal {
namespace {

/// The running task's values, or outside a task the thread's; null if it has none.
TaskLocals* current_locals() {
  TaskFrame* frame = this_thread_context.frame;
  return frame != nullptr ? &frame->locals : ThreadOwned<TaskLocals>::peek();
}

auto find_local(TaskLocals& locals, std::uint64_t key) {
  return std::find_if(locals.begin(), locals.end(),
                      [key](const TaskLocalValue& local) { return local.key == key; });
}

}  // namespace

void TaskFrame::end_locals() {
  while (!locals.empty()) {
    const std::shared_ptr<void> last = std::move(locals.back().value);
    locals.pop_back();
  }
}

TaskLocals locals_to_inherit() {
  TaskLocals copies;
  const TaskLocals* own = current_locals();
  // By index: a copy constructor may set another task-local.
  for (std::size_t i = 0; own != nullptr && i < own->size(); ++i) {
    const TaskLocalValue local = (*own)[i];
    if (local.copy != nullptr)
      copies.push_back({local.key, local.copy(local.value.get()), local.copy});
  }
  return copies;
}

}  // namespace internal

namespace detail {

TaskLocalKey::TaskLocalKey(Copy copy) : copy_(copy) {
  static constinit std::atomic<std::uint64_t> keys{0};
  id_ = keys.fetch_add(1);
  if (copy != nullptr) internal::task_locals_travel.store(true);
}

void* TaskLocalKey::find() const noexcept {
  internal::TaskLocals* locals = internal::current_locals();
  if (locals == nullptr) return nullptr;
  const auto found = internal::find_local(*locals, id_);
  return found == locals->end() ? nullptr : found->value.get();
}

void TaskLocalKey::assign(std::shared_ptr<void> value) const {
  internal::TaskLocals* existing = internal::current_locals();
  auto& locals =
      existing != nullptr ? *existing : internal::ThreadOwned<internal::TaskLocals>::get();
  // The old value is destroyed last, when the list is whole again.
  std::shared_ptr<void> old;
  if (const auto found = internal::find_local(locals, id_); found != locals.end()) {
    old = std::move(found->value);
    locals.erase(found);
  }
  if (value) locals.push_back({id_, std::move(value), copy_});
}

}  // namespace detail

void this_task::mark_failed() noexcept {
  if (internal::TaskFrame* frame = internal::this_thread_context.frame) frame->failed = true;
}

std::string_view this_task::tag() noexcept {
  const internal::TaskFrame* frame = internal::this_thread_context.frame;
  return frame != nullptr ? frame->tag_text() : std::string_view();
}

}  // namespace poolwatch
