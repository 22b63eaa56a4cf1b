#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "client/src/inspect/request.h"
#include "client/src/inspect/stack.h"
#include "client/src/measure/meter.h"

namespace poolwatch::internal::inspect {

/// The work on one request, in short steps, so that one thread can serve several.
class Survey {
 public:
  using ListTasks = std::function<std::vector<RunningTask>()>;

  static std::unique_ptr<Survey> of(const Request& request, ListTasks list_tasks);

  Survey() = default;
  Survey(const Survey&) = delete;
  Survey& operator=(const Survey&) = delete;
  virtual ~Survey() = default;

  /// Returns when the next step is due, or nothing once the findings are whole.
  virtual std::optional<TimePoint> step(Findings& findings) = 0;
};

}  // namespace poolwatch::internal::inspect
