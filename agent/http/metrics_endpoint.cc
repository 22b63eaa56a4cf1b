#include "agent/http/metrics_endpoint.h"

#include "agent/http/url.h"
#include "agent/metrics/text_exposition.h"

namespace poolwatch::agent {
namespace {

/// Each slow reader holds a whole page in memory. A compressed one is a fraction of the size.
constexpr std::size_t kMostUnsentScrapeBytes = std::size_t{16} << 20;

bool accepts_gzip(const Request& request) {
  std::string accepted = lower_case(request.header("accept-encoding"));
  std::erase(accepted, ' ');
  for (const std::string_view coding : split(accepted, ',')) {
    constexpr std::string_view kWeighted = "gzip;q=";
    if (coding == "gzip") return true;
    if (coding.starts_with(kWeighted)) {
      return coding.find_first_not_of("0.", kWeighted.size()) != std::string_view::npos;
    }
  }
  return false;
}

Response plain_response(int status, std::string text) {
  return {status, "text/plain; charset=utf-8", std::move(text), {}};
}

}  // namespace

Response MetricsEndpoint::handle(const Request& request) {
  if (request.path != "/metrics" && request.path != "/healthz") {
    return plain_response(404, "This listener serves only /metrics and /healthz.\n");
  }
  if (request.method != "GET" && request.method != "HEAD") {
    Response response = plain_response(405, "Use GET.\n");
    response.headers["Allow"] = "GET, HEAD";
    return response;
  }
  return request.path == "/metrics" ? scrape(accepts_gzip(request)) : plain_response(200, "ok\n");
}

Response MetricsEndpoint::scrape(bool gzip) {
  Response response{200, "text/plain; version=0.0.4; charset=utf-8", {}, {}};
  if (gzip) response.headers["Content-Encoding"] = "gzip";
  const std::scoped_lock lock(render_mutex_);
  if (!gzip && unsent_bytes_ > kMostUnsentScrapeBytes) {
    return plain_response(503, "Other scrapes are still being sent. Try again, or accept gzip.\n");
  }
  const Snapshot snapshot = table_.snapshot();
  response.body = render_text(
      [&](const FamilySink& sink) {
        collect_pool_families(snapshot, prefix_, sink);
        collect_process_families(snapshot, prefix_, sink);
        collect_agent_families(snapshot, health_, started_at_, sink);
      },
      gzip);
  if (!gzip) {
    const std::size_t size = response.body.size();
    unsent_bytes_ += size;
    response.held_until_sent = {nullptr, [this, size](void*) { unsent_bytes_ -= size; }};
  }
  health_.scrape_seconds = to_seconds(clock_.now() - snapshot.taken_at);
  return response;
}

}  // namespace poolwatch::agent
