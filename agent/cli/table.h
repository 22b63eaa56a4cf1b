#pragma once

#include <json/value.h>

#include <ostream>
#include <string>
#include <vector>

namespace poolwatch::agent {

using TableRow = std::vector<std::string>;

/// Both give "-" for a value that is absent.
std::string count_cell(const Json::Value& value);
std::string seconds_cell(const Json::Value& value);

/// Prints rows of equal length in aligned columns, made printable.
void print_table(std::vector<TableRow> rows, std::ostream& out);

/// The same with a tab between cells. A printable cell holds neither tab nor newline.
void print_tsv(const std::vector<TableRow>& rows, std::ostream& out);

}  // namespace poolwatch::agent
