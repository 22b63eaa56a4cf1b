#pragma once

#include "client/src/executor/pool.h"
#include "client/src/report/pool_handle.h"
#include "poolwatch/executor.h"

namespace poolwatch {

class Executor::Impl : public internal::PoolHandle<internal::Pool, ExecutorOptions> {
 public:
  using PoolHandle::PoolHandle;
};

}  // namespace poolwatch
