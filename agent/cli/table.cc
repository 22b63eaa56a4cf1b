#include "agent/cli/table.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/safe_text.h"

namespace poolwatch::agent {

std::string count_cell(const Json::Value& value) { return value.isNull() ? "-" : value.asString(); }

std::string seconds_cell(const Json::Value& value) {
  if (value.isNull()) return "-";
  const double seconds = value.asDouble();
  if (seconds < 999.5e-6) return fmt::format("{:.0f}us", seconds * 1e6);
  if (seconds < 0.9995) return fmt::format("{:.3g}ms", seconds * 1e3);
  return fmt::format("{:.1f}s", seconds);
}

void print_table(std::vector<TableRow> rows, std::ostream& out) {
  constexpr std::size_t kGap = 2;
  std::vector<std::size_t> widths;
  for (TableRow& row : rows) {
    widths.resize(row.size());
    for (std::size_t column = 0; column < row.size(); ++column) {
      row[column] = printable(row[column]);
      widths[column] = std::max(widths[column], display_width(row[column]));
    }
  }
  for (const TableRow& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      line.append(row[column]).append(widths[column] - display_width(row[column]) + kGap, ' ');
    }
    out << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
  }
}

void print_tsv(const std::vector<TableRow>& rows, std::ostream& out) {
  for (const TableRow& row : rows) {
    for (const std::string& cell : row)
      out << printable(cell) << (&cell == &row.back() ? '\n' : '\t');
  }
}

}  // namespace poolwatch::agent
