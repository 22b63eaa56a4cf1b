#pragma once

#include <span>
#include <string_view>

namespace poolwatch::agent {

struct PageFile {
  std::string_view name;
  std::string_view content;
};

/// The files of page/. The build writes the definition, with embed.cmake.
std::span<const PageFile> page_files();

}  // namespace poolwatch::agent
