// The two formats of a scrape, and the choice between them.
#include <fmt/core.h>
#include <prometheus/text_serializer.h>

#include <cmath>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "agent/http/client.h"
#include "agent/http/negotiation.h"
#include "agent/http/server.h"
#include "agent/metrics/families.h"
#include "tests/agent/core_rig.h"
#include "tests/agent/socket_client.h"
#include "tests/support/prometheus.h"

namespace poolwatch::agent {
namespace {

const std::string kProtobuf =
    "application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=delimited";

TEST(Negotiation, ProtobufGoesOnlyToAScraperThatPrefersIt) {
  const auto gets_protobuf = [](const std::string& accept) {
    return prefers_protobuf({"GET", "/metrics", "", {{"accept", accept}}, ""});
  };
  const std::string open_metrics = "application/openmetrics-text;version=1.0.0";
  const std::vector<std::string> preferring = {
      // Prometheus 2 and 3 with native histograms.
      kProtobuf + "," + open_metrics + ";q=0.8,text/plain;version=0.0.4;q=0.5,*/*;q=0.1",
      kProtobuf + ";q=0.6," + open_metrics +
          ";escaping=allow-utf-8;q=0.5,text/plain;version=1.0.0;escaping=allow-utf-8;q=0.3,"
          "text/plain;version=0.0.4;q=0.2,*/*;q=0.1",
      open_metrics + ";q=0.9," + kProtobuf + ";q=0.5,text/plain;q=0.4,*/*",
      std::string("Application/Vnd.Google.Protobuf; encoding=delimited; "
                  "proto=\"io.prometheus.client.MetricFamily\""),
  };
  for (const std::string& accept : preferring) {
    EXPECT_TRUE(gets_protobuf(accept)) << accept;
  }
  for (const std::string& accept : std::vector<std::string>{
           open_metrics + ",text/plain;version=0.0.4;q=0.5,*/*;q=0.1", "", "*/*", "application/*",
           kProtobuf + ";q=0", kProtobuf + ";q=0.3,text/plain;q=0.4", kProtobuf + ";q=0.3,text/*",
           kProtobuf + ";q=0.3,*/*", "application/vnd.google.protobuf",
           "application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=text",
           ";,;q=,q=x"}) {
    EXPECT_FALSE(gets_protobuf(accept)) << accept;
  }
}

TEST(TextExposition, EqualsThatOfPrometheusCpp) {
  prometheus::MetricFamily family{"odd", "Values and labels.", prometheus::MetricType::Gauge, {}};
  for (const double value :
       {0.0, -7.0, 0.1, 1e-9, 0x1p53 - 1, 1e300, HUGE_VAL, -HUGE_VAL, std::nan("")}) {
    add_series(family, {{"a", "\"\\\n{,}"}, {"b", ""}}, value);
    add_series(family, {}, value);
  }
  std::string text;
  Page page([&text](std::string_view piece) { text += piece; }, /*gzip=*/false);
  text_format(page)->write(family);
  page.finish();
  std::string theirs = prometheus::TextSerializer().Serialize({family});
  for (std::size_t at = 0; (at = theirs.find("Nan")) != std::string::npos;) theirs[at + 2] = 'N';
  EXPECT_EQ(text, theirs);
}

using Durations = std::vector<std::pair<double, std::uint64_t>>;

/// So many tasks of each of these seconds, as a client reports them.
wire::Histogram histogram_of(const Durations& ascending) {
  wire::Histogram histogram;
  histogram.set_first_bucket(
      static_cast<std::uint32_t>(contract::buckets::index_of(ascending.front().first)));
  for (const auto& [seconds, count] : ascending) {
    const auto at =
        static_cast<int>(contract::buckets::index_of(seconds) - histogram.first_bucket());
    histogram.mutable_counts()->Resize(at, 0);
    histogram.add_counts(count);
    histogram.set_sum_seconds(histogram.sum_seconds() + seconds * static_cast<double>(count));
  }
  return histogram;
}

/// One agent, and a Prometheus with native histograms beside one without.
class BothFormats : public AgentRig {
 protected:
  static constexpr int kTags = 150;
  static constexpr int kTaggedPools = 12;

