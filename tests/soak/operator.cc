#include "tests/soak/operator.h"

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <iomanip>

namespace poolwatch::test {

void write_policy(const std::string& path, unsigned edition) {
  // The schedule is on in every other minute.
  const std::time_t start = (std::time(nullptr) / 60 + 1) / 2 * 120;
  const std::time_t end = start + 60;
  std::tm from{};
  std::tm to{};
  std::ofstream(path + ".new")
      << "pools:\n"
      << "  - {pool: 'job-*', queue_capacity: " << 4 + edition % 7 << "}\n"
      << "  - {pool: errand, latency_objective: " << 1 + edition << "ms}\n"
      << "  - {pool: tuned, autotune: "
      << (edition % 8 == 7 ? "false" : "{min_threads: 1, max_threads: 8}") << "}\n"
      << "breakers: [{breaker: '*', error_percent: " << 30 + edition % 20 << "}]\n"
      << "presets:\n"
      << "  peak: {pools: [{pool: steady, core_threads: 4, max_threads: 6}]}\n"
      << "  shed-" << edition << ":\n"
      << "    pools: [{pool: steady, queue_capacity: 6}]\n"
      << "    breakers: [{breaker: phoenix, timeout: 8ms}]\n"
      << "degradation:\n"
      << "  - {level: 1, errors_above: 30%, for: 2s, recover_after: 1s, presets: shed-" << edition
      << "}\n"
      << "schedules:\n"
      << "  - {name: rush-" << edition << ", zone: UTC, lead: 10s, presets: peak, times: ['"
      << std::put_time(::gmtime_r(&start, &from), "%H:%M") << '-'
      << std::put_time(::gmtime_r(&end, &to), "%H:%M") << "']}\n";
  std::filesystem::rename(path + ".new", path);
}

Operator::Operator(const RunningAgent& agent, unsigned seed)
    : agent_(agent), random_(seed), actions_(changes()) {
  std::ranges::move(reads(), std::back_inserter(actions_));
  std::ranges::shuffle(actions_, random_);
}

std::vector<Operator::Action> Operator::changes() {
  const std::string resident = "?application=resident";
  const auto size = [this] { return R"("core_threads": 1, "max_threads": )" + between(1, 8); };
  return {
      {[=, this] { return request("PATCH", "pools/steady", for_a_while(size())); }},
      {[=, this] { return request("PATCH", "pools/phoenix", for_a_while(size()), true); }},
      {[this] {
        return request("PATCH", "pools/steady",
                       for_a_while(R"("rate_warm_up": "2s", "rate_limit": ")" + between(20, 200) +
                                   R"(/s", "tag_rate_limit": ")" + between(2, 40) + R"(/s")"));
      }},
      {[this] { return request("DELETE", "pools/steady/override"); }, 2},
      {[this] {
        return request_of_any("pool", "PATCH", "",
                              for_a_while(R"("stuck_after": ")" + between(1, 60) + R"(s")"));
      }},
      // With no TTL: it has to be forgotten after its process.
      {[this] { return request_of_any("pool", "PATCH", "", R"({"overload_percent": 70})"); }, 2},
      {[this] { return request_of_any("pool", "DELETE", "/override"); }, 2},
      {[this] {
        return request_of_any("breaker", "PATCH", "",
                              for_a_while(R"("timeout": ")" + between(5, 20) + R"(ms")"));
      }},
      {[this] { return request("PATCH", "breakers/tuned", for_a_while(R"("force": "open")")); }, 3},
      {[this] { return request("DELETE", "breakers/tuned/override"); }, 4},
      {[this] { return request("POST", "presets/peak/apply", R"({"ttl": "5s"})"); }, 2},
      {[this] { return request("DELETE", "presets/peak/apply"); }, 3},
      {[=, this] { return request("PUT", "degradation" + resident, for_a_while(R"("level": 1)")); },
       5},
      {[=, this] { return request("DELETE", "degradation" + resident); }, 7},
      {[this] {
         return request("PUT", "pools/steady/forecast",
                        for_a_while(R"("rate": )" + between(500, 3000)));
       },
       3},
  };
}

std::vector<Operator::Action> Operator::reads() {
  std::vector<Action> reads = {
      {[this] { return request_of_any("pool", "GET", "/history"); }},
      {[this] { return request_of_any("pool", "GET", "/advice"); }},
      {[this] { return request("GET", "pools/tuned/stacks"); }, 4},
      {[this] { return request("GET", "pools/tuned/profile?format=json&seconds=200ms"); }, 8},
      {[this] { return request("POST", "console/codes") && request("POST", "console/sessions"); }},
      {[this] { return agent_.cli({"pools"}).ok(); }, 2},
  };
  for (const char* path : {"overview", "settings", "changes", "overrides", "presets", "degradation",
                           "schedules", "autotune"}) {
    reads.push_back({[this, path] { return request("GET", path); }});
  }
  return reads;
}

void Operator::act() {
  for (;; ++turn_) {
    Action& action = actions_[turn_ % actions_.size()];
    if (action.done && turn_ / actions_.size() % action.period != 0) continue;
    if (action.run()) action.done = true;
    ++turn_;
    return;
  }
}

bool Operator::has_done_everything() const { return std::ranges::all_of(actions_, &Action::done); }

bool Operator::request(const std::string& method, const std::string& path, const std::string& body,
                       bool may_be_gone) {
  const HttpResponse answer = agent_.api(method, "/api/v1/" + path, body);
  ++answers_[answer.status];
  if (answer.status == 200) {
    last_answer_ = answer.json();
    return true;
  }
  const bool gone = answer.status == 404 || answer.status == 504;
  // One process cannot be freed of an override that is for all.
  const bool shared =
      answer.status == 409 && method == "DELETE" && answer.body.contains("is for every process");
  if (!(may_be_gone && gone) && !shared) {
    faults_.push_back(method + ' ' + path + ": " + std::to_string(answer.status) + ' ' +
                      answer.body);
  }
  return false;
}

bool Operator::request_of_any(const std::string& subject, const std::string& method,
                              const std::string& suffix, const std::string& body) {
  if (!request("GET", subject + 's')) return false;
  std::vector<Json::Value> targets;
  for (const Json::Value& live : last_answer_[subject + 's']) {
    // An override that never ends stays with a resident for good, as it should, and would add up.
    const bool lasting = method == "PATCH" && !body.contains("ttl");
    if (!lasting || live["application"] != "resident") targets.push_back(live);
  }
  if (targets.empty()) return false;
  const Json::Value& target = targets[random_() % targets.size()];
  return request(method,
                 subject + "s/" + target[subject].asString() + suffix +
                     "?application=" + target["application"].asString() +
                     "&process_index=" + target["process_index"].asString(),
                 body, true);
}

std::string Operator::between(unsigned least, unsigned most) {
  return std::to_string(std::uniform_int_distribution(least, most)(random_));
}

std::string Operator::for_a_while(const std::string& fields) {
  return '{' + fields + R"(, "ttl": ")" + between(1, 12) + R"(s", "reason": "turn )" +
         std::to_string(turn_) + R"("})";
}

}  // namespace poolwatch::test
