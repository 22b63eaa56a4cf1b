#include "proto/socket_path.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

namespace poolwatch::contract {
namespace {

SocketPath find_default_socket(const DefaultDirectories& directories) {
  struct stat status{};
  if (::stat(directories.shared.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) {
    return {directories.shared + "/agent.sock", ""};
  }
  const std::string directory = directories.private_prefix + std::to_string(::geteuid());
  SocketPath found{directory + "/agent.sock", ""};
  if (::lstat(directory.c_str(), &status) != 0) return found;
  if (!S_ISDIR(status.st_mode)) {
    found.fault = " is a link or a file, not a directory";
  } else if (status.st_uid != ::geteuid()) {
    found.fault = " belongs to user " + std::to_string(status.st_uid);
  } else if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    found.fault = " can be written by other users";
  } else {
    return found;
  }
  found.fault = directory + found.fault + "; remove it, or set POOLWATCH_SOCKET";
  return found;
}

}  // namespace

SocketPath find_socket(const std::string& chosen, const DefaultDirectories& directories) {
  SocketPath found = chosen.empty() ? find_default_socket(directories) : SocketPath{chosen, ""};
  if (!socket_address(found.path)) {
    found.fault = found.path + " is longer than the " +
                  std::to_string(sizeof(sockaddr_un::sun_path) - 1) +
                  " bytes that a socket's path may have";
  }
  return found;
}

std::optional<sockaddr_un> socket_address(const std::string& path) {
  sockaddr_un address{};
  if (path.size() >= sizeof address.sun_path) return std::nullopt;
  address.sun_family = AF_UNIX;
  path.copy(address.sun_path, path.size());
  return address;
}

}  // namespace poolwatch::contract
