#include "agent/safe_text.h"

#include <gtest/gtest.h>

#include <set>
#include <vector>

namespace poolwatch::agent {
namespace {

TEST(SafeText, LeavesOrdinaryTextAlone) {
  for (const char* text : {"settle", "结算 \"池\"", "a\\b\\xyz", "🍜"})
    EXPECT_EQ(name_text(text), text);
}

TEST(SafeText, EscapesControlCharactersAndInvalidBytes) {
  EXPECT_EQ(printable(std::string("a\n\x1b\0\x7f", 5)), R"(a\x0a\x1b\x00\x7f)");
  EXPECT_EQ(printable("\xc2\x9b"), R"(\xc2\x9b)");          // CSI
  EXPECT_EQ(printable("\xe7\xbb"), R"(\xe7\xbb)");          // Cut short
  EXPECT_EQ(printable("\xc0\xaf"), R"(\xc0\xaf)");          // Overlong
  EXPECT_EQ(printable("\xed\xa0\x80"), R"(\xed\xa0\x80)");  // A surrogate
  EXPECT_EQ(printable("\xff结"), R"(\xff结)");
}

TEST(SafeText, DifferentNamesNeverGiveTheSameText) {
  std::vector<std::string> names = {""};
  for (std::size_t i = 0; names[i].size() < 5; ++i) {
    for (const char byte : std::string_view("\\xf5c\xff")) names.push_back(names[i] + byte);
  }
  std::set<std::string> texts;
  for (const std::string& name : names) {
    const std::string text = name_text(name);
    ASSERT_TRUE(texts.insert(text).second) << text;
    ASSERT_EQ(printable(text), text);
  }
}

TEST(SafeText, WideCharactersTakeTwoColumns) {
  EXPECT_EQ(display_width(""), 0U);
  EXPECT_EQ(display_width("né"), 2U);
  EXPECT_EQ(display_width("a结算"), 5U);
}

}  // namespace
}  // namespace poolwatch::agent
