#pragma once

#include <sys/types.h>

#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proto/unique_fd.h"

namespace poolwatch::test {

using Arguments = std::vector<std::string>;
/// Added to the test's own environment, from which every POOLWATCH_ variable is first removed.
using Environment = std::map<std::string, std::string>;

struct Outcome {
  /// As a shell gives it: the exit code, or 128 plus the signal.
  int status = 0;
  std::string out;
  std::string err;

  /// So that EXPECT_TRUE(outcome.ok()) << outcome shows the output of a failure.
  bool ok() const { return status == 0; }
};
std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// A program that a test runs. It is killed when this object or the starting thread ends.
/// Whatever does not go as asked throws, which fails the test.
class ChildProcess {
 public:
  /// The first argument is a path, or a name on PATH.
  explicit ChildProcess(Arguments arguments, const Environment& environment = {});
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  pid_t pid() const { return pid_; }
  bool running();
  void signal(int number);
  /// Sends SIGSTOP, and returns when every thread has stopped.
  void freeze();
  void thaw();

  void write(std::string_view input);
  /// The next line of standard output, without its newline.
  std::string read_line();
  /// All that it has written so far.
  std::string out() const;
  std::string err() const;

  /// Closes its input, and waits for it to end.
  Outcome wait();
  /// Sends the signal, and waits for it to end.
  Outcome stop(int signal_number);

 private:
  std::string name_;
  contract::UniqueFd in_;
  // Files in memory, so that a child never blocks on output that nobody reads.
  contract::UniqueFd out_;
  contract::UniqueFd err_;
  std::size_t lines_end_ = 0;
  pid_t pid_ = -1;
  std::optional<int> status_;
};

Outcome run(Arguments arguments, const Environment& environment = {}, std::string_view input = {});

bool is_on_path(const std::string& program);

/// The path of one of this build's programs.
inline std::string built(const std::string& program) { return POOLWATCH_BIN_DIR "/" + program; }

}  // namespace poolwatch::test

/// Skips the test without the program. scripts/test lists such tests, and CI fails on them.
#define POOLWATCH_NEEDS_PROGRAM(program) \
  if (!::poolwatch::test::is_on_path(program)) GTEST_SKIP() << (program) << " is not on PATH"
