#include <benchmark/benchmark.h>
#include <poolwatch/poolwatch.h>

#include <iostream>

#include "tests/support/eventually.h"

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;

  // The figures are for pools that are being reported.
  const poolwatch::Executor first("bench-start");
  const auto connected = [] {
    return poolwatch::connection_status().state == poolwatch::ConnectionState::connected;
  };
  if (!poolwatch::test::eventually(connected, std::chrono::seconds(5))) {
    std::cerr << "no agent: " << poolwatch::connection_status().detail << "; use scripts/bench\n";
    return 1;
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return connected() ? 0 : 1;
}
