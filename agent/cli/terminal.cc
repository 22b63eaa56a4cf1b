#include "agent/cli/terminal.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <iostream>
#include <string_view>
#include <system_error>

namespace poolwatch::agent {

bool Terminal::is_present() {
  const char* kind = std::getenv("TERM");
  return ::isatty(STDOUT_FILENO) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

Terminal::Terminal() {
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH}) {
    ::sigaddset(&signals, signal);
  }
  signals_ = contract::UniqueFd(::signalfd(-1, &signals, SFD_CLOEXEC));
  if (signals_.get() < 0) throw std::system_error(errno, std::generic_category(), "signalfd");
  ::pthread_sigmask(SIG_BLOCK, &signals, &earlier_mask_);
  take();
}

Terminal::~Terminal() {
  give_back();
  ::pthread_sigmask(SIG_SETMASK, &earlier_mask_, nullptr);
}

void Terminal::take() {
  if (termios mode{}; ::tcgetattr(STDIN_FILENO, &mode) == 0) {
    earlier_mode_ = mode;
    mode.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
    mode.c_cc[VMIN] = 1;
    mode.c_cc[VTIME] = 0;
    ::tcsetattr(STDIN_FILENO, TCSANOW, &mode);
  }
  // The other screen, no cursor, and no wrapping: terminals disagree on some characters' widths.
  std::cout << "\x1b[?1049h\x1b[?25l\x1b[?7l" << std::flush;
  shown_.clear();
}

void Terminal::give_back() {
  std::cout << "\x1b[?7h\x1b[?25h\x1b[?1049l" << std::flush;
  if (earlier_mode_) ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &*earlier_mode_);
}

ScreenSize Terminal::size() {
  winsize size{};
  ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  // `kubectl exec -t` sends the size only after the program has started.
  return size.ws_col > 0 && size.ws_row > 0 ? ScreenSize{size.ws_col, size.ws_row} : ScreenSize{};
}

void Terminal::draw(const std::vector<std::string>& lines) {
  std::string screen;
  for (std::size_t line = 0; line < lines.size(); ++line) {
    screen += fmt::format("\x1b[{};1H\x1b[K{}", line + 1, lines[line]);
  }
  if (screen == shown_) return;
  std::cout << screen << std::flush;
  shown_ = std::move(screen);
}

bool Terminal::obey_signal() {
  signalfd_siginfo signal{};
  if (::read(signals_.get(), &signal, sizeof signal) != sizeof signal) return false;
  shown_.clear();
  if (signal.ssi_signo != SIGTSTP) return signal.ssi_signo == SIGWINCH;
  give_back();
  ::raise(SIGSTOP);
  take();
  return true;
}

std::optional<std::string> Terminal::wait(std::chrono::milliseconds limit) {
  std::array<pollfd, 2> sources = {
      {{signals_.get(), POLLIN, 0}, {earlier_mode_ ? STDIN_FILENO : -1, POLLIN, 0}}};
  ::poll(sources.data(), sources.size(), static_cast<int>(limit.count()));
  if (!std::cout) return std::nullopt;
  if (sources[0].revents != 0) return obey_signal() ? std::optional("") : std::nullopt;
  if (sources[1].revents == 0) return "";
  std::array<char, 256> typed{};
  const ssize_t count = ::read(STDIN_FILENO, typed.data(), typed.size());
  if (count <= 0) return std::nullopt;
  return std::string(typed.data(), static_cast<std::size_t>(count));
}

}  // namespace poolwatch::agent
