#include "tests/e2e/fleet.h"

#include <fstream>

namespace poolwatch::test {

Fleet::Fleet(std::size_t size, const std::string& policy) {
  publish(policy);
  std::filesystem::create_symlink("..data/policy.yaml", policy_file());
  for (std::size_t i = 0; i < size; ++i) {
    pods_
        .emplace_back(
            Arguments{"--policy", policy_file(), "--region", i % 2 == 0 ? "east" : "west"})
        .application.create("settle", 2);
  }
  for (const Pod& pod : pods_) await_pools(pod.agent, 1);
}

void Fleet::publish(const std::string& policy) {
  const std::string previous = ".." + std::to_string(version_);
  const std::string next = ".." + std::to_string(++version_);
  std::filesystem::create_directory(volume_ / next);
  std::ofstream(volume_ / next + "/policy.yaml") << policy;
  std::filesystem::create_symlink(next, volume_ / "..data_tmp");
  std::filesystem::rename(volume_ / "..data_tmp", volume_ / "..data");
  std::filesystem::remove_all(volume_ / previous);
}

std::vector<std::int64_t> Fleet::max_threads() {
  std::vector<std::int64_t> values;
  values.reserve(pods_.size());
  for (Pod& pod : pods_) values.push_back(pod.application.read("settle", "max_threads"));
  return values;
}

}  // namespace poolwatch::test
