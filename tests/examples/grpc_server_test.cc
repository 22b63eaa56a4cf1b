#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <gtest/gtest.h>

#include <csignal>
#include <future>
#include <map>

#include "kitchen.grpc.pb.h"
#include "tests/examples/announced_port.h"
#include "tests/support/eventually.h"
#include "tests/support/running_agent.h"

namespace poolwatch::test {
namespace {

using namespace std::chrono_literals;
using grpc::StatusCode;

constexpr int kCooks = 4;
constexpr int kWaitingOrders = 16;
constexpr std::chrono::milliseconds kForEver = 1h;

/// A call in progress.
class Call {
 public:
  Call(kitchen::Kitchen::Stub& stub, std::chrono::milliseconds cooking,
       std::optional<std::chrono::milliseconds> limit, const std::string& merchant) {
    order_.set_merchant(merchant);
    order_.set_cooking_millis(static_cast<std::uint32_t>(cooking.count()));
    if (limit) context_.set_deadline(std::chrono::system_clock::now() + *limit);
    status_ = std::async(std::launch::async, [&] { return stub.Cook(&context_, order_, &dish_); });
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { cancel(); }

  void cancel() { context_.TryCancel(); }
  const grpc::Status& status() const {
    if (status_.wait_for(60s) != std::future_status::ready)
      throw std::runtime_error("a call hangs");
    return status_.get();
  }
  StatusCode code() const { return status().error_code(); }
  const kitchen::Dish& dish() const { return dish_; }

 private:
  grpc::ClientContext context_;
  kitchen::Order order_;
  kitchen::Dish dish_;
  std::shared_future<grpc::Status> status_;
};

class GrpcServer : public testing::Test {
 protected:
  void start(const std::string& grace_seconds = "100") {
    server.emplace(Arguments{built("grpc_server"), "127.0.0.1:0", grace_seconds},
                   agent.client_environment("kitchen"));
    grpc::ChannelArguments direct;
    direct.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    stub_ = kitchen::Kitchen::NewStub(
        grpc::CreateCustomChannel("ipv4:127.0.0.1:" + std::to_string(announced_port(*server)),
                                  grpc::InsecureChannelCredentials(), direct));
  }

  Call& call(std::chrono::milliseconds cooking, std::optional<std::chrono::milliseconds> limit = {},
             const std::string& merchant = "noodle-house") {
    return *calls.emplace_back(std::make_unique<Call>(*stub_, cooking, limit, merchant));
  }

  void occupy_cooks() {
    for (int i = 0; i < kCooks; ++i) call(kForEver);
    ASSERT_EQ(agent.await("threadpool_active_threads", {}, kCooks), kCooks);
  }

  void queue_orders(int count) {
    for (int i = 0; i < count; ++i) call(0ms);
    ASSERT_EQ(agent.await("threadpool_queue_size", {}, count), count);
  }

  void free_cooks() {
    for (int i = 0; i < kCooks; ++i) calls[i]->cancel();
  }

  std::map<StatusCode, int> codes() const {
    std::map<StatusCode, int> counts;
    for (const auto& each : calls) ++counts[each->code()];
    return counts;
  }

  std::optional<double> await_rejected(const char* reason, double count) const {
    return agent.await("threadpool_rejected_tasks_total", {{"reason", reason}}, count);
  }

  void expect_clean_exit() {
    server->signal(SIGTERM);
    await_clean_exit();
  }

  /// The server ends only when it has finished every call.
  void await_clean_exit() {
    // An idle client would take seconds to answer the server's farewell.
    calls.clear();
    stub_.reset();
    const Outcome outcome = server->wait();
    EXPECT_TRUE(outcome.ok()) << outcome;
  }

  RunningAgent agent;
  std::optional<ChildProcess> server;

 private:
  std::unique_ptr<kitchen::Kitchen::Stub> stub_;

 protected:
  std::vector<std::unique_ptr<Call>> calls;
};

TEST_F(GrpcServer, AnswersAndCountsEachCallUnderItsMerchant) {
  start();

  const Call& good = call(5ms);
  const Call& bad = call(0ms, 60s, "");

  EXPECT_EQ(good.code(), StatusCode::OK);
  EXPECT_EQ(good.dish().label(), "from noodle-house");
  EXPECT_EQ(bad.code(), StatusCode::INVALID_ARGUMENT);
  EXPECT_EQ(agent.await("threadpool_tag_tasks_total", {{"tag", "noodle-house"}}, 1), 1);
  EXPECT_EQ(agent.await("threadpool_completed_tasks_total", {{"outcome", "error"}}, 1), 1);
  expect_clean_exit();
}

TEST_F(GrpcServer, AnswersResourceExhaustedWhenFullUntilItIsResized) {
  start();
  occupy_cooks();
  queue_orders(kWaitingOrders);

  EXPECT_EQ(call(0ms).code(), StatusCode::RESOURCE_EXHAUSTED);
  EXPECT_EQ(await_rejected("queue_full", 1), 1);

  ASSERT_TRUE(agent.cli({"resize", "kitchen", "--max", "8"}).ok());
  EXPECT_EQ(calls[kCooks + kWaitingOrders - 1]->code(), StatusCode::OK);
  EXPECT_EQ(call(0ms).code(), StatusCode::OK);
  free_cooks();
  expect_clean_exit();
}

TEST_F(GrpcServer, SpendsNoThreadOnACallPastItsDeadline) {
  start();
  occupy_cooks();

  EXPECT_EQ(call(0ms, 2s).code(), StatusCode::DEADLINE_EXCEEDED);
  EXPECT_EQ(await_rejected("expired", 1), 1);

  free_cooks();
  EXPECT_EQ(call(kForEver, 500ms).code(), StatusCode::DEADLINE_EXCEEDED);
  EXPECT_EQ(agent.await("threadpool_active_threads", {}, 0), 0);
  expect_clean_exit();
}

TEST_F(GrpcServer, ServesTheCallsThatWaitOnSigtermAndTakesNoMore) {
  start();
  occupy_cooks();
  queue_orders(kWaitingOrders);

  server->signal(SIGTERM);
  // The queue is full, so until the signal has its effect a call is refused for that.
  EXPECT_TRUE(eventually([&] { return call(0ms).code() != StatusCode::RESOURCE_EXHAUSTED; }));
  EXPECT_NE(calls.back()->code(), StatusCode::OK);
  free_cooks();

  EXPECT_EQ(codes()[StatusCode::OK], kWaitingOrders);
  await_clean_exit();
}

TEST_F(GrpcServer, AnswersEveryOpenCallItselfWhenTheGracePeriodEnds) {
  start("0");
  occupy_cooks();
  queue_orders(5);

  const Outcome outcome = server->stop(SIGTERM);

  EXPECT_EQ(outcome.status, 1) << outcome;
  for (const auto& each : calls) {
    EXPECT_EQ(each->code(), StatusCode::UNAVAILABLE);
    // A connection that merely broke gives the same code, with gRPC's own words.
    EXPECT_NE(each->status().error_message().find("kitchen"), std::string::npos)
        << each->status().error_message();
  }
  EXPECT_EQ(await_rejected("shutdown", 5), 5);
}

}  // namespace
}  // namespace poolwatch::test
