#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace poolwatch::test {

using Labels = std::map<std::string, std::string>;

struct Sample {
  std::string name;
  Labels labels;
  double value = 0;
};

/// A page in Prometheus's text format.
class Scrape {
 public:
  /// Throws on a line that it cannot read, and on a series that occurs twice. A `prefix` leaves
  /// out the metrics whose names start otherwise, which saves time on a large page.
  explicit Scrape(const std::string& text, std::string_view prefix = {});

  /// In the page's order.
  const std::vector<Sample>& samples() const { return samples_; }
  /// Those of this name that have at least these labels.
  std::vector<Sample> select(std::string_view name, const Labels& labels = {}) const;
  /// The sum of select(), or nothing if it is empty.
  std::optional<double> sum(std::string_view name, const Labels& labels = {}) const;

 private:
  std::vector<Sample> samples_;
};

}  // namespace poolwatch::test
