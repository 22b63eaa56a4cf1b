#include "client/src/executor/task_queue.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <deque>
#include <random>

namespace poolwatch::internal {
namespace {

class TaskQueueTest : public ::testing::Test {
 protected:
  TaskQueueTest() { queue.attach(reader); }

  void push(int value, bool with_tag = false) {
    auto task = [this, value] { last_run = value; };
    detail::PostedParcel<decltype(task)> parcel(std::in_place, task);
    TaskExtras extras(std::to_string(value));
    const Arrival arrival{.task = parcel.ref(), .extras = with_tag ? &extras : nullptr};
    ASSERT_TRUE(queue.reserve(arrival));
    queue.push(arrival);
  }

  int take(TaskQueue::Reader& claimed) {
    TakenTask task;
    claimed.take(task);
    task.ops->run(task.body, {});
    if (task.extras) {
      EXPECT_EQ(task.tag(), std::to_string(last_run));
    }
    return last_run;
  }

  int pop() { return queue.claim(reader) ? take(reader) : -1; }

  TaskQueue queue;
  TaskQueue::Reader reader;
  int last_run = -1;
};

TEST_F(TaskQueueTest, BehavesAsADequeThroughGrowthReuseAndTrimming) {
  std::mt19937 random(3);
  std::deque<int> model;
  int next = 0;
  for (int step = 0; step < 60; ++step) {
    for (auto count = random() % 6000; count > 0; --count) {
      model.push_back(next);
      push(next++, random() % 16 == 0);
    }
    for (auto count = random() % 7000; count > 0 && !model.empty(); --count) {
      ASSERT_EQ(pop(), model.front());
      model.pop_front();
    }
    ASSERT_EQ(queue.depth(), model.size());
    if (model.empty()) {
      ASSERT_EQ(pop(), -1);
    }
    if (random() % 2 == 0) queue.trim();
  }
}

TEST_F(TaskQueueTest, AClaimedSlotIsKeptHoweverLongItsOwnerStalls) {
  TaskQueue::Reader stalled;
  queue.attach(stalled);
  push(1, true);
  ASSERT_TRUE(queue.claim(stalled));
  for (int i = 2; i < 10'000; ++i) {
    push(i, true);
    ASSERT_EQ(pop(), i);
    if (i % 1000 == 0) queue.trim();
  }
  EXPECT_EQ(take(stalled), 1);
}

TEST_F(TaskQueueTest, ABurstsMemoryGoesBackToTheSystem) {
  for (int i = 0; i < 100 * static_cast<int>(Lane::kSlots); ++i) push(i);
  std::vector<void*> first_pages;
  for (std::size_t i = 0; queue.claim(reader); ++i) {
    if (i % Lane::kSlots == 0) first_pages.push_back(reader.slot.load());
    take(reader);
  }
  const auto resident = [&] {
    return std::count_if(first_pages.begin(), first_pages.end(), [](void* page) {
      unsigned char state = 0;
      return ::mincore(page, 1, &state) == 0 && (state & 1) != 0;
    });
  };
  EXPECT_EQ(resident(), 100);
  queue.trim();
  EXPECT_TRUE(queue.is_swollen()) << "it was needed since the last trim";
  while (queue.trim()) {
  }
  EXPECT_FALSE(queue.is_swollen());
  EXPECT_LE(resident(), 8);
}

}  // namespace
}  // namespace poolwatch::internal