  /// With families too large for the protobuf format to hold whole.
  static FakeProcess shop() {
    FakeProcess shop("sh\"op\\", "id", {"idle", "mixed", "ends"});
    *shop.pools["mixed"].mutable_counters()->mutable_run() = mixed;
    *shop.pools["ends"].mutable_counters()->mutable_run() = ends;
    for (int pool = 0; pool < kTaggedPools; ++pool) {
      wire::Counters& counters = *shop.add_pool(fmt::format("结算 {}", pool)).mutable_counters();
      for (int tag = 0; tag < kTags; ++tag) {
        counters.add_tags()->set_tag(fmt::format("merchant-{}", tag));
        counters.mutable_tags(tag)->set_ok(tag + pool);
        counters.mutable_tags(tag)->set_busy_seconds(tag / 7.0);
      }
    }
    return shop;
  }

  static inline const wire::Histogram mixed =
      histogram_of({{0.003, 600}, {0.1, 350}, {1, 30}, {7, 20}});
  static inline const wire::Histogram ends = histogram_of({{1e-7, 40}, {1e-6, 10}, {5000, 50}});
};

/// A MetricFamily, a Metric or a Histogram, at depths 0 to 2, without the fields of native
/// histograms.
std::string without_native_fields(protozero::pbf_reader message, std::size_t depth) {
  constexpr std::array<protozero::pbf_tag_type, 2> kWayToHistogram = {4, 7};
  constexpr protozero::pbf_tag_type kLastClassicField = 3;
  std::string kept;
  for (const char* field = message.data().data(); message.next(); field = message.data().data()) {
    const protozero::pbf_tag_type tag = message.tag();
    if (depth < kWayToHistogram.size() && tag == kWayToHistogram[depth]) {
      protozero::pbf_writer(kept).add_message(
          tag, without_native_fields(message.get_message(), depth + 1));
      continue;
    }
    message.skip();
    if (depth < kWayToHistogram.size() || tag <= kLastClassicField) {
      kept.append(field, message.data().data());
    }
  }
  return kept;
}

/// The agent's protobuf as it looks to a scraper that ignores native histograms.
Response classic_part_of_protobuf(const Address& agent) {
  const auto answer = send_request(agent, {"GET", "/metrics", "", {{"accept", kProtobuf}}, ""});
  if (!answer) return {502, "text/plain", answer.error().message, {}};
  Response response = *answer;
  if (response.status != 200) return {response.status, "text/plain", response.body, {}};
  const char* next = response.body.data();
  const char* const end = next + response.body.size();
  std::string body;
  while (next != end) {
    const std::size_t size = protozero::decode_varint(&next, end);
    const std::string family = without_native_fields({next, size}, 0);
    protozero::add_varint_to_buffer(&body, family.size());
    body += family;
    next += size;
  }
  return {200, response.headers["content-type"], body, {}};
}

/// By their labels, with each bound as a number: the formats spell it differently.
std::map<test::Labels, double> classic_histograms(const test::Prometheus& prometheus) {
  std::map<test::Labels, double> series;
  for (test::Sample& sample : prometheus.query("{__name__=~'.*_seconds_(bucket|sum|count)'}")) {
    sample.labels["__name__"] = sample.name;
    sample.labels.erase("instance");
    if (sample.labels.contains("le")) {
      sample.labels["le"] = fmt::format("{}", std::stod(sample.labels["le"]));
    }
    series[sample.labels] = sample.value;
  }
  return series;
}

std::map<test::Labels, double> counters_and_gauges(const test::Prometheus& prometheus) {
  std::map<test::Labels, double> series;
  for (
      test::Sample& sample : prometheus.query(
          R"({__name__=~"threadpool_.*", __name__!~".*_(task_wait|task_duration|age)_seconds.*"})")) {
    sample.labels["__name__"] = sample.name;
    series[sample.labels] = sample.value;
  }
  return series;
}

TEST_F(BothFormats, RealPrometheusReadsTheSameFromEither) {
  POOLWATCH_NEEDS_PROGRAM("prometheus");
  SocketClient client(options.socket, shop());
  ASSERT_TRUE(await_metric("poolwatch_agent_pools", 3 + kTaggedPools));
  const std::vector<std::string> target = {endpoint("metrics").text()};
  // Under TSan, this page takes most of a second.
  const std::string interval = "3s";
  const test::Prometheus native(target, "", {test::kNativeHistograms}, interval);
  const test::Prometheus classic(target, "", {}, interval);
  const HttpServer stripper({"127.0.0.1", 0},
                            [agent_address = endpoint("metrics")](const Request&) {
                              return classic_part_of_protobuf(agent_address);
                            });
  const test::Prometheus stripped({stripper.address().text()}, "", {test::kNativeHistograms},
                                  interval);
  ASSERT_EQ(native.await("up", 1), 1);
  ASSERT_EQ(stripped.await("up", 1), 1);
  ASSERT_EQ(classic.await("up", 1), 1);

  const auto series = counters_and_gauges(native);
  EXPECT_GT(series.size(), 5U * kTags * kTaggedPools);
  EXPECT_TRUE(series == counters_and_gauges(classic));
  const auto buckets_in_protobuf = classic_histograms(stripped);
  EXPECT_EQ(buckets_in_protobuf.size(), 2U * 34 * (3 + kTaggedPools));
  EXPECT_TRUE(buckets_in_protobuf == classic_histograms(classic));

  const auto run = [](const char* pool, const char* suffix = "") {
    return fmt::format("threadpool_task_duration_seconds{}{{pool='{}'}}", suffix, pool);
  };
  for (const auto& [pool, count, sum] : {std::tuple{"idle", 0, 0.0},
                                         {"mixed", 1000, mixed.sum_seconds()},
                                         {"ends", 100, ends.sum_seconds()}}) {
    EXPECT_EQ(native.value("histogram_count(" + run(pool) + ")"), count) << pool;
    EXPECT_EQ(native.value("histogram_sum(" + run(pool) + ")"), sum) << pool;
    EXPECT_EQ(classic.value(run(pool, "_count")), count) << pool;
    EXPECT_EQ(classic.value(run(pool, "_sum")), sum) << pool;
  }

  // A quantile is within a bucket of the truth: 9% if native, and a factor of two if classic.
  for (const auto& [pool, quantile, seconds] : {std::tuple{"mixed", 0.5, 0.003},
                                                {"mixed", 0.9, 0.1},
                                                {"mixed", 0.97, 1},
                                                {"mixed", 0.99, 7},
                                                {"ends", 0.45, 1e-6},
                                                {"ends", 0.99, contract::buckets::kHighestBound}}) {
    const auto octaves_off = [q = quantile, truth = seconds](const test::Prometheus& prometheus,
                                                             const std::string& buckets) {
      const auto value = prometheus.value(fmt::format("histogram_quantile({}, {})", q, buckets));
      return std::abs(std::log2(value.value_or(0) / truth));
    };
    EXPECT_LE(octaves_off(native, run(pool)), 1.0 / 8) << pool << " " << quantile;
    EXPECT_LE(octaves_off(classic, run(pool, "_bucket")), 1) << pool << " " << quantile;
  }
  // Bounds belong to the bucket below them, at both ends too.
  for (const auto& [pool, bound, share] : {std::tuple{"mixed", 1.0, 0.98},
                                           {"mixed", 0.5, 0.95},
                                           {"ends", contract::buckets::kLowestBound, 0.4},
                                           {"ends", contract::buckets::kHighestBound, 0.5}}) {
    EXPECT_EQ(native.value(fmt::format("histogram_fraction(0, {}, {})", bound, run(pool))), share);
  }

  // The empty histogram was there at 0, so its first tasks are an increase and no reset.
  client.report("idle", [](auto& pool) { *pool.mutable_counters()->mutable_run() = mixed; });
  ASSERT_EQ(native.await("histogram_count(" + run("idle") + ")", 1000), 1000);
  EXPECT_GE(native.value("histogram_count(increase(" + run("idle") + "[1h]))"), 1000);
  EXPECT_EQ(native.value("min_over_time(up[1h])"), 1);
}

}  // namespace
}  // namespace poolwatch::agent
