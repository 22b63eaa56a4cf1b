#include "agent/cli/top_screen.h"

#include <fmt/format.h>
#include <utf8.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "agent/http/url.h"
#include "agent/safe_text.h"

namespace poolwatch::agent {
namespace {

struct TopColumn {
  const char* heading;
  /// On a narrow screen, the highest goes first. 0 always stays.
  int spare;
  bool is_number;
};

constexpr auto kTopColumns = std::to_array<TopColumn>({{"STATE", 0, false},
                                                       {"POOL", 0, false},
                                                       {"APPLICATION", 3, false},
                                                       {"LEVEL", 8, false},
                                                       {"ACTIVE", 0, true},
                                                       {"QUEUE", 1, true},
                                                       {"DONE/S", 4, true},
                                                       {"REJECT/S", 2, true},
                                                       {"WAIT-P99", 5, true},
                                                       {"RUN-P99", 6, true},
                                                       {"STUCK", 7, true},
                                                       {"LIMITED/S", 5, true},
                                                       {"BREAKERS", 2, false},
                                                       {"IN-FORCE", 4, false}});
/// These last columns take room on a screen only while some pool on it has a value there.
constexpr std::size_t kFirstOccasionalColumn = 11;
constexpr std::size_t kTopGap = 2;
/// The summary, a blank line, the heading and the keys.
constexpr std::size_t kTopFrameLines = 4;

std::string rate_cell(const Json::Value& value) {
  if (value.isNull()) return "-";
  const double rate = value.asDouble();
  if (rate >= 999'500) return fmt::format("{:.1f}M", rate / 1e6);
  if (rate >= 9'999.5) return fmt::format("{:.0f}k", rate / 1e3);
  if (rate >= 9.95 || rate == 0) return fmt::format("{:.0f}", rate);
  return rate < 0.05 ? "<0.1" : fmt::format("{:.1f}", rate);
}

std::string level_cell(const Json::Value& pool) {
  constexpr double kMarks = 10;
  if (pool["active"].isNull() || pool["max_threads"].asDouble() <= 0) return "-";
  const double level = pool["active"].asDouble() / pool["max_threads"].asDouble();
  const auto marks = static_cast<std::size_t>(std::ceil(std::min(level, 1.0) * kMarks));
  return fmt::format("[{:<10}] {:3.0f}%", std::string(marks, '|'), std::round(level * 100));
}

/// Exactly `width` wide. What is too long loses its middle, since names often differ at the end.
std::string fit_to(std::string text, std::size_t width, bool to_right = false) {
  if (display_width(text) > width) {
    if (width == 0) return "";
    auto head = text.begin();
    auto tail = text.end();
    const auto shortened = [&] {
      return std::string(text.begin(), head) + "~" + std::string(tail, text.end());
    };
    std::string best = shortened();
    for (bool front = true; display_width(shortened()) <= width; front = !front) {
      best = shortened();
      front ? utf8::unchecked::next(head) : utf8::unchecked::prior(tail);
    }
    text = best;
  }
  const std::string padding(width - display_width(text), ' ');
  return to_right ? padding + text : text + padding;
}

std::string spaced(const Json::Value& state) {
  std::string text = state.asString();
  std::ranges::replace(text, '_', ' ');
  return text;
}

/// The worst breaker, and the errors and calls in its window: "maps closed 2/10 +1".
std::string breakers_cell(const Json::Value& breakers) {
  constexpr std::size_t kLongestName = 24;
  const Json::Value& worst = breakers[0];
  if (!worst.isMember("state")) return "-";
  const std::string name = printable(worst["breaker"].asString());
  std::string cell = fit_to(name, std::min(display_width(name), kLongestName)) + " " +
                     printable(spaced(worst["state"]));
  if (worst["window_calls"].asUInt64() > 0) {
    cell += fmt::format(" {}/{}", count_cell(worst["window_errors"]),
                        count_cell(worst["window_calls"]));
  }
  return breakers.size() > 1 ? fmt::format("{} +{}", cell, breakers.size() - 1) : cell;
}

/// What sets the pool apart from its usual self: "level 2, overloaded, schedule:peak".
std::string in_force_cell(const Json::Value& pool) {
  std::vector<std::string> parts;
  if (pool["degradation_level"].asUInt() > 0)
    parts.push_back("level " + pool["degradation_level"].asString());
  if (pool["overloaded"].asBool()) parts.emplace_back("overloaded");
  for (const Json::Value& layer : pool["layers"]) {
    std::string name = layer["name"].asString();
    if (layer.isMember("preset")) name += ":" + layer["preset"].asString();
    if (name != "policy" && !std::ranges::contains(parts, name)) parts.push_back(name);
  }
  return parts.empty() ? "-" : printable(fmt::format("{}", fmt::join(parts, ", ")));
}

TableRow top_row(const Json::Value& pool) {
  const auto out_of = [&pool](const char* part, const char* whole) {
    return count_cell(pool[part]) + (pool.isMember(whole) ? "/" + count_cell(pool[whole]) : "");
  };
  return {printable(spaced(pool["state"])),
          printable(pool["pool"].asString()),
          printable(pool["application"].asString() + "#" + pool["process_index"].asString()),
          level_cell(pool),
          out_of("active", "max_threads"),
          out_of("queued", "queue_capacity"),
          rate_cell(pool["completed_per_second"]),
          rate_cell(pool["rejected_per_second"]),
          seconds_cell(pool["wait_p99_seconds"]),
          seconds_cell(pool["run_p99_seconds"]),
          count_cell(pool["stuck"]),
          rate_cell(pool["limited_per_second"]),
          breakers_cell(pool["breakers"]),
          in_force_cell(pool)};
}

TableRow top_heading() {
  TableRow row;
  for (const TopColumn& column : kTopColumns) row.emplace_back(column.heading);
  return row;
}

/// 0 for a column that is left out. Numbers are never cut: they fit, or their column goes.
std::vector<std::size_t> top_widths(const std::vector<TableRow>& rows, std::size_t room) {
  constexpr std::size_t kShortName = 14;
  constexpr std::array<std::size_t, 3> kNames = {1, 2, 13};
  std::vector<std::size_t> wanted(kTopColumns.size());
  for (const TableRow& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      wanted[i] = std::max(wanted[i], display_width(row[i]));
    }
  }
  for (std::size_t i = kFirstOccasionalColumn; i < wanted.size(); ++i) {
    const auto is_blank = [i](const TableRow& row) { return row[i] == "-" || row[i] == "0"; };
    if (std::all_of(rows.begin() + 1, rows.end(), is_blank)) wanted[i] = 0;
  }
  std::vector<std::size_t> widths = wanted;
  for (const std::size_t name : kNames) widths[name] = std::min(widths[name], kShortName);
  const auto used = [&widths] {
    std::size_t sum = 0;
    for (const std::size_t width : widths) sum += width > 0 ? width + kTopGap : 0;
    return sum > 0 ? sum - kTopGap : 0;
  };
  for (int spare = kTopColumns.size(); spare >= 0; --spare) {
    for (std::size_t i = widths.size(); i-- > 0;) {
      if (kTopColumns[i].spare == spare && used() > room) widths[i] = 0;
    }
  }
  for (const std::size_t name : kNames) {
    if (widths[name] > 0) widths[name] = std::min(wanted[name], widths[name] + room - used());
  }
  return widths;
}

std::string top_line(const TableRow& row, const std::vector<std::size_t>& widths) {
  std::string line;
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (widths[i] == 0) continue;
    line.append(line.empty() ? 0 : kTopGap, ' ') +=
        fit_to(row[i], widths[i], kTopColumns[i].is_number);
  }
  return line;
}

std::string top_summary(const Json::Value& pools) {
  std::map<std::string, int> counts;
  for (const Json::Value& pool : pools) ++counts[pool["severity"].asString()];
  return fmt::format("{} pool{}: {} critical, {} warning", pools.size(),
                     pools.size() == 1 ? "" : "s", counts["critical"], counts["warning"]);
}

std::vector<std::string> wrap_words(std::string_view text, std::size_t width) {
  std::vector<std::string> lines(1);
  for (const std::string_view word : split(text, ' ')) {
    if (!lines.back().empty() && lines.back().size() + word.size() > width) lines.emplace_back();
    lines.back().append(word).append(" ");
  }
  for (std::string& line : lines) line = fit_to(line.substr(0, line.size() - 1), width);
  return lines;
}

}  // namespace

std::vector<TableRow> top_rows(const Json::Value& pools) {
  std::vector<TableRow> rows = {top_heading()};
  for (const Json::Value& pool : pools) rows.push_back(top_row(pool));
  return rows;
}

std::size_t TopView::page() const { return size.lines - std::min(size.lines, kTopFrameLines); }

std::vector<std::string> top_screen(const Json::Value& pools, const TopView& view) {
  const std::size_t width = view.size.columns;
  const auto styled = [](std::string_view style, const std::string& text) {
    return style.empty() ? text : fmt::format("\x1b[{}m{}\x1b[m", style, text);
  };
  const auto style_of = [&view](const std::string& severity) -> std::string_view {
    if (severity == "critical") return view.colour ? "1;31" : "1";
    if (severity == "warning") return view.colour ? "33" : "";
    return severity == "none" ? "2" : "";
  };

  std::vector<std::string> lines;
  std::string keys = "q quit";
  if (!view.trouble.empty() || pools.empty()) {
    const bool lost = !view.trouble.empty();
    lines = wrap_words(lost ? printable(view.trouble) : "Waiting for a pool to report.", width);
    lines.insert(lines.begin(),
                 {styled(lost ? style_of("critical") : "1",
                         fit_to(lost ? "No data. Trying again." : "No pools", width)),
                  ""});
  } else {
    const std::size_t end = std::min<std::size_t>(pools.size(), view.first + view.page());
    const auto pool_at = [&pools](std::size_t i) -> const Json::Value& {
      return pools[static_cast<Json::ArrayIndex>(i)];
    };
    std::vector<TableRow> rows = {top_heading()};
    for (std::size_t i = view.first; i < end; ++i) rows.push_back(top_row(pool_at(i)));
    const std::vector<std::size_t> widths = top_widths(rows, width);
    lines = {styled("1", fit_to(top_summary(pools), width)), "",
             styled("7", fit_to(top_line(rows[0], widths), width))};
    for (std::size_t i = view.first; i < end; ++i) {
      lines.push_back(styled(style_of(pool_at(i)["severity"].asString()),
                             top_line(rows[i - view.first + 1], widths)));
    }
    if (pools.size() > view.page()) {
      keys += fmt::format("   arrows scroll   {}-{} of {}", view.first + 1, end, pools.size());
    }
  }
  lines.resize(view.size.lines);
  if (lines.size() > 1) lines.back() = styled("2", fit_to(keys, width));
  return lines;
}

}  // namespace poolwatch::agent
