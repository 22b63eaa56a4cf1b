// Has as many pools and tags as it is told, and all the thread-locals that it may, until its input
// ends. Names are padded with quotes, each of which takes two bytes in a scrape.
//
//   greedy_client POOLS TAGS NAME_BYTES
#include <poolwatch/poolwatch.h>

#include <algorithm>
#include <deque>
#include <iostream>
#include <string>
#include <vector>

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const int pool_count = std::stoi(argv[1]);
  const int tag_count = std::stoi(argv[2]);
  const std::size_t name_bytes = std::stoul(argv[3]);
  const auto name = [name_bytes](int number, std::size_t longest) {
    std::string text = std::to_string(number);
    text.resize(std::clamp(name_bytes, text.size(), longest), '"');
    return text;
  };

  static thread_local bool leaked = false;
  std::vector<poolwatch::ThreadLocalWatch> watches(tag_count > 0 ? 64 : 0);
  for (int i = 0; auto& watch : watches) {
    watch = poolwatch::watch_thread_local(
        name(i++, 128), [] { return leaked; }, [] { leaked = false; }, [] { return 1; });
  }
  std::deque<poolwatch::Probe> pools;
  for (int i = 0; i < pool_count; ++i) {
    auto& pool = pools.emplace_back(name(i, 128), poolwatch::ProbeOptions{.max_tags = tag_count});
    for (int tag = 0; tag <= tag_count; ++tag) {
      pool.wrap({.tag = name(tag, 63)}, [] { leaked = true; })();
    }
  }
  std::cout << "ready\n" << std::flush;
  std::cin.get();
}
