#include "tests/support/child_process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ostream>
#include <system_error>

#include "tests/support/eventually.h"

namespace poolwatch::test {
namespace {

// Long enough for a child that is a build, and within ctest's limit for the test.
constexpr std::chrono::seconds kChildLimit{170};

template <typename Result>
Result checked(Result result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

contract::UniqueFd make_output_file() {
  contract::UniqueFd file(checked(::memfd_create("output", MFD_CLOEXEC), "memfd_create"));
  checked(::fcntl(file.get(), F_SETFL, O_APPEND), "fcntl");
  return file;
}

std::string read_from(const contract::UniqueFd& file, std::size_t offset) {
  std::string text(checked(::lseek(file.get(), 0, SEEK_END), "lseek") - offset, '\0');
  text.resize(checked(::pread(file.get(), text.data(), text.size(), offset), "pread"));
  return text;
}

std::vector<std::string> variables_with(const Environment& added) {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string variable = *entry;
    const std::string name = variable.substr(0, variable.find('='));
    if (!name.starts_with("POOLWATCH_") && !added.contains(name)) variables.push_back(variable);
  }
  for (const auto& [name, value] : added) variables.push_back((name + "=").append(value));
  return variables;
}

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (std::size_t i = 0; i < strings.size(); ++i) pointers[i] = strings[i].data();
  return pointers;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << '\n' << outcome.out << outcome.err;
}

ChildProcess::ChildProcess(Arguments arguments, const Environment& environment)
    : name_(arguments.at(0)), out_(make_output_file()), err_(make_output_file()) {
  // A socket, because a write to the pipe of a dead child would end the test with SIGPIPE.
  std::array<int, 2> ends{};
  checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  in_.reset(ends[0]);
  const contract::UniqueFd childs_end(ends[1]);
  std::vector<std::string> variables = variables_with(environment);
  const std::vector<char*> argv = null_terminated(arguments);
  const std::vector<char*> envp = null_terminated(variables);

  pid_ = checked(::fork(), "fork");
  if (pid_ != 0) return;
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The test's runner may ignore these, which the child would inherit.
  std::signal(SIGPIPE, SIG_DFL);
  std::signal(SIGINT, SIG_DFL);
  ::dup2(childs_end.get(), STDIN_FILENO);
  ::dup2(out_.get(), STDOUT_FILENO);
  ::dup2(err_.get(), STDERR_FILENO);
  ::execvpe(argv[0], argv.data(), envp.data());
  ::_exit(127);
}

ChildProcess::~ChildProcess() {
  if (!status_) {
    ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }
  // A sanitizer's report fails the test, also from a child whose status nobody looks at.
  const std::string errors = err();
  if (errors.contains("Sanitizer:") || errors.contains(": runtime error: ")) {
    std::fprintf(stderr, "%s:\n%s", name_.c_str(), errors.c_str());
    std::abort();
  }
}

bool ChildProcess::running() {
  int status = 0;
  if (!status_ && checked(::waitpid(pid_, &status, WNOHANG), "waitpid") == pid_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return !status_;
}

void ChildProcess::signal(int number) {
  if (!running()) throw std::runtime_error(name_ + " has already ended:\n" + err());
  checked(::kill(pid_, number), "kill");
}

void ChildProcess::freeze() {
  signal(SIGSTOP);
  siginfo_t info{};
  checked(::waitid(P_PID, pid_, &info, WSTOPPED), "waitid");
}

void ChildProcess::thaw() { signal(SIGCONT); }

void ChildProcess::write(std::string_view input) {
  while (!input.empty()) {
    const ssize_t sent = ::send(in_.get(), input.data(), input.size(), MSG_NOSIGNAL);
    if (sent < 0) throw std::runtime_error(name_ + " takes no input:\n" + err());
    input.remove_prefix(sent);
  }
}

std::string ChildProcess::read_line() {
  std::string unread;
  const auto has_line_or_ended = [&] {
    const bool ended = !running();
    unread = read_from(out_, lines_end_);
    return ended || unread.contains('\n');
  };
  if (!eventually(has_line_or_ended, kChildLimit) || !unread.contains('\n')) {
    const std::string state = status_ ? "ended with " + std::to_string(*status_) : "is silent";
    throw std::runtime_error(name_ + " " + state + " where a line was due:\n" + err());
  }
  unread.resize(unread.find('\n'));
  lines_end_ += unread.size() + 1;
  return unread;
}

std::string ChildProcess::out() const { return read_from(out_, 0); }
std::string ChildProcess::err() const { return read_from(err_, 0); }

Outcome ChildProcess::wait() {
  in_.reset();
  if (!eventually([&] { return !running(); }, kChildLimit)) {
    throw std::runtime_error(name_ + " does not end:\n" + out() + err());
  }
  return {*status_, out(), err()};
}

Outcome ChildProcess::stop(int signal_number) {
  signal(signal_number);
  return wait();
}

Outcome run(Arguments arguments, const Environment& environment, std::string_view input) {
  ChildProcess child(std::move(arguments), environment);
  child.write(input);
  return child.wait();
}

bool is_on_path(const std::string& program) {
  return run({"sh", "-c", "command -v \"$0\"", program}).ok();
}

}  // namespace poolwatch::test
