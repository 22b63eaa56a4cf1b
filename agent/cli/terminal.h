#pragma once

#include <termios.h>

#include <chrono>
#include <csignal>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "proto/unique_fd.h"

namespace poolwatch::agent {

struct ScreenSize {
  std::size_t columns = 80;
  std::size_t lines = 24;
};

/// The whole terminal on standard output, from construction to destruction. It is given back
/// while the program is suspended. Start threads after it, so that they block its signals too.
class Terminal {
 public:
  /// Whether standard output is a terminal that can be drawn on.
  static bool is_present();

  Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  static ScreenSize size();
  /// Each line must fit. Does nothing if the screen already shows them.
  void draw(const std::vector<std::string>& lines);

  /// Returns what was typed, after a key, a resize or `limit`. Nothing if the program must end.
  std::optional<std::string> wait(std::chrono::milliseconds limit);

 private:
  void take();
  void give_back();
  /// False if it ends the program.
  bool obey_signal();

  sigset_t earlier_mask_{};
  contract::UniqueFd signals_;
  /// Absent if standard input is not a terminal.
  std::optional<termios> earlier_mode_;
  std::string shown_;
};

}  // namespace poolwatch::agent
