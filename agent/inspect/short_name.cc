#include "agent/inspect/short_name.h"

#include <algorithm>

namespace poolwatch::agent {
namespace {

/// The length of the "operator<<" or "operator bool" that the text starts with, or 0.
std::size_t operator_length(std::string_view text) {
  constexpr std::string_view kWord = "operator";
  if (!text.starts_with(kWord)) return 0;
  const std::string_view rest = text.substr(kWord.size());
  if (rest.starts_with("()") || rest.starts_with("[]")) return kWord.size() + 2;
  const std::size_t length =
      rest.starts_with(' ') ? rest.find('(') : rest.find_first_not_of("<>=!+-*/%&|^~,");
  return length == 0 ? 0 : kWord.size() + std::min(length, rest.size());
}

/// The length of the brackets that the text starts with; all of it if it was cut short.
std::size_t bracket_length(std::string_view text) {
  // Within parentheses, < and > may be comparisons.
  int round = 0;
  int angle = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    at += operator_length(text.substr(at));
    if (at == text.size()) break;
    if (text[at] == '(' || text[at] == '[') ++round;
    if (text[at] == ')' || text[at] == ']') --round;
    if (round == 0 && text[at] == '<') ++angle;
    if (round == 0 && text[at] == '>') --angle;
    if (round <= 0 && angle <= 0) return at + 1;
  }
  return text.size();
}

/// The first template argument that is a lambda. Once its code is inlined into a wrapper such as
/// std::function's, this is all that says whose it is.
std::string_view lambda_among(std::string_view arguments) {
  const std::size_t lambda = arguments.find("{lambda(");
  if (lambda == std::string_view::npos) return {};
  std::size_t start = lambda;
  for (int depth = 0; start > 0; --start) {
    const char before = arguments[start - 1];
    if (depth == 0 && (before == '<' || before == '(' || before == ',')) break;
    depth += (before == '>' || before == ')' ? 1 : 0) - (before == '<' || before == '(' ? 1 : 0);
  }
  const std::size_t end = arguments.find('}', lambda);
  return end == std::string_view::npos ? std::string_view()
                                       : arguments.substr(start, end + 1 - start);
}

std::string shorten_name(std::string_view function, bool with_lambdas) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string name;
  for (std::string_view rest = function; !rest.empty();) {
    std::size_t length = name.empty() || name.ends_with(':') ? operator_length(rest) : 0;
    if (length > 0) {
      name += rest.substr(0, length);
      if (rest.substr(length).starts_with(" <")) ++length;
    } else if (rest.starts_with(kAnonymous)) {
      length = kAnonymous.size();
    } else if (rest.starts_with('(') || rest.starts_with('[') || rest.starts_with(" [")) {
      length = rest[0] == ' ' ? 1 : bracket_length(rest);
      for (const std::string_view qualifier : {" const", " volatile", " &&", " &"}) {
        if (rest.substr(length).starts_with(qualifier)) length += qualifier.size();
      }
    } else if (rest.starts_with('<')) {
      length = bracket_length(rest);
      const std::string_view lambda = with_lambdas ? lambda_among(rest.substr(0, length)) : "";
      name += "<" + shorten_name(lambda, false) + ">";
    } else if (rest.starts_with("{unnamed ")) {
      length = std::string_view("{unnamed ").size();
      name += '{';
    } else {
      length = 1;
      // What comes before a space is the return type.
      rest[0] == ' ' ? name.clear() : name.push_back(rest[0]);
    }
    rest.remove_prefix(length);
  }
  return name.empty() ? std::string(function) : name;
}

}  // namespace

std::string short_name(std::string_view function) { return shorten_name(function, true); }

}  // namespace poolwatch::agent
