#include "proto/framing.h"

#include <gtest/gtest.h>

#include <vector>

#include "proto/limits.h"

namespace poolwatch::contract {
namespace {

TEST(Framing, TheLengthIsFourBytesBigEndian) {
  std::string stream;
  append_frame(stream, std::string(258, 'x'));
  EXPECT_EQ(stream.substr(0, 5), std::string("\0\0\1\2x", 5));
}

TEST(Framing, GivesTheSameMessagesHoweverTheBytesArrive) {
  const std::vector<std::string> sent = {"one", "", std::string("\0\0\0\1", 4),
                                         std::string(300, 'x')};
  std::string stream;
  for (const std::string& message : sent) append_frame(stream, message);
  for (std::size_t step = 1; step <= stream.size(); ++step) {
    FrameReader reader;
    std::vector<std::string> received;
    for (std::size_t at = 0; at < stream.size(); at += step) {
      reader.feed(std::string_view(stream).substr(at, step));
      while (const auto message = reader.next()) received.emplace_back(*message);
    }
    ASSERT_EQ(received, sent) << step << " bytes at a time";
  }
}

TEST(Framing, TakesAFrameAtTheLimit) {
  std::string stream;
  append_frame(stream, std::string(kMaxFrameBytes, 'x'));
  FrameReader reader;
  reader.feed(stream);
  EXPECT_EQ(reader.next().value_or("").size(), kMaxFrameBytes);
}

TEST(Framing, RefusesALargerFrameFromItsLengthAloneAndForGood) {
  std::string stream;
  append_frame(stream, std::string(kMaxFrameBytes + 1, 'x'));
  stream.resize(4);
  FrameReader reader;
  reader.feed(stream);
  EXPECT_EQ(reader.next(), std::nullopt);
  EXPECT_EQ(reader.error(), "a frame of 262145 bytes is above the limit of 262144");

  stream.clear();
  append_frame(stream, "sound");
  reader.feed(stream);
  EXPECT_EQ(reader.next(), std::nullopt);
}

}  // namespace
}  // namespace poolwatch::contract
