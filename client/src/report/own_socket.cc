#include "client/src/report/own_socket.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/unique_fd.h"

namespace poolwatch::internal {
namespace {

constexpr int kSocketType = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC;

}  // namespace

bool OwnSocket::open() { return adopt(::socket(AF_UNIX, kSocketType, 0)); }

bool OwnSocket::open_pair(std::array<OwnSocket, 2>& ends) {
  std::array<int, 2> fds{-1, -1};
  ::socketpair(AF_UNIX, kSocketType, 0, fds.data());
  const bool first = ends[0].adopt(fds[0]);
  return ends[1].adopt(fds[1]) && first;
}

bool OwnSocket::adopt(int fd) {
  contract::UniqueFd owned(fd);
  close();
  if (owned && fd <= STDERR_FILENO) owned.reset(::fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  struct stat status{};
  if (!owned || ::fstat(owned.get(), &status) != 0) return false;
  fd_ = owned.release();
  device_ = status.st_dev;
  inode_ = status.st_ino;
  return true;
}

int OwnSocket::fd() const {
  struct stat status{};
  const bool ours =
      fd_ >= 0 && ::fstat(fd_, &status) == 0 && status.st_dev == device_ && status.st_ino == inode_;
  return ours ? fd_ : -1;
}

void OwnSocket::close() {
  if (fd() >= 0) ::close(fd_);
  fd_ = -1;
}

}  // namespace poolwatch::internal
