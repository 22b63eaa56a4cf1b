#include "agent/policy/writer_watch.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <filesystem>

namespace poolwatch::agent {

WriterWatch::Writing WriterWatch::look(const std::string& path) {
  const Writing writing = read_events();
  std::error_code error;
  const std::filesystem::path file =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  // The kubelet never writes in place, and a node has few inotify instances for all its pods.
  if (error || file.string().contains("/..")) {
    *this = {};
    return Writing::none;
  }
  if (!events_) events_.reset(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  const int watch =
      ::inotify_add_watch(events_.get(), file.parent_path().c_str(),
                          IN_MODIFY | IN_CLOSE_WRITE | IN_MOVED_TO | IN_CREATE | IN_EXCL_UNLINK);
  if (watch == watch_ && file.filename() == name_) return writing;
  if (watch != watch_) ::inotify_rm_watch(events_.get(), watch_);
  watch_ = watch;
  name_ = file.filename();
  is_open_ = false;
  return Writing::none;
}

WriterWatch::Writing WriterWatch::read_events() {
  bool ended = false;
  alignas(inotify_event) std::array<char, 4096> buffer{};
  for (ssize_t size = 0; (size = ::read(events_.get(), buffer.data(), buffer.size())) > 0;) {
    for (const char* next = buffer.data(); next < buffer.data() + size;) {
      const auto& event = *reinterpret_cast<const inotify_event*>(next);
      next += sizeof event + event.len;
      if ((event.mask & IN_Q_OVERFLOW) != 0) is_open_ = false;
      if (event.wd != watch_ || event.len == 0 || name_ != event.name) continue;
      is_open_ = (event.mask & IN_MODIFY) != 0;
      ended = ended || (event.mask & IN_CLOSE_WRITE) != 0;
    }
  }
  return is_open_ ? Writing::under_way : ended ? Writing::just_ended : Writing::none;
}

}  // namespace poolwatch::agent
