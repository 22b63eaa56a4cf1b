#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace poolwatch::agent {

inline constexpr std::size_t kMaxYamlDepth = 16;
/// Keys, values, lists and maps, with an alias counted as all that it stands for.
inline constexpr std::size_t kMaxYamlNodes = 50'000;
/// All their text, counted in the same way.
inline constexpr std::size_t kMaxYamlExpandedBytes = std::size_t{1} << 20;
inline constexpr std::size_t kMaxYamlTextBytes = 4096;

/// What is wrong with a file, and where.
class LineFault : public std::runtime_error {
 public:
  LineFault(std::size_t line, const std::string& cause)
      : std::runtime_error("line " + std::to_string(line) + ": " + cause) {}
};

struct YamlNode;
using YamlPointer = std::shared_ptr<const YamlNode>;

/// A value with its aliases and `<<` merges resolved. A scalar is text, whether quoted or not.
struct YamlNode {
  enum class Kind : std::uint8_t { null, text, list, map };
  struct Member {
    YamlPointer key;
    YamlPointer value;
  };

  Kind kind = Kind::null;
  std::size_t line = 1;
  std::string text;
  std::vector<YamlPointer> items;
  /// Their keys are text, and distinct.
  std::vector<Member> members;
};

/// The one document in UTF-8 or UTF-16 `bytes`; of kind null if there is none. Throws LineFault, as
/// soon as it meets the fault.
YamlPointer parse_yaml(std::string_view bytes);

}  // namespace poolwatch::agent
