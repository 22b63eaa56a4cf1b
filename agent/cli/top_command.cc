#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <future>
#include <iostream>
#include <sstream>
#include <thread>

#include "agent/cli/api_client.h"
#include "agent/cli/top_screen.h"

namespace poolwatch::agent {
namespace {

constexpr const char* kOverviewRoute = "/api/v1/overview";
constexpr std::chrono::milliseconds kTopRefresh{1000};
/// How long the last numbers may stay on the screen while the agent does not answer.
constexpr std::chrono::seconds kTopPatience{3};

Result<Json::Value> fetch_overview(const std::map<std::string, std::string>& flags) {
  std::ostringstream unused;
  Json::Value pools;
  return call_api({flags, unused, unused}, "GET", kOverviewRoute, {},
                  [&pools](const Json::Value& answer) { pools = answer["pools"]; })
      .transform([&pools] { return std::move(pools); });
}

/// Not std::async, whose future would make `q` wait for a frozen agent.
std::future<Result<Json::Value>> start_fetching_overview(const Invocation& invocation) {
  std::packaged_task<Result<Json::Value>()> fetch(
      [flags = invocation.values] { return fetch_overview(flags); });
  std::future<Result<Json::Value>> answer = fetch.get_future();
  std::thread(std::move(fetch)).detach();
  return answer;
}

/// Moves the view as the keys say, and keeps it on the list.
void scroll_top(std::string_view typed, std::size_t pools, TopView& view) {
  const auto page = static_cast<std::int64_t>(view.page());
  const auto all = static_cast<std::int64_t>(pools);
  const std::initializer_list<std::pair<std::string_view, std::int64_t>> moves = {
      {"j", 1},          {"\x1b[B", 1},      {"k", -1},       {"\x1b[A", -1},   {" ", page},
      {"\x1b[6~", page}, {"\x1b[5~", -page}, {"g", -all},     {"\x1b[H", -all}, {"\x1b[1~", -all},
      {"G", all},        {"\x1b[F", all},    {"\x1b[4~", all}};
  const auto move_by = [&](std::int64_t lines) {
    view.first = static_cast<std::size_t>(std::clamp<std::int64_t>(
        static_cast<std::int64_t>(view.first) + lines, 0, std::max<std::int64_t>(all - page, 0)));
  };
  move_by(0);
  for (; !typed.empty(); typed.remove_prefix(1)) {
    for (const auto& [key, lines] : moves) {
      if (typed.starts_with(key)) move_by(lines);
    }
  }
}

void watch_pools(const Invocation& invocation, Json::Value pools) {
  using std::chrono::steady_clock;
  const char* no_colour = std::getenv("NO_COLOR");
  TopView view{.size = {}, .colour = no_colour == nullptr || *no_colour == '\0'};
  Terminal terminal;
  std::future<Result<Json::Value>> answer;
  auto asked_at = steady_clock::now();
  const auto has_answer = [&answer](std::chrono::milliseconds wait) {
    return answer.valid() && answer.wait_for(wait) == std::future_status::ready;
  };
  for (std::optional<std::string> typed = "";
       typed && typed->find_first_of("qQ") == std::string::npos;
       typed = terminal.wait(kTopRefresh / (answer.valid() ? 20 : 5))) {
    const auto waited = steady_clock::now() - asked_at;
    if (waited > kTopPatience + kTopRefresh) {
      // Also after Ctrl-Z: what was asked for before that is not the present.
      view.trouble = fmt::format("The agent has not answered for {}s.",
                                 std::chrono::floor<std::chrono::seconds>(waited).count());
      if (has_answer({})) answer = {};
    }
    if (has_answer({})) {
      Result<Json::Value> fetched = answer.get();
      view.trouble = fetched ? "" : fetched.error().message;
      if (fetched) pools = std::move(*fetched);
    } else if (!answer.valid() && waited >= kTopRefresh) {
      asked_at = steady_clock::now();
      answer = start_fetching_overview(invocation);
    }
    view.size = Terminal::size();
    scroll_top(*typed, pools.size(), view);
    terminal.draw(top_screen(pools, view));
  }
  // A request that is about to end should not run into the end of the program.
  has_answer(kTopRefresh / 4);
}

Result<> run_top(const Invocation& invocation) {
  const bool live =
      &invocation.out == &std::cout && Terminal::is_present() && !invocation.has("--once");
  return call_api(invocation, "GET", kOverviewRoute, {}, [&](const Json::Value& answer) {
    if (live) {
      watch_pools(invocation, answer["pools"]);
    } else {
      print_table(top_rows(answer["pools"]), invocation.out);
    }
  });
}

}  // namespace

Command top_command() {
  return {"top", "Watch the pools live, worst first",
          "q or Ctrl-C ends it, and the arrow and page keys scroll. Without a terminal it prints\n"
          "the table once. Rates cover the last 10 seconds, and percentiles the last 30 to 60.",
          with_api_parameters({{"NAME", "NAME", "Only this pool"},
                               {"--once", "", "Print the table once, even on a terminal"}}),
          run_top};
}

}  // namespace poolwatch::agent
