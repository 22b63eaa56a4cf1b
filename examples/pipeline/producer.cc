#include "examples/pipeline/producer.h"

#include <sys/socket.h>

#include <cerrno>
#include <system_error>

namespace pipeline {

void Producer::send(std::uint64_t sequence, std::string_view body, bool urgent) {
  const Header header{id_, sequence, static_cast<std::uint32_t>(body.size()), urgent ? 1U : 0U};
  unsent_.append(reinterpret_cast<const char*>(&header), sizeof header).append(body);
  if (unsent_.size() >= 32 * 1024) flush();
}

void Producer::flush() {
  while (!unsent_.empty()) {
    const ssize_t size = ::send(socket_.get(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
    if (size >= 0) {
      unsent_.erase(0, size);
    } else if (errno != EINTR) {
      throw std::system_error(errno, std::generic_category(), "sending to the pipeline");
    }
  }
}

bool Producer::await_acknowledgement(std::uint64_t sequence) {
  flush();
  while (acknowledged_ < sequence) {
    Acknowledgement next = 0;
    const ssize_t size = ::recv(socket_.get(), &next, sizeof next, MSG_WAITALL);
    if (size == sizeof next) {
      acknowledged_ = next;
    } else if (size >= 0 || errno != EINTR) {
      return false;
    }
  }
  return true;
}

}  // namespace pipeline
