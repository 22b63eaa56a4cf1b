#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include "poolwatch/detail/export.h"

namespace poolwatch {
namespace detail {

/// The untyped half of TaskLocal.
class POOLWATCH_API TaskLocalKey {
 public:
  using Copy = std::shared_ptr<void> (*)(const void* value);

  /// With `copy`, the value travels.
  explicit TaskLocalKey(Copy copy);
  TaskLocalKey(const TaskLocalKey&) = delete;
  TaskLocalKey& operator=(const TaskLocalKey&) = delete;
  ~TaskLocalKey() = default;

  void* find() const noexcept;
  /// Null removes the value.
  void assign(std::shared_ptr<void> value) const;

 private:
  std::uint64_t id_;
  Copy copy_;
};

}  // namespace detail

struct Inherit {};
/// `TaskLocal<Trace> trace{poolwatch::inherit};`
inline constexpr Inherit inherit{};

/// A variable of which each task has its own, where one would otherwise use thread_local. It starts
/// unset and is destroyed when the task ends, so it cannot leak into the next. Outside any task the
/// value belongs to the thread.
template <typename T>
class TaskLocal {
 public:
  TaskLocal() : key_(nullptr) {}

  /// A task starts with a copy of the value that its submitter had, as a trace context should.
  explicit TaskLocal(Inherit /*tag*/)
    requires std::is_copy_constructible_v<T>
      : key_([](const void* value) -> std::shared_ptr<void> {
          return std::make_shared<T>(*static_cast<const T*>(value));
        }) {}

  /// Null while unset.
  T* get() const noexcept { return static_cast<T*>(key_.find()); }
  explicit operator bool() const noexcept { return get() != nullptr; }

  /// An unset value is first made with T().
  T& operator*() const {
    T* value = get();
    return value != nullptr ? *value : emplace();
  }
  T* operator->() const { return std::addressof(**this); }

  template <typename... Args>
  T& emplace(Args&&... args) const {
    auto value = std::make_shared<T>(std::forward<Args>(args)...);
    T& stored = *value;
    key_.assign(std::move(value));
    return stored;
  }
  T& set(T value) const { return emplace(std::move(value)); }
  void reset() const { key_.assign(nullptr); }

 private:
  detail::TaskLocalKey key_;
};

}  // namespace poolwatch
