// A gRPC callback server that does its work on an Executor, and so never blocks gRPC's own threads.
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <poolwatch/poolwatch.h>

#include <iostream>
#include <thread>

#include "examples/number_argument.h"
#include "examples/stop_signals.h"
#include "kitchen.grpc.pb.h"

namespace kitchen {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;
using std::chrono::system_clock;

grpc::Status status_of(const poolwatch::Rejected& rejected) {
  switch (rejected.reason()) {
    case poolwatch::RejectReason::expired:
      return {grpc::StatusCode::DEADLINE_EXCEEDED, rejected.what()};
    case poolwatch::RejectReason::shutdown:
      return {grpc::StatusCode::UNAVAILABLE, rejected.what()};
    default:
      return {grpc::StatusCode::RESOURCE_EXHAUSTED, rejected.what()};
  }
}

/// gRPC gives a call without a deadline the largest time, which would overflow the other clock.
std::optional<steady_clock::time_point> deadline_of(const grpc::CallbackServerContext& call) {
  if (call.deadline() == system_clock::time_point::max()) return std::nullopt;
  const system_clock::duration left = call.deadline() - system_clock::now();
  return steady_clock::now() + std::min<system_clock::duration>(left, 24h * 365);
}

grpc::Status cook(const grpc::CallbackServerContext& call, const Order& order, Dish& dish,
                  const std::stop_token& stop) {
  if (order.merchant().empty()) throw std::invalid_argument("the order has no merchant");
  const auto ready = steady_clock::now() + std::chrono::milliseconds(order.cooking_millis());
  while (steady_clock::now() < ready) {
    if (call.IsCancelled()) return grpc::Status::CANCELLED;
    if (stop.stop_requested()) return {grpc::StatusCode::UNAVAILABLE, "the kitchen has closed"};
    std::this_thread::sleep_for(2ms);
  }
  dish.set_label("from " + order.merchant());
  return grpc::Status::OK;
}

class KitchenService final : public Kitchen::CallbackService {
 public:
  explicit KitchenService(poolwatch::Executor& pool) : pool_(pool) {}

  /// The pool does exactly one of three things with a task: refuses it, runs it, or calls its
  /// on_rejected. Each finishes the call, after which gRPC may free all that the call owns.
  grpc::ServerUnaryReactor* Cook(grpc::CallbackServerContext* call, const Order* order,
                                 Dish* dish) override {
    grpc::ServerUnaryReactor* reactor = call->DefaultReactor();
    const auto refuse = [reactor](const poolwatch::Rejected& rejected) {
      reactor->Finish(status_of(rejected));
    };
    const auto serve = [call, order, dish, reactor](const std::stop_token& stop) {
      grpc::Status status;
      try {
        status = cook(*call, *order, *dish, stop);
      } catch (const std::invalid_argument& error) {
        status = {grpc::StatusCode::INVALID_ARGUMENT, error.what()};
      } catch (...) {
        status = {grpc::StatusCode::INTERNAL, "the kitchen failed"};
      }
      if (!status.ok()) poolwatch::this_task::mark_failed();
      reactor->Finish(status);
    };
    try {
      pool_.post({.tag = order->merchant(), .deadline = deadline_of(*call), .on_rejected = refuse},
                 serve);
    } catch (const poolwatch::Rejected& rejected) {
      refuse(rejected);
    }
    return reactor;
  }

 private:
  poolwatch::Executor& pool_;
};

int serve(const std::string& address, std::chrono::seconds grace) {
  const examples::StopSignals signals;
  poolwatch::Executor pool("kitchen", {.core_threads = 4, .queue_capacity = 16});
  KitchenService service(pool);
  int port = 0;
  const std::unique_ptr<grpc::Server> server =
      grpc::ServerBuilder()
          .AddListeningPort(address, grpc::InsecureServerCredentials(), &port)
          .RegisterService(&service)
          .BuildAndStart();
  if (!server || port == 0) throw std::runtime_error("cannot listen on " + address);
  std::cout << "listening on port " << port << '\n' << std::flush;

  signals.wait();
  // Shutdown() takes no more calls, and waits for the open ones, which only the pool can finish. So
  // the two run side by side, and the pool's time ends first: its answers still reach the clients.
  const std::jthread closing([&] { server->Shutdown(system_clock::now() + grace + 5s); });
  const bool drained = pool.shutdown(grace);
  std::cout << (drained ? "drained\n" : "gave up draining\n");
  return drained ? 0 : 1;
}

}  // namespace
}  // namespace kitchen

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 3 || argv[1][0] == '-') {
    throw std::invalid_argument("usage: grpc_server HOST:PORT [GRACE_SECONDS]");
  }
  const auto grace = argc > 2 ? examples::number_argument("GRACE_SECONDS", argv[2], 0, 3600) : 10;
  return kitchen::serve(argv[1], std::chrono::seconds(grace));
} catch (const std::exception& error) {
  std::cerr << "grpc_server: " << error.what() << '\n';
  return 2;
}
