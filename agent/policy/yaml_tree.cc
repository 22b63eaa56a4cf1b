// On libyaml rather than yaml-cpp, which accepts a file that ends inside a quoted string. Helm's
// parser is a port of libyaml, so the two also agree on what is YAML.

#include "agent/policy/yaml_tree.h"

#include <fmt/core.h>
#include <yaml.h>

#include <algorithm>
#include <array>
#include <map>
#include <new>

namespace poolwatch::agent {
namespace {

constexpr const char* kQuoteGlobs = "a glob that starts with * needs quotes";

/// Text pasted from a web page or a chat has them where spaces belong.
constexpr std::string_view kNoBreakSpace = "\u00a0";

/// The way out of the mistakes that people make most, by libyaml's words for them.
constexpr auto kSyntaxHints = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"cannot start any token",
     "indent with spaces, not tabs; no line or value can start with ` or @"},
    {"tab character", "indent with spaces"},
    {"an alias", kQuoteGlobs},
    {"UTF-", "save the file as UTF-8"},
    {"control characters", "save the file as UTF-8"},
    {"end of stream", "is the file cut short?"},
});

std::string yaml_string(const yaml_char_t* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

/// libyaml's parser, and its latest event.
class YamlEvents {
 public:
  explicit YamlEvents(std::string_view bytes) : bytes_(bytes.empty() ? "" : bytes) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(bytes_.data()),
                                 bytes_.size());
  }
  YamlEvents(const YamlEvents&) = delete;
  YamlEvents& operator=(const YamlEvents&) = delete;
  ~YamlEvents() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  yaml_event_type_t next() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 0) throw syntax_fault();
    return event_.type;
  }
  const yaml_event_t& event() const { return event_; }
  std::size_t line() const { return event_.start_mark.line + 1; }

 private:
  LineFault syntax_fault() const {
    std::string cause = parser_.problem == nullptr ? "out of memory" : parser_.problem;
    if (parser_.context != nullptr) {
      cause += fmt::format(" {} from line {}", parser_.context, parser_.context_mark.line + 1);
    }
    const auto* hint = std::ranges::find_if(
        kSyntaxHints, [&](const auto& one) { return cause.contains(one.first); });
    if (hint != kSyntaxHints.end()) cause.append("; ").append(hint->second);
    if (const std::size_t at = bytes_.find(kNoBreakSpace); at != std::string_view::npos) {
      cause += fmt::format("; line {} has a no-break space", line_at(at));
    }
    return {parser_.error == YAML_READER_ERROR ? line_at(parser_.problem_offset)
                                               : parser_.problem_mark.line + 1,
            "not YAML: " + cause};
  }

  std::size_t line_at(std::size_t offset) const {
    return std::ranges::count(bytes_.substr(0, offset), '\n') + 1;
  }

  std::string_view bytes_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

// NOLINTBEGIN(misc-no-recursion): kMaxYamlDepth bounds it.
class YamlTreeBuilder {
 public:
  explicit YamlTreeBuilder(std::string_view bytes) : events_(bytes) {}

  YamlPointer read_stream() {
    YamlPointer root = std::make_shared<YamlNode>();
    events_.next();
    while (events_.next() == YAML_DOCUMENT_START_EVENT) {
      events_.next();
      YamlPointer document = read_node(1);
      events_.next();
      if (document->kind == YamlNode::Kind::null) continue;
      if (root->kind != YamlNode::Kind::null) {
        throw LineFault(document->line,
                        "a second document follows ---; the file can have only one");
      }
      root = std::move(document);
    }
    return root;
  }

 private:
  struct Anchored {
    YamlPointer node;
    std::size_t nodes = 0;
    std::size_t bytes = 0;
  };

  void count(std::size_t nodes, std::size_t bytes) {
    nodes_ += nodes;
    bytes_ += bytes;
    if (nodes_ <= kMaxYamlNodes && bytes_ <= kMaxYamlExpandedBytes) return;
    const std::string limit = nodes_ > kMaxYamlNodes
                                  ? fmt::format("{} keys and values", kMaxYamlNodes)
                                  : fmt::format("{} bytes of text", kMaxYamlExpandedBytes);
    throw LineFault(events_.line(), "more than " + limit + ", with aliases expanded");
  }

