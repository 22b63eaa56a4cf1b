#pragma once

#include <gtest/gtest.h>
#include <json/writer.h>

#include <iomanip>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "tests/support/eventually.h"
#include "tests/support/running_agent.h"

namespace poolwatch::test {

inline constexpr bool kSanitized = !std::string_view(POOLWATCH_SANITIZE).empty();

using Functions = std::vector<std::string>;

/// A group's functions, innermost first.
inline Functions functions_of(const Json::Value& group) {
  Functions functions;
  for (const Json::Value& frame : group["frames"])
    functions.push_back(frame["function"].asString());
  return functions;
}

/// Those of workloads.cc, without their namespace and parameters.
inline Functions workload_functions(const Json::Value& group) {
  const std::string prefix = "workload::";
  Functions functions;
  for (const std::string& name : functions_of(group)) {
    if (!name.starts_with(prefix)) continue;
    functions.push_back(name.substr(prefix.size(), name.find('(') - prefix.size()));
  }
  return functions;
}

/// The real agent, and a running subject.cc.
class WithSubject : public testing::Test {
 protected:
  static constexpr int kNeverStuck = 3'600'000;

  void launch(const std::string& build = "optimised", int stuck_ms = kNeverStuck,
              const std::string& pool = "settle", Environment environment = {}) {
    environment.merge(agent.client_environment("shop"));
    subject.emplace(Arguments{build.starts_with('/') ? build : built("subject_" + build)},
                    environment);
    tell("pool " + in_quotes(pool) + " " + std::to_string(stuck_ms));
    ASSERT_EQ(agent.await("poolwatch_agent_pools", {}, 1), 1);
  }

  /// A sanitizer's finding shows in the exit status.
  void TearDown() override {
    if (!subject) return;
    const Outcome outcome = subject->wait();
    EXPECT_TRUE(outcome.ok()) << outcome;
  }

  long tell(const std::string& command) {
    subject->write(command + "\n");
    return std::stol(subject->read_line());
  }

  void start(const std::string& task, int count = 1, const std::string& tag = "") {
    tell("start " + task + " " + std::to_string(count) + " " + in_quotes(tag));
  }

  Json::Value stacks(const std::string& query = "", const std::string& pool = "settle") const {
    const HttpResponse response =
        agent.api("GET", "/api/v1/pools/" + url_encoded(pool) + "/stacks" + query);
    if (response.status != 200) throw std::runtime_error(response.body);
    return response.json()["processes"][0];
  }

  /// The first answer that meets the condition, or else the last.
  template <typename Condition>
  Json::Value stacks_when(Condition condition, const std::string& query = "",
                          const std::string& pool = "settle") const {
    Json::Value process;
    (void)eventually([&] { return condition(process = stacks(query, pool)); });
    return process;
  }

  /// Once every busy thread is blocked, and with the same stack.
  Json::Value blocked_group(const std::string& pool = "settle") const {
    return stacks_when(
        [](const Json::Value& process) {
          return process["groups"].size() == 1 && process["groups"][0]["state"] == "blocked";
        },
        "", pool)["groups"][0];
  }

  HttpResponse profile(const std::string& query) const {
    return agent.api("GET", "/api/v1/pools/settle/profile?" + query);
  }

  RunningAgent agent;
  std::optional<ChildProcess> subject;

 private:
  static std::string in_quotes(const std::string& text) {
    std::ostringstream out;
    out << std::quoted(text);
    return out.str();
  }
};

}  // namespace poolwatch::test
