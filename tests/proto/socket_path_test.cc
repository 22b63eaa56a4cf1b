#include "proto/socket_path.h"

#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/temp_dir.h"

namespace poolwatch::contract {
namespace {

class FindSocket : public testing::Test {
 protected:
  SocketPath find_default() const { return find_socket("", directories); }

  test::TempDir root;
  DefaultDirectories directories{root / "shared", root / "private-"};
  std::string own = directories.private_prefix + std::to_string(::geteuid());
};

TEST_F(FindSocket, AChosenPathWins) {
  ASSERT_EQ(::mkdir(directories.shared.c_str(), 0700), 0);
  EXPECT_EQ(find_socket(root / "chosen", directories).path, root / "chosen");
}

TEST_F(FindSocket, TheSharedDirectoryIsUsedOnlyIfItExists) {
  EXPECT_EQ(find_default().path, own + "/agent.sock");
  EXPECT_EQ(find_default().fault, "");
  EXPECT_FALSE(std::filesystem::exists(own));
  ASSERT_EQ(::mkdir(directories.shared.c_str(), 0700), 0);
  EXPECT_EQ(find_default().path, directories.shared + "/agent.sock");
}

TEST_F(FindSocket, APrivateDirectoryThatOthersCanWriteIsRefused) {
  ASSERT_EQ(::mkdir(own.c_str(), 0700), 0);
  EXPECT_EQ(find_default().fault, "");
  ASSERT_EQ(::chmod(own.c_str(), 0770), 0);
  EXPECT_TRUE(find_default().fault.starts_with(own + " can be written by other users"));
}

TEST_F(FindSocket, ALinkInPlaceOfThePrivateDirectoryIsRefused) {
  std::filesystem::create_directory_symlink(root.path(), own);
  EXPECT_TRUE(find_default().fault.starts_with(own + " is a link"));
}

TEST_F(FindSocket, APrivateDirectoryOfAnotherUserIsRefused) {
  ASSERT_EQ(::mkdir(own.c_str(), 0700), 0);
  if (::chown(own.c_str(), 4321, 4321) != 0) GTEST_SKIP() << "only root can give a file away";
  EXPECT_TRUE(find_default().fault.starts_with(own + " belongs to user 4321"));
}

TEST_F(FindSocket, APathTooLongForASocketIsRefusedAndNotCut) {
  EXPECT_EQ(find_socket(std::string(107, 'x'), directories).fault, "");
  EXPECT_NE(find_socket(std::string(108, 'x'), directories).fault.find("longer than the 107 bytes"),
            std::string::npos);
}

}  // namespace
}  // namespace poolwatch::contract
