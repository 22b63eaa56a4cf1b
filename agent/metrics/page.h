#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

struct z_stream_s;  // NOLINT(readability-identifier-naming): zlib's.

namespace poolwatch::agent {

/// The bytes of one scrape, passed on in pieces as they are made, so that no scrape is ever whole
/// in memory.
class Page {
 public:
  using Write = std::function<void(std::string_view)>;

  Page(Write write, bool gzip);
  Page(const Page&) = delete;
  Page& operator=(const Page&) = delete;
  ~Page();

  /// Where to append. Call appended() every few kilobytes at least.
  std::string& bytes() { return bytes_; }
  void appended() {
    if (bytes_.size() >= kPieceBytes) pass_on(/*last=*/false);
  }
  void finish() { pass_on(/*last=*/true); }

 private:
  static constexpr std::size_t kPieceBytes = std::size_t{64} * 1024;

  void pass_on(bool last);

  const Write write_;
  std::string bytes_;
  /// Null without gzip.
  std::unique_ptr<z_stream_s> deflater_;
  std::string deflated_;
};

}  // namespace poolwatch::agent
