#include "client/src/report/own_socket.h"

#include <fcntl.h>
#include <gtest/gtest.h>

#include "proto/unique_fd.h"

namespace poolwatch::internal {
namespace {

TEST(OwnSocket, ANumberThatTheHostHasReusedIsNeitherUsedNorClosed) {
  OwnSocket socket;
  ASSERT_TRUE(socket.open());
  EXPECT_EQ(::fcntl(socket.fd(), F_GETFD), FD_CLOEXEC);
  const contract::UniqueFd file(::open("/dev/null", O_WRONLY));
  const contract::UniqueFd hosts(::dup2(file.get(), socket.fd()));
  EXPECT_EQ(socket.fd(), -1);
  socket.close();
  EXPECT_EQ(::write(hosts.get(), "x", 1), 1);
}

TEST(OwnSocket, DoesNotTakeThePlaceOfAClosedStandardInput) {
  const contract::UniqueFd saved(::dup(STDIN_FILENO));
  ::close(STDIN_FILENO);
  OwnSocket socket;
  ASSERT_TRUE(socket.open());
  EXPECT_GT(socket.fd(), STDERR_FILENO);
  socket.close();
  ::dup2(saved.get(), STDIN_FILENO);
}

}  // namespace
}  // namespace poolwatch::internal
