#include "agent/policy/watched_file.h"

#include <sys/stat.h>

#include "agent/log.h"
#include "agent/state/state_directory.h"

namespace poolwatch::agent {

void WatchedFile::look() {
  const Result<std::string> content = read_file(path_, limit_);
  Sight sight{static_cast<bool>(content), content ? *content : content.error().message};
  writing_ = writer_.look(path_);
  struct stat status{};
  const auto before = std::exchange(identity_, std::nullopt);
  if (::stat(path_.c_str(), &status) == 0) identity_.emplace(status.st_dev, status.st_ino);
  if (sight == seen_) return;
  seen_ = std::move(sight);
  const bool replaced = before && identity_ && before != identity_;
  at_rest_from_ = clock_.now() + (replaced ? kPollInterval / 2 : kRestInPlace);
}

Result<std::string> WatchedFile::hand_over() {
  handed_over_ = seen_;
  logged_wait_ = false;
  if (!seen_.readable) return unavailable(seen_.content);
  return seen_.content;
}

std::optional<Result<std::string>> WatchedFile::poll() {
  look();
  if (seen_ == handed_over_ || clock_.now() < at_rest_from_) return std::nullopt;
  if (writing_ == WriterWatch::Writing::none) return hand_over();
  if (writing_ == WriterWatch::Writing::under_way && !std::exchange(logged_wait_, true)) {
    log_warning(path_ + " is still open for writing; it is taken once closed, or on SIGHUP");
  }
  return std::nullopt;
}

Result<std::string> WatchedFile::read_now() {
  look();
  return hand_over();
}

}  // namespace poolwatch::agent
