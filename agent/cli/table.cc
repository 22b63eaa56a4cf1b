#include "agent/cli/table.h"

#include <algorithm>

#include "agent/safe_text.h"

namespace poolwatch::agent {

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