  /// Reads the node that starts at the latest event.
  YamlPointer read_node(std::size_t depth) {
    const yaml_event_t& event = events_.event();
    if (event.type == YAML_ALIAS_EVENT) return read_alias();
    if (depth > kMaxYamlDepth) {
      throw LineFault(events_.line(),
                      fmt::format("nested more than {} levels deep", kMaxYamlDepth));
    }
    const std::size_t nodes_before = nodes_;
    const std::size_t bytes_before = bytes_;
    auto node = std::make_shared<YamlNode>();
    node->line = events_.line();
    std::string anchor;
    if (event.type == YAML_SCALAR_EVENT) {
      anchor = anchor_of(event.data.scalar);
      read_scalar(*node);
    } else if (event.type == YAML_SEQUENCE_START_EVENT) {
      anchor = anchor_of(event.data.sequence_start);
      node->kind = YamlNode::Kind::list;
      while (events_.next() != YAML_SEQUENCE_END_EVENT) node->items.push_back(read_node(depth + 1));
    } else {
      anchor = anchor_of(event.data.mapping_start);
      read_map(*node, depth);
    }
    count(1, node->text.size());
    // Known only now, so that no node can hold itself.
    if (!anchor.empty()) anchors_[anchor] = {node, nodes_ - nodes_before, bytes_ - bytes_before};
    return node;
  }

  std::string anchor_of(const auto& start) const {
    const std::string tag = yaml_string(start.tag);
    if (!tag.empty() && !tag.starts_with("tag:yaml.org,2002:")) {
      throw LineFault(events_.line(), "a tag has no meaning here; quote text that starts with !");
    }
    return yaml_string(start.anchor);
  }

  YamlPointer read_alias() {
    const std::string name = yaml_string(events_.event().data.alias.anchor);
    const auto found = anchors_.find(name);
    if (found == anchors_.end()) {
      throw LineFault(events_.line(), fmt::format("*{0:.100} is an alias, and no &{0:.100} ends "
                                                  "before it; {1}",
                                                  name, kQuoteGlobs));
    }
    count(found->second.nodes, found->second.bytes);
    return found->second.node;
  }

  void read_scalar(YamlNode& node) const {
    const auto& scalar = events_.event().data.scalar;
    if (scalar.length > kMaxYamlTextBytes) {
      throw LineFault(node.line, fmt::format("a value is longer than {} bytes", kMaxYamlTextBytes));
    }
    node.text.assign(reinterpret_cast<const char*>(scalar.value), scalar.length);
    if (scalar.style == YAML_PLAIN_SCALAR_STYLE && node.text.contains(kNoBreakSpace)) {
      throw LineFault(node.line, "it has a no-break space; type a plain one, or quote the text");
    }
    constexpr auto kNulls = std::to_array<std::string_view>({"", "~", "null", "Null", "NULL"});
    const bool null = scalar.plain_implicit != 0 && std::ranges::contains(kNulls, node.text);
    node.kind = null ? YamlNode::Kind::null : YamlNode::Kind::text;
  }

  void read_map(YamlNode& node, std::size_t depth) {
    node.kind = YamlNode::Kind::map;
    std::map<std::string, std::size_t> lines;
    std::vector<YamlPointer> merged;
    while (events_.next() != YAML_MAPPING_END_EVENT) {
      const std::size_t line = events_.line();
      YamlPointer key = read_node(depth + 1);
      if (key->kind != YamlNode::Kind::text) throw LineFault(line, "a key must be text");
      if (const auto [first, added] = lines.emplace(key->text, line); !added) {
        throw LineFault(line, fmt::format("\"{:.100}\" is given twice, first on line {}", key->text,
                                          first->second));
      }
      events_.next();
      YamlPointer value = read_node(depth + 1);
      if (key->text != "<<") {
        node.members.push_back({std::move(key), std::move(value)});
        continue;
      }
      merged = value->kind == YamlNode::Kind::list ? value->items : std::vector{value};
    }
    // The map's own keys win over merged ones, and an earlier merge over a later.
    for (const YamlPointer& source : merged) {
      if (source->kind != YamlNode::Kind::map) {
        throw LineFault(lines.at("<<"), "<< takes a map or a list of maps");
      }
      for (const YamlNode::Member& member : source->members) {
        if (lines.emplace(member.key->text, 0).second) node.members.push_back(member);
      }
    }
  }

  YamlEvents events_;
  std::map<std::string, Anchored> anchors_;
  std::size_t nodes_ = 0;
  std::size_t bytes_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

YamlPointer parse_yaml(std::string_view bytes) { return YamlTreeBuilder(bytes).read_stream(); }

}  // namespace poolwatch::agent
