// Wrapping and running a task under a Probe, beside the same measurements written by hand.

#include <benchmark/benchmark.h>
#include <poolwatch/poolwatch.h>
#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>

#include <chrono>

namespace poolwatch::bench {
namespace {

class ByHand {
 public:
  template <typename F>
  auto wrap(F task) {
    submitted_.Increment();
    queued_.Increment();
    return [this, task, wrapped = Clock::now()] {
      const auto started = Clock::now();
      queued_.Decrement();
      active_.Increment();
      wait_.Observe(Seconds(started - wrapped).count());
      task();
      run_.Observe(Seconds(Clock::now() - started).count());
      active_.Decrement();
      completed_.Increment();
    };
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  /// Prometheus's usual buckets.
  const prometheus::Histogram::BucketBoundaries bounds_{0.005, 0.01, 0.025, 0.05, 0.1, 0.25,
                                                        0.5,   1,    2.5,   5,    10};
  prometheus::Gauge queued_;
  prometheus::Gauge active_;
  prometheus::Counter submitted_;
  prometheus::Counter completed_;
  prometheus::Histogram wait_{bounds_};
  prometheus::Histogram run_{bounds_};
};

template <typename Wrapper>
void wrap_and_run(benchmark::State& state, Wrapper& wrapper) {
  int ran = 0;
  for ([[maybe_unused]] auto iteration : state) {
    auto task = wrapper.wrap([&ran] { ++ran; });
    benchmark::DoNotOptimize(task);
    task();
  }
  state.SetItemsProcessed(ran);
}

void wrap_with_probe(benchmark::State& state) {
  static Probe probe("bench-probe");
  wrap_and_run(state, probe);
}

void wrap_by_hand(benchmark::State& state) {
  static ByHand by_hand;
  wrap_and_run(state, by_hand);
}

BENCHMARK(wrap_with_probe)->Name("wrap/1/poolwatch")->Threads(1)->UseRealTime();
BENCHMARK(wrap_with_probe)->Name("wrap/2/poolwatch")->Threads(2)->UseRealTime();
BENCHMARK(wrap_by_hand)->Name("wrap/1/by_hand")->Threads(1)->UseRealTime();
BENCHMARK(wrap_by_hand)->Name("wrap/2/by_hand")->Threads(2)->UseRealTime();

}  // namespace
}  // namespace poolwatch::bench
