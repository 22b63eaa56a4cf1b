// The small parsers. The input's first word chooses one, and all that follows the space is its
// text.
#include <fnmatch.h>

#include <cmath>

#include "agent/http/address.h"
#include "agent/http/negotiation.h"
#include "agent/http/url.h"
#include "agent/inspect/short_name.h"
#include "agent/policy/glob.h"
#include "agent/policy/week.h"
#include "agent/safe_text.h"
#include "client/src/inspect/mask_check.h"
#include "client/src/inspect/modules.h"
#include "client/src/system/thread_state.h"
#include "client/src/system/usable_cpus.h"
#include "proto/duration_text.h"
#include "proto/settings.h"
#include "tests/fuzz/answers.h"
#include "tests/fuzz/fake_files.h"
#include "tests/fuzz/fuzz.h"

namespace poolwatch::fuzz {
namespace {

void check_setting(std::string_view text) {
  if (const auto duration = contract::parse_duration(text)) {
    require(duration->count() >= 0 &&
                contract::parse_duration(contract::format_duration(*duration)) == duration,
            "a duration survives being written");
  }
  for (const contract::SettingSpec& spec : contract::kSettings) {
    contract::SettingValues values;
    const auto value = values[spec.id] = contract::parse_setting(spec, text);
    if (!value || contract::find_fault(values)) continue;
    require(contract::parse_setting(spec, contract::format_setting(spec, *value)) == value,
            "a setting survives being written", spec.name);
  }
}

/// A pattern, a space, and a name.
void check_glob(std::string_view text) {
  if (!is_utf8(text)) return;
  const bool is_ascii = std::ranges::all_of(text, [](char byte) { return byte > 0; });
  const std::string pattern(take_until(text, " "));
  const agent::Glob glob(pattern);
  glob.matches(text);
  // fnmatch() counts bytes, and has classes; and POSIX leaves open what an unclosed "[" means.
  const auto has = [&](const char* part) { return pattern.contains(part); };
  const std::size_t opened = pattern.rfind('[');
  if (!is_ascii || has("[:") || has("[.") || has("[=") ||
      (opened != std::string::npos && pattern.find(']', opened + 3) == std::string::npos)) {
    return;
  }
  const auto compare = [&](const std::string& name) {
    const bool expected = ::fnmatch(pattern.c_str(), name.c_str(), FNM_NOESCAPE) == 0;
    require(glob.matches(name) == (expected || pattern == name), "a glob matches as fnmatch() does",
            name);
  };
  compare(std::string(text));
  // The letters of the pattern are the edges of its ranges, which mutations would seldom hit.
  for (const char letter : pattern.substr(0, 32))
    compare(std::string(text.substr(0, text.size() - 1)) + letter);
}

void check_week(std::string_view text) {
  if (const auto days = agent::parse_weekdays(text)) {
    require(days->any() && agent::parse_weekdays(agent::format_weekdays(*days)) == days,
            "weekdays survive being written");
  }
  for (const agent::DayTimes& times :
       agent::parse_day_times(text).value_or(std::vector<agent::DayTimes>{})) {
    constexpr std::chrono::hours kDay{24};
    require(times.from < kDay && times.from < times.to && times.to <= times.from + kDay,
            "times last up to a day");
    require(agent::parse_day_times(format_day_times(times)) == std::vector{times},
            "times survive being written");
  }
}

void check_url(std::string_view text) {
  agent::percent_decode(text, /*in_query=*/true);
  const std::string name = agent::name_text(text);
  for (const bool in_query : {false, true}) {
    require(agent::percent_decode(agent::percent_encode(name), in_query) == name,
            "a name survives a URL");
  }
  if (const auto address = agent::parse_address(text)) {
    const auto again = agent::parse_address(address->text());
    require(again && again->host == address->host && again->port == address->port,
            "an address survives being written");
  }
}

void check_accept(std::string_view text) {
  const auto asking = [](const std::string& header) {
    return agent::Request{"GET", "/", "", {{"accept", header}, {"accept-encoding", header}}, ""};
  };
  const std::string first(take_until(text, ","));
  const agent::Request given = asking(first + "," + std::string(text));
  const agent::Request turned = asking(std::string(text) + "," + agent::lower_case(first));
  require(prefers_protobuf(given) == prefers_protobuf(turned) &&
              accepts_gzip(given) == accepts_gzip(turned),
          "order and case do not count");
}

void check_name(std::string_view bytes) {
  const std::string shown = agent::printable(bytes);
  require(is_utf8(shown) && agent::printable(shown) == shown &&
              std::ranges::none_of(shown, [](unsigned char byte) { return byte < ' '; }),
          "printable text is printable", shown);
  require(agent::display_width(shown) <= shown.size(), "no character is wider than its bytes");

  const std::string name = agent::name_text(bytes);
  std::string restored;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const std::string next = name.substr(at, 4);
    const bool escaped = next.size() == 4 && next.starts_with("\\x") &&
                         next.find_first_not_of("0123456789abcdef", 2) == std::string::npos;
    restored += escaped ? static_cast<char>(std::stoi(next.substr(2), nullptr, 16)) : name[at];
    if (escaped) at += 3;
  }
  require(restored == bytes, "different names stay different", name);
}

void check_function(std::string_view text) {
  const std::string function = agent::printable(text);
  const std::string name = agent::short_name(function);
  require(is_utf8(name) && name.empty() == function.empty() && name.size() <= 3 * function.size(),
          "a short name is a name", name);
}

/// The text is every file of a thread, and the process's map.
void check_proc(std::string_view text) {
  const FakeFiles files(
      {{"syscall", text}, {"stat", text}, {"schedstat", text}, {"status", text}, {"maps", text}});
  const internal::ThreadCall call = internal::read_thread_call(1);
  require((call.state == internal::ThreadCall::State::running) == text.starts_with("running"),
          "only a running thread is called so");
  internal::is_thread_running(1);
  const auto times = internal::read_thread_times(1);
  require(!times || times->turns > 0, "a thread with times has run");
  internal::inspect::MaskCheck(::gettid()).saw_running();
  internal::inspect::Modules modules;
  modules.refresh();
  modules.locate(0x2000);
}

/// Between semicolons: /proc/self/cgroup, mountinfo, the quota, the period and cpu.stat.
void check_cgroup(std::string_view text) {
  std::array<std::string_view, 5> parts;
  for (std::string_view& part : parts) part = take_until(text, ";");
  const FakeFiles files({{"cgroup", parts[0]},
                         {"mountinfo", parts[1]},
                         {"cpu.max", parts[2]},
                         {"cpu.cfs_quota_us", parts[2]},
                         {"cpu.cfs_period_us", parts[3]},
                         {"cpu.stat", parts[4]}});
  const internal::CpuReading reading = internal::CpuAllowance().read();
  require(reading.usable > 0 && std::isfinite(reading.usable) &&
              reading.usable <= reading.quota.value_or(HUGE_VAL) &&
              reading.throttled_seconds.value_or(0) >= 0,
          "a process may use some CPU, within its quota");
}

}  // namespace

void fuzz_text(std::string_view input) {
  static const std::map<std::string_view, void (*)(std::string_view)> checks = {
      {"setting", check_setting},   {"glob", check_glob},     {"week", check_week},
      {"url", check_url},           {"accept", check_accept}, {"name", check_name},
      {"function", check_function}, {"proc", check_proc},     {"cgroup", check_cgroup}};
  const auto check = checks.find(take_until(input, " "));
  if (check != checks.end()) check->second(input);
}

}  // namespace poolwatch::fuzz
