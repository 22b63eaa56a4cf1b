#include "agent/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <chrono>
#include <mutex>
#include <system_error>

#include "agent/safe_text.h"

namespace poolwatch::agent {
namespace {

class LimitedLog {
 public:
  LimitedLog() {
    logger_.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
  }

  void write(spdlog::level::level_enum level, std::string_view message) {
    const std::scoped_lock lock(mutex_);
    const auto now = std::chrono::steady_clock::now();
    if (now >= second_ends_) {
      if (lines_ > kLinesPerSecond) {
        write_line(spdlog::level::warn,
                   std::to_string(lines_ - kLinesPerSecond) + " log lines were left out");
      }
      second_ends_ = now + std::chrono::seconds(1);
      lines_ = 0;
    }
    if (++lines_ <= kLinesPerSecond) write_line(level, printable(message));
  }

 private:
  static constexpr std::size_t kLinesPerSecond = 50;

  void write_line(spdlog::level::level_enum level, const std::string& line) {
    logger_.log(spdlog::source_loc{}, level, spdlog::string_view_t(line));
  }

  std::mutex mutex_;
  spdlog::logger logger_{"poolwatch", std::make_shared<spdlog::sinks::stderr_sink_st>()};
  std::chrono::steady_clock::time_point second_ends_;
  std::size_t lines_ = 0;
};

LimitedLog& the_log() {
  static LimitedLog log;
  return log;
}

}  // namespace

void log_info(std::string_view message) { the_log().write(spdlog::level::info, message); }
void log_warning(std::string_view message) { the_log().write(spdlog::level::warn, message); }

std::string error_text(int error) { return std::generic_category().message(error); }

}  // namespace poolwatch::agent
