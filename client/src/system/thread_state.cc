#include "client/src/system/thread_state.h"

#include <fcntl.h>

#include <cerrno>
#include <charconv>
#include <string>
#include <string_view>
#include <vector>

#include "proto/unique_fd.h"

namespace poolwatch::internal {
namespace {

using ProcLine = std::array<char, 256>;

/// The file's first bytes, in three system calls. Empty, with errno set, if it cannot be read.
std::string_view read_thread_file(pid_t thread, const char* name, ProcLine& buffer) {
  const std::string path = "/proc/self/task/" + std::to_string(thread) + "/" + name;
  const contract::UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const ssize_t size = file ? ::read(file.get(), buffer.data(), buffer.size()) : -1;
  return {buffer.data(), size > 0 ? static_cast<std::size_t>(size) : 0};
}

/// Decimal or 0x numbers between spaces; -1 comes out as all ones.
std::vector<std::uint64_t> numbers_in(std::string_view text) {
  std::vector<std::uint64_t> numbers;
  while (!text.empty()) {
    const bool hex = text.starts_with("0x");
    std::uint64_t number = ~std::uint64_t{0};
    std::from_chars(text.begin() + (hex ? 2 : 0), text.end(), number, hex ? 16 : 10);
    numbers.push_back(number);
    const std::size_t space = text.find(' ');
    text.remove_prefix(space == std::string_view::npos ? text.size() : space + 1);
  }
  return numbers;
}

}  // namespace

ThreadCall read_thread_call(pid_t thread) {
  ProcLine buffer;
  const std::string_view text = read_thread_file(thread, "syscall", buffer);
  if (text.empty()) return {.error = errno};
  if (text.starts_with("running")) return {.state = ThreadCall::State::running};
  // "NUMBER ARGUMENTS... SP PC", or "-1 SP PC".
  const std::vector<std::uint64_t> numbers = numbers_in(text);
  if (numbers.size() != 3 && numbers.size() != 9) return {.error = EPROTO};
  ThreadCall call{.state = ThreadCall::State::asleep,
                  .number = static_cast<std::int64_t>(numbers.front()),
                  .stack_pointer = numbers[numbers.size() - 2],
                  .program_counter = numbers.back()};
  std::copy(numbers.begin() + 1, numbers.end() - 2, call.arguments.begin());
  return call;
}

std::optional<bool> is_thread_running(pid_t thread) {
  ProcLine buffer;
  // "TID (NAME) STATE ...", where the name may hold anything.
  const std::string_view text = read_thread_file(thread, "stat", buffer);
  const std::size_t name_end = text.rfind(") ");
  if (name_end == std::string_view::npos) return std::nullopt;
  return text.substr(name_end + 2).starts_with('R');
}

std::optional<ThreadTimes> read_thread_times(pid_t thread) {
  ProcLine buffer;
  const std::vector<std::uint64_t> numbers =
      numbers_in(read_thread_file(thread, "schedstat", buffer));
  // A kernel that keeps no such statistics gives "0 0 0".
  if (numbers.size() != 3 || numbers[2] == 0) return std::nullopt;
  return ThreadTimes{numbers[0], numbers[1], numbers[2]};
}

}  // namespace poolwatch::internal
