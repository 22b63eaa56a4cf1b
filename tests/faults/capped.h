#pragma once

// For trying each limit of docs/limits.md at its value and past it, with an agent whose memory and
// CPU time are capped. Past a cap the agent ends, which fails the test.

#include <gtest/gtest.h>

#include <functional>

#include "tests/faults/scene.h"
#include "tests/faults/wire_peer.h"
#include "tests/support/eventually.h"

namespace poolwatch::test {

/// Threads' stacks count as data, so they are kept small.
inline Arguments capped(const Arguments& command = {}) {
  Arguments arguments = {"prlimit", "--data=100000000", "--stack=524288", "--cpu=15"};
  arguments.insert(arguments.end(), command.begin(), command.end());
  return arguments;
}

/// `count` copies, each with its number in place of "#".
inline std::string numbered(const std::string& text, std::size_t count) {
  std::string all;
  const std::size_t mark = text.find('#');
  for (std::size_t i = 0; i < count; ++i) {
    all += mark == std::string::npos ? text : std::string(text).replace(mark, 1, std::to_string(i));
  }
  return all;
}

inline std::string nested(std::size_t depth) {
  return std::string(depth, '[') + std::string(depth, ']');
}

/// `input` makes something of a given size.
template <typename Input>
struct Limit {
  std::size_t most;
  std::string refusal;
  std::function<Input(std::size_t)> input;
};

class CappedAgent : public testing::Test {
 protected:
  void TearDown() override { scene.expect_good_end(); }

  /// The reason for which the agent refuses this, or nothing if it takes it.
  std::string refusal_of(const std::string& application, const wire::ClientMessage& message) {
    WirePeer peer(scene.agent);
    peer.greet(application, std::to_string(++peers_));
    peer.send(frame_of(message));
    // Always refused, and after the message.
    peer.send(frame_of(report_of("")));
    const std::string refusal = peer.refusal();
    return refusal.contains("its name is empty") ? "" : "refused: " + refusal;
  }

  Scene scene{{.wrapper = capped()}};

 private:
  int peers_ = 0;
};

}  // namespace poolwatch::test
