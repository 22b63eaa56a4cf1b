#include "agent/state/state_directory.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <stdexcept>

#include "agent/log.h"

namespace poolwatch::agent {
namespace {

constexpr std::size_t kMaxStateFileBytes = std::size_t{16} << 20;
// O_NONBLOCK, because opening a FIFO would wait for a writer.
constexpr int kReadFlags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;

bool is_trusted(const struct stat& status) {
  return status.st_uid == ::geteuid() || status.st_uid == 0;
}

Result<std::string> read_opened(const contract::UniqueFd& file, std::size_t limit) {
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) {
    return errno == ENOENT ? not_found(error_text()) : unavailable(error_text());
  }
  if (!S_ISREG(status.st_mode)) return unavailable("it is not a regular file");
  if (static_cast<std::size_t>(status.st_size) > limit) {
    return unavailable(fmt::format("it is larger than {} bytes", limit));
  }
  std::string content(status.st_size, '\0');
  const ssize_t count = ::read(file.get(), content.data(), content.size());
  if (count < 0) return unavailable(error_text());
  content.resize(count);
  return content;
}

bool write_whole(int file, std::string_view content) {
  while (!content.empty()) {
    const ssize_t count = ::write(file, content.data(), content.size());
    if (count < 0) return false;
    content.remove_prefix(count);
  }
  return true;
}

}  // namespace

Result<std::string> read_file(const std::string& path, std::size_t limit) {
  return read_opened(contract::UniqueFd(::open(path.c_str(), kReadFlags)), limit);
}

void make_directory(const std::string& path, mode_t mode) {
  std::filesystem::path directory = std::filesystem::path(path).lexically_normal();
  if (!directory.has_filename()) directory = directory.parent_path();
  std::error_code ignored;
  std::filesystem::create_directories(directory.parent_path(), ignored);
  ::mkdir(directory.c_str(), mode);
}

StateDirectory::StateDirectory(std::string path, bool group_access, Health& health)
    : path_(std::move(path)), file_mode_(group_access ? 0640 : 0600), health_(health) {
  directory_fault_ = open_directory();
  if (directory_fault_ && directory_) throw std::runtime_error(*directory_fault_);
  if (directory_fault_) log_warning(*directory_fault_ + "; nothing will outlast this agent");
  publish_health();
}

std::optional<std::string> StateDirectory::open_directory() {
  const bool group_access = (file_mode_ & S_IRGRP) != 0;
  make_directory(path_, 0700);
  contract::UniqueFd opened(::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct stat link{};
  struct stat target{};
  if (!opened || ::lstat(path_.c_str(), &link) != 0 || ::fstat(opened.get(), &target) != 0) {
    return fmt::format("cannot open or make the state directory {}: {}", path_, error_text());
  }
  if (!is_trusted(link) || !is_trusted(target)) {
    return fmt::format("the state directory {} belongs to user {}; remove it, or set --state-dir",
                       path_, is_trusted(link) ? target.st_uid : link.st_uid);
  }
  directory_ = std::move(opened);
  if (::flock(directory_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return fmt::format("another agent is using {}; give this one its own --state-dir", path_);
  }
  if (group_access) ::fchmod(directory_.get(), (target.st_mode & ALLPERMS) | S_IRGRP | S_IXGRP);
  return std::nullopt;
}

std::optional<std::string> StateDirectory::read(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  if (directory_fault_) return std::nullopt;
  const contract::UniqueFd file(::openat(directory_.get(), name.c_str(), kReadFlags | O_NOFOLLOW));
  struct stat status{};
  if (file && ::fstat(file.get(), &status) == 0 && !is_trusted(status)) {
    move_aside(name, fmt::format("it belongs to user {}", status.st_uid));
    return std::nullopt;
  }
  Result<std::string> content = read_opened(file, kMaxStateFileBytes);
  if (content) return files_[name].content = std::move(*content);
  if (content.error().kind != Failure::Kind::not_found) {
    move_aside(name, content.error().message);
  }
  return std::nullopt;
}

bool StateDirectory::is_private(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  struct stat status{};
  return ::fstatat(directory_.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
         (status.st_mode & ACCESSPERMS & ~file_mode_) == 0;
}

void StateDirectory::set_aside(const std::string& name, const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  move_aside(name, cause);
}

void StateDirectory::move_aside(const std::string& name, const std::string& cause) {
  std::string aside;
  struct stat status{};
  int number = 0;
  do {
    aside = fmt::format("{}.damaged-{}", name, ++number);
  } while (::fstatat(directory_.get(), aside.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0);
  std::string outcome = "it is kept as " + aside;
  if (::renameat(directory_.get(), name.c_str(), directory_.get(), aside.c_str()) != 0) {
    outcome = "it cannot be set aside: " + error_text();
    untouchable_.insert(name);
  }
  files_.erase(name);
  log_warning(fmt::format("cannot use {}/{}: {}; {}", path_, name, cause, outcome));
  found_damage_ = true;
  publish_health();
}

std::optional<std::string> StateDirectory::write(const std::string& name, std::string content) {
  const std::scoped_lock lock(mutex_);
  File& file = files_[name];
  file.content = std::move(content);
  store(name, file);
  return file.fault;
}

void StateDirectory::remove(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  files_.erase(name);
  if (!directory_fault_) ::unlinkat(directory_.get(), name.c_str(), 0);
}

bool StateDirectory::holds(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  const auto file = files_.find(name);
  return file != files_.end() && !file->second.fault;
}

void StateDirectory::repair() {
  const std::scoped_lock lock(mutex_);
  // A directory that failed at the start stays shut: it may hold state that was never read.
  if (!directory_) return;
  struct stat status{};
  if (::fstat(directory_.get(), &status) == 0 && status.st_nlink == 0) {
    directory_fault_ = open_directory();
  }
  for (auto& [name, file] : files_) {
    if (file.fault || ::fstatat(directory_.get(), name.c_str(), &status, 0) != 0) store(name, file);
  }
}

void StateDirectory::store(const std::string& name, File& file) {
  const bool failed_before = file.fault.has_value();
  file.fault = directory_fault_ ? directory_fault_ : replace_file(name, file.content);
  if (file.fault && !failed_before && !directory_fault_) log_warning(*file.fault);
  publish_health();
}

std::optional<std::string> StateDirectory::replace_file(const std::string& name,
                                                        const std::string& content) {
  const std::string subject = fmt::format("cannot write {}/{}: ", path_, name);
  if (untouchable_.contains(name)) return subject + "a damaged file is in the way";
  const int directory = directory_.get();
  const std::string draft = name + ".new";
  ::unlinkat(directory, draft.c_str(), 0);
  const contract::UniqueFd file(
      ::openat(directory, draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (file && ::fchmod(file.get(), file_mode_) == 0 && write_whole(file.get(), content) &&
      ::fsync(file.get()) == 0 &&
      ::renameat(directory, draft.c_str(), directory, name.c_str()) == 0) {
    ::fsync(directory);
    return std::nullopt;
  }
  std::string fault = subject + error_text();
  ::unlinkat(directory, draft.c_str(), 0);
  return fault;
}

void StateDirectory::publish_health() {
  health_.state_healthy =
      !directory_fault_ && !found_damage_ &&
      std::ranges::none_of(files_, [](const auto& file) { return file.second.fault.has_value(); });
}

}  // namespace poolwatch::agent
