#pragma once

#include <sys/types.h>

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "agent/health.h"
#include "agent/result.h"
#include "proto/unique_fd.h"

namespace poolwatch::agent {

inline constexpr const char* kEndpointsFile = "endpoints.json";
inline constexpr const char* kTokenFile = "token";

/// The whole of a regular file of at most `limit` bytes.
Result<std::string> read_file(const std::string& path, std::size_t limit);

/// Makes `path`, if it is missing, with `mode`; and its parents as usual. Errors show on first use.
void make_directory(const std::string& path, mode_t mode);

/// The agent's files.
///
/// 1. Only a directory and files that belong to this user or to root are believed.
/// 2. A file is replaced in one step, so a crash leaves the old content or the new.
/// 3. A file that could not be read is never overwritten.
/// 4. No fault here stops the agent: it is logged, and shows in Health::state_healthy.
class StateDirectory {
 public:
  /// With `group_access`, the directory's group may read the files. Throws if another agent is
  /// using the directory.
  StateDirectory(std::string path, bool group_access, Health& health);

  /// Nothing if the file is missing, or is unreadable and so was set aside.
  std::optional<std::string> read(const std::string& name);

  /// Whether no more users can read the file than if write() had made it.
  bool is_private(const std::string& name);

  /// Renames a damaged file to NAME.damaged-N.
  void set_aside(const std::string& name, const std::string& cause);

  /// Returns why the file could not be written, if so. repair() then tries again.
  std::optional<std::string> write(const std::string& name, std::string content);

  void remove(const std::string& name);

  /// Whether the latest write() of this file is on disk.
  bool holds(const std::string& name);

  /// Writes again what failed, or has been deleted.
  void repair();

 private:
  struct File {
    std::string content;
    std::optional<std::string> fault;
  };

  std::optional<std::string> open_directory();
  void move_aside(const std::string& name, const std::string& cause);
  std::optional<std::string> replace_file(const std::string& name, const std::string& content);
  void store(const std::string& name, File& file);
  void publish_health();

  const std::string path_;
  const mode_t file_mode_;
  Health& health_;

  std::mutex mutex_;
  contract::UniqueFd directory_;
  std::optional<std::string> directory_fault_;
  std::map<std::string, File> files_;
  std::set<std::string> untouchable_;
  bool found_damage_ = false;
};

}  // namespace poolwatch::agent
