#include "agent/ingest/listening_socket.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <filesystem>
#include <stdexcept>

#include "agent/log.h"
#include "agent/state/state_directory.h"
#include "proto/socket_path.h"

namespace poolwatch::agent {
namespace {

bool is_file_at(const contract::UniqueFd& file, const std::string& path) {
  struct stat held{};
  struct stat named{};
  return ::fstat(file.get(), &held) == 0 && ::lstat(path.c_str(), &named) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

contract::UniqueFd new_unix_socket() {
  return contract::UniqueFd(::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

/// Calls bind() or connect().
bool call_with_address(int (*call)(int, const sockaddr*, socklen_t), int socket,
                       const std::string& path) {
  const std::optional<sockaddr_un> address = contract::socket_address(path);
  return address &&
         call(socket, reinterpret_cast<const sockaddr*>(&*address), sizeof *address) == 0;
}

std::runtime_error socket_is_taken(const std::string& path) {
  return std::runtime_error(
      fmt::format("another agent is serving {}; stop it, or choose another --socket", path));
}

}  // namespace

ListeningSocket::ListeningSocket(std::string chosen)
    : chosen_(std::move(chosen)), path_(contract::find_socket(chosen_).path) {
  bind();
}

ListeningSocket::~ListeningSocket() {
  // The lock file stays: deleting it would let two later agents lock two different files.
  if (is_file_at(file_, path_)) ::unlink(path_.c_str());
}

bool ListeningSocket::restore() {
  if (is_file_at(file_, path_)) return false;
  try {
    bind();
  } catch (const std::runtime_error& error) {
    if (!std::exchange(restore_failed_, true)) {
      log_warning(fmt::format("the socket is gone and cannot be made again: {}", error.what()));
    }
    return false;
  }
  restore_failed_ = false;
  log_warning(path_ + " was deleted, and has been made again");
  return true;
}

void ListeningSocket::lock() {
  const std::string path = path_ + ".lock";
  if (is_file_at(lock_, path)) return;
  contract::UniqueFd file(
      ::open(path.c_str(), O_RDONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600));
  if (!file || ::flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK) throw socket_is_taken(path_);
    throw std::runtime_error(fmt::format("cannot lock {}: {}", path, error_text()));
  }
  lock_ = std::move(file);
}

void ListeningSocket::remove_stale_socket() const {
  struct stat status{};
  if (::lstat(path_.c_str(), &status) != 0) return;
  if (!S_ISSOCK(status.st_mode)) {
    throw std::runtime_error(path_ + " exists and is not a socket; choose another --socket");
  }
  // The lock does not show a listener whose lock file was deleted, or that is no agent.
  const contract::UniqueFd probe = new_unix_socket();
  if (call_with_address(::connect, probe.get(), path_) || errno == EAGAIN) {
    throw socket_is_taken(path_);
  }
  ::unlink(path_.c_str());
}

void ListeningSocket::bind() {
  make_directory(std::filesystem::path(path_).parent_path(), 0700);
  const std::string fault = contract::find_socket(chosen_).fault;
  if (!fault.empty()) throw std::runtime_error(fault);
  lock();
  remove_stale_socket();
  contract::UniqueFd socket = new_unix_socket();
  if (!socket || !call_with_address(::bind, socket.get(), path_) ||
      ::fchmodat(AT_FDCWD, path_.c_str(), 0666, AT_SYMLINK_NOFOLLOW) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    throw std::runtime_error(fmt::format("cannot listen on {}: {}", path_, error_text()));
  }
  file_.reset(::open(path_.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  socket_ = std::move(socket);
}

}  // namespace poolwatch::agent
