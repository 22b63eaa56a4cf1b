#include "agent/http/negotiation.h"

#include <algorithm>
#include <charconv>

#include "agent/http/url.h"

namespace poolwatch::agent {
namespace {

/// The weight of the header's entries that have this name and these parameters; the highest, if
/// there are several.
std::optional<double> weight_in(const std::string& header, std::string_view name,
                                std::initializer_list<std::string_view> parameters = {}) {
  std::string bare = lower_case(header);
  std::erase_if(bare, [](char letter) { return letter == ' ' || letter == '\t' || letter == '"'; });
  std::optional<double> highest;
  for (const std::string_view entry : split(bare, ',')) {
    const std::vector<std::string_view> parts = split(entry, ';');
    const auto given = [&parts](std::string_view one) { return std::ranges::contains(parts, one); };
    if (parts[0] != name || !std::ranges::all_of(parameters, given)) continue;
    double weight = 1;
    for (const std::string_view part : parts) {
      if (part.starts_with("q=")) std::from_chars(part.begin() + 2, part.end(), weight);
    }
    highest = std::max(highest.value_or(0), weight);
  }
  return highest;
}

}  // namespace

bool prefers_protobuf(const Request& request) {
  const std::string accept = request.header("accept");
  const double protobuf =
      weight_in(accept, "application/vnd.google.protobuf",
                {"proto=io.prometheus.client.metricfamily", "encoding=delimited"})
          .value_or(0);
  // The most specific entry counts.
  std::optional<double> text = weight_in(accept, "text/plain");
  if (!text) text = weight_in(accept, "text/*");
  if (!text) text = weight_in(accept, "*/*");
  return protobuf > 0 && protobuf >= text.value_or(0);
}

bool accepts_gzip(const Request& request) {
  return weight_in(request.header("accept-encoding"), "gzip").value_or(0) > 0;
}

}  // namespace poolwatch::agent
