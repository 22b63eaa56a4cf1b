#pragma once

#include <sys/types.h>

#include <array>

namespace poolwatch::internal {

/// A socket of ours in the host's table of descriptors. It is non-blocking, closed on exec, and
/// never 0, 1 or 2. A host may close every descriptor and reuse the numbers, as daemons do; so each
/// use first checks that the number is still this socket, and otherwise leaves it alone.
///
/// Open and close it under Fork::mutex(), so that a child knows what it has inherited.
class OwnSocket {
 public:
  /// Each returns false, with errno set, if the system refuses.
  bool open();
  static bool open_pair(std::array<OwnSocket, 2>& ends);

  /// -1 if it is closed, by us or by the host.
  int fd() const;
  void close();

 private:
  bool adopt(int fd);

  int fd_ = -1;
  dev_t device_ = 0;
  ino_t inode_ = 0;
};

}  // namespace poolwatch::internal
