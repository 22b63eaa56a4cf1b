#pragma once

#include <array>
#include <cstdio>
#include <memory>
#include <string>

namespace poolwatch::internal {

/// Empty if the file cannot be read. Not std::ifstream, whose descriptor a host's exec would
/// inherit.
inline std::string read_file(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "re"),
                                                             &std::fclose);
  std::string text;
  std::array<char, 4096> block{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    text.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
  }
  return text;
}

}  // namespace poolwatch::internal
