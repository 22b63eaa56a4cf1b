#pragma once

#include <string>

#include "proto/unique_fd.h"

namespace poolwatch::agent {

/// The agent's Unix socket, and the lock file beside it that keeps a second agent away.
/// Every user may connect to the socket: the permissions of its directory decide who reaches it.
class ListeningSocket {
 public:
  /// `chosen` is as for contract::find_socket(). Takes over a stale socket. Throws if the path
  /// cannot be used, or another agent has it.
  explicit ListeningSocket(std::string chosen);
  ListeningSocket(const ListeningSocket&) = delete;
  ListeningSocket& operator=(const ListeningSocket&) = delete;
  ~ListeningSocket();

  int fd() const { return socket_.get(); }
  const std::string& path() const { return path_; }

  /// Binds again if the socket's file was deleted. True if fd() is new.
  bool restore();

 private:
  void lock();
  void remove_stale_socket() const;
  void bind();

  const std::string chosen_;
  const std::string path_;
  contract::UniqueFd lock_;
  contract::UniqueFd socket_;
  /// The socket's file, held so that its inode number cannot pass to another.
  contract::UniqueFd file_;
  bool restore_failed_ = false;
};

}  // namespace poolwatch::agent
