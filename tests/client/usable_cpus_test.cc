#include "client/src/system/usable_cpus.h"

#include <gtest/gtest.h>

#include <fstream>

#include "tests/support/temp_dir.h"

namespace poolwatch::internal {
namespace {

class UsableCpus : public ::testing::Test {
 protected:
  void write(const std::string& path, const std::string& text) {
    std::filesystem::create_directories(std::filesystem::path(root / path).parent_path());
    std::ofstream(root / path) << text << '\n';
  }

  void v2(const std::string& limit) {
    write("proc/self/cgroup", "0::/pods/one");
    write("proc/self/mountinfo", "30 25 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw");
    write("sys/fs/cgroup/pods/one/cpu.max", limit + " 100000");
  }

  /// As in a container, which has only its own group mounted.
  void v1(const std::string& quota) {
    write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n0::/");
    write("proc/self/mountinfo",
          "40 36 0:35 /other /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
          "41 36 0:33 /docker/abc /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct");
    write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", quota);
    write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000");
  }

  test::TempDir root;
};

TEST_F(UsableCpus, FollowTheQuotaUnderBothCgroupVersions) {
  const std::int64_t affinity = usable_cpus(root.path());
  for (const bool second : {false, true}) {
    second ? v2("50000") : v1("50000");
    EXPECT_EQ(CpuAllowance(root.path()).read().quota, 0.5);
    EXPECT_EQ(usable_cpus(root.path()), 1);
    second ? v2("150000") : v1("150000");
    EXPECT_EQ(CpuAllowance(root.path()).read().quota, 1.5);
    EXPECT_EQ(usable_cpus(root.path()), std::min<std::int64_t>(2, affinity));
    second ? v2("max") : v1("-1");
    EXPECT_EQ(CpuAllowance(root.path()).read().quota, HUGE_VAL);
    EXPECT_EQ(usable_cpus(root.path()), affinity);
  }
}

TEST_F(UsableCpus, ThrottlingIsInNanosecondsUnderTheFirstVersion) {
  v1("50000");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.stat", "nr_throttled 3\nthrottled_time 2500000000");
  EXPECT_EQ(CpuAllowance(root.path()).read().throttled_seconds, 2.5);
}

TEST_F(UsableCpus, AnAncestorsTighterQuotaCounts) {
  v2("400000");
  write("sys/fs/cgroup/pods/cpu.max", "25000 50000");
  write("sys/fs/cgroup/pods/cpu.stat", "nr_throttled 3\nthrottled_usec 1500000");
  EXPECT_EQ(CpuAllowance(root.path()).read().throttled_seconds, 1.5);
  EXPECT_EQ(CpuAllowance(root.path()).read().quota, 0.5);
}

}  // namespace
}  // namespace poolwatch::internal
