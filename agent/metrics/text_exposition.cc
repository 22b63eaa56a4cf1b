#include "agent/metrics/text_exposition.h"

#define ZLIB_CONST
#include <prometheus/text_serializer.h>
#include <zlib.h>

#include <new>

namespace poolwatch::agent {
namespace {

class GzipStream {
 public:
  GzipStream() {
    constexpr int kGzipWrapper = 16;
    constexpr int kDefaultMemoryLevel = 8;
    if (deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + kGzipWrapper,
                     kDefaultMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  GzipStream(const GzipStream&) = delete;
  GzipStream& operator=(const GzipStream&) = delete;
  ~GzipStream() { deflateEnd(&stream_); }

  void compress(std::string_view text, int flush, std::string& out) {
    constexpr uInt kStep = 16 * 1024;
    stream_.next_in = reinterpret_cast<const Bytef*>(text.data());
    stream_.avail_in = static_cast<uInt>(text.size());
    do {
      out.resize(out.size() + kStep);
      stream_.next_out = reinterpret_cast<Bytef*>(out.data() + out.size() - kStep);
      stream_.avail_out = kStep;
      deflate(&stream_, flush);
      out.resize(out.size() - stream_.avail_out);
    } while (stream_.avail_out == 0);
  }

 private:
  z_stream stream_{};
};

}  // namespace

std::string render_text(const std::function<void(const FamilySink&)>& collect, bool gzip) {
  std::string body;
  std::optional<GzipStream> compressor;
  if (gzip) compressor.emplace();
  collect([&](prometheus::MetricFamily family) {
    if (family.metric.empty()) return;
    std::vector<prometheus::MetricFamily> one;
    one.push_back(std::move(family));
    const std::string text = prometheus::TextSerializer().Serialize(one);
    if (compressor) {
      compressor->compress(text, Z_NO_FLUSH, body);
    } else {
      body += text;
    }
  });
  if (compressor) compressor->compress({}, Z_FINISH, body);
  return body;
}

}  // namespace poolwatch::agent
