#include "tests/support/scrape.h"

#include <algorithm>
#include <sstream>
#include <stdexcept>
#include <unordered_set>

namespace poolwatch::test {
namespace {

Sample parse_sample(const std::string& line) {
  std::size_t at = line.find_first_of("{ ");
  Sample sample{line.substr(0, at), {}, 0};
  if (line.at(at) == '{') {
    for (++at; line.at(at) != '}'; at += line.at(at + 1) == ',' ? 2 : 1) {
      const std::size_t equals = line.find("=\"", at);
      if (equals == std::string::npos) throw std::invalid_argument("a label has no value");
      std::string& value = sample.labels[line.substr(at, equals - at)];
      for (at = equals + 2; line.at(at) != '"'; ++at) {
        const bool escaped = line[at] == '\\';
        if (escaped) ++at;
        value += escaped && line.at(at) == 'n' ? '\n' : line[at];
      }
    }
    ++at;
  }
  sample.value = std::stod(line.substr(at));
  return sample;
}

}  // namespace

Scrape::Scrape(const std::string& text, std::string_view prefix) {
  std::istringstream lines(text);
  std::unordered_set<std::string> series;
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line.starts_with('#') || !line.starts_with(prefix)) continue;
    try {
      samples_.push_back(parse_sample(line));
    } catch (const std::logic_error&) {
      throw std::runtime_error("not a sample: " + line);
    }
    if (!series.insert(line.substr(0, line.rfind(' '))).second) {
      throw std::runtime_error("a series occurs twice: " + line);
    }
  }
}

std::vector<Sample> Scrape::select(std::string_view name, const Labels& labels) const {
  std::vector<Sample> selected;
  for (const Sample& sample : samples_) {
    if (sample.name == name &&
        std::includes(sample.labels.begin(), sample.labels.end(), labels.begin(), labels.end())) {
      selected.push_back(sample);
    }
  }
  return selected;
}

std::optional<double> Scrape::sum(std::string_view name, const Labels& labels) const {
  std::optional<double> total;
  for (const Sample& sample : select(name, labels)) total = total.value_or(0) + sample.value;
  return total;
}

}  // namespace poolwatch::test
