#include "tests/fuzz/answers.h"

#include <expat.h>
#include <google/protobuf/stubs/common.h>

#include <charconv>
#include <cmath>
#include <protozero/pbf_reader.hpp>
#include <unordered_map>

#include "agent/json.h"
#include "tests/fuzz/fuzz.h"

namespace poolwatch::fuzz {
namespace {

/// By `name{labels}`, as the text format writes it.
using Samples = std::unordered_map<std::string_view, double>;

std::string scrape_of(agent::Core& core, const char* accept) {
  std::string page;
  core.handle_metrics({"GET", "/metrics", "", {{"accept", accept}}, ""})
      .stream([&page](std::string_view piece) { page += piece; });
  return page;
}

Samples samples_in(std::string_view text) {
  Samples samples;
  while (!text.empty()) {
    const std::string_view line = take_until(text, "\n");
    if (line.starts_with('#')) continue;
    const std::size_t space = line.rfind(' ');
    const std::string_view number = line.substr(space + (line.ends_with("+Inf") ? 2 : 1));
    double value = 0;
    require(std::from_chars(number.begin(), number.end(), value).ptr == number.end() &&
                !std::isnan(value),
            "a sample is a number", line);
    require(samples.emplace(line.substr(0, space), value).second, "no series repeats", line);
  }
  return samples;
}

/// Takes each series of the protobuf format out of those of the text.
class ScrapeComparison {
 public:
  explicit ScrapeComparison(Samples samples) : samples_(std::move(samples)) {}

  void family(protozero::pbf_reader family) {
    while (family.next()) {
      if (family.tag() == 1) {
        name_ = family.get_string();
      } else if (family.tag() == 4) {
        metric(family.get_message());
      } else {
        family.skip();
      }
    }
  }

  void finish() const {
    if (!samples_.empty()) fail("a series of the text is in protobuf too", samples_.begin()->first);
  }

 private:
  void metric(protozero::pbf_reader metric) {
    labels_.clear();
    while (metric.next()) {
      const protozero::pbf_tag_type field = metric.tag();
      protozero::pbf_reader content = metric.get_message();
      if (field == 1) {
        label(content);
      } else if (field == 7) {
        histogram(content);
      } else {
        const double value = content.next(1) ? content.get_double() : 0;
        require(field != 3 || (value >= 0 && std::isfinite(value)), "a counter counts", name_);
        take("", "", value);
      }
    }
  }

  void label(protozero::pbf_reader pair) {
    require(pair.next(1), "a label has a name");
    labels_.append(labels_.empty() ? "" : ",").append(pair.get_string()).append("=\"");
    require(pair.next(2), "a label has a value");
    for (const char letter : pair.get_string()) {
      if (letter == '\\' || letter == '"') labels_ += '\\';
      labels_ += letter;
    }
    labels_ += '"';
  }

  void histogram(protozero::pbf_reader histogram) {
    std::uint64_t count = 0;
    std::uint64_t classic = 0;
    std::uint64_t native = 0;
    while (histogram.next()) {
      if (histogram.tag() == 1) {
        count = histogram.get_uint64();
      } else if (histogram.tag() == 2) {
        take("_sum", "", histogram.get_double());
      } else if (histogram.tag() == 3) {
        classic = bucket(histogram.get_message(), classic);
      } else if (histogram.tag() == 7) {
        native += histogram.get_uint64();
      } else if (histogram.tag() == 13) {
        std::int64_t population = 0;
        for (const std::int64_t delta : histogram.get_packed_sint64()) {
          require(!__builtin_add_overflow(population, delta, &population) && population >= 0 &&
                      !__builtin_add_overflow(native, population, &native),
                  "a native bucket is not negative", name_);
        }
      } else {
        histogram.skip();
      }
    }
    require(classic <= count && native == count, "buckets add up to the count", name_);
    take("_count", "", static_cast<double>(count));
    take("_bucket", ",le=\"+Inf\"", static_cast<double>(count));
  }

  std::uint64_t bucket(protozero::pbf_reader bucket, std::uint64_t below) {
    const std::uint64_t count = bucket.next(1) ? bucket.get_uint64() : 0;
    require(count >= below && bucket.next(2), "buckets are cumulative", name_);
    std::array<char, 32> digits{};
    const std::string bound(digits.data(),
                            std::to_chars(digits.begin(), digits.end(), bucket.get_double()).ptr);
    take("_bucket", ",le=\"" + bound + "\"", static_cast<double>(count));
    return count;
  }

  void take(const char* suffix, const std::string& more_labels, double value) {
    series_.assign(name_).append(suffix);
    if (!labels_.empty()) series_.append("{").append(labels_).append(more_labels).append("}");
    const auto sample = samples_.find(series_);
    require(sample != samples_.end(), "a series in protobuf is in the text too", series_);
    // Those of the agent's own process move between two scrapes.
    require(sample->second == value || name_ == "poolwatch_agent_resident_memory_bytes" ||
                name_ == "poolwatch_agent_cpu_seconds_total",
            "both formats have the same value", series_);
    samples_.erase(sample);
  }

  Samples samples_;
  std::string name_;
  std::string labels_;
  std::string series_;
};

bool is_xml(std::string_view text) {
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(
      XML_ParserCreate(nullptr), XML_ParserFree);
  return XML_Parse(parser.get(), text.data(), static_cast<int>(text.size()), 1) == XML_STATUS_OK;
}

void check_plain(std::string_view text) {
  require(is_utf8(text), "an answer is UTF-8", text);
  require(!text.contains('\x1b'), "an answer has no escape", text);
}

}  // namespace

bool is_utf8(std::string_view text) {
  // Not the library that the agent relies on.
  return google::protobuf::internal::IsStructurallyValidUTF8(text.data(),
                                                             static_cast<int>(text.size()));
}

void check_body(const agent::Response& response) {
  check_plain(response.body);
  if (response.content_type == "image/svg+xml") {
    require(is_xml(response.body), "an image is XML", response.body);
  } else if (response.content_type == "application/json") {
    const auto parsed = agent::parse_json_object(response.body);
    if (!parsed) fail("an answer is JSON", parsed.error().message + "\n" + response.body);
    require((response.status >= 400) == parsed->isMember("error"), "a refusal says why",
            response.body);
  }
}

void check_scrapes(agent::Core& core) {
  const std::string text = scrape_of(core, "text/plain");
  check_plain(text);
  ScrapeComparison comparison(samples_in(text));
  const std::string families = scrape_of(
      core,
      "application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=delimited");
  const char* const end = families.data() + families.size();
  for (const char* at = families.data(); at != end;) {
    const std::uint64_t size = protozero::decode_varint(&at, end);
    require(std::cmp_less_equal(size, end - at), "a family is whole");
    comparison.family({at, size});
    at += size;
  }
  comparison.finish();
}

}  // namespace poolwatch::fuzz
