#include "agent/json.h"

#include <fmt/core.h>
#include <json/reader.h>
#include <json/writer.h>

#include <memory>
#include <sstream>

namespace poolwatch::agent {
namespace {

constexpr int kMaxJsonDepth = 16;

/// jsoncpp gives a bulleted list, with the place and the cause on separate lines.
std::string first_json_error(const std::string& errors) {
  std::istringstream lines(errors);
  std::string place;
  std::string cause;
  std::getline(lines.ignore(2), place);
  std::getline(lines >> std::ws, cause);
  return place + ": " + cause;
}

std::string write_json(const Json::Value& value, const char* indentation) {
  Json::StreamWriterBuilder builder;
  builder["indentation"] = indentation;
  builder["enableYAMLCompatibility"] = true;  // No space before a colon.
  builder["emitUTF8"] = true;
  builder["precision"] = 12;
  return Json::writeString(builder, value);
}

}  // namespace

Result<Json::Value> parse_json_object(std::string_view text) {
  Json::CharReaderBuilder builder;
  Json::CharReaderBuilder::strictMode(&builder.settings_);
  builder["stackLimit"] = kMaxJsonDepth;
  builder["strictRoot"] = false;
  const std::unique_ptr<Json::CharReader> reader(builder.newCharReader());
  Json::Value value;
  std::string errors;
  // jsoncpp takes a NUL for the end, and would ignore what follows it.
  if (text.contains('\0')) return invalid("not JSON: it holds a NUL byte");
  try {
    if (!reader->parse(text.begin(), text.end(), &value, &errors)) {
      return invalid("not JSON: " + first_json_error(errors));
    }
  } catch (const Json::Exception&) {
    return invalid(fmt::format("nested more than {} levels deep", kMaxJsonDepth));
  }
  if (!value.isObject()) return invalid("not a JSON object");
  return value;
}

std::string to_text(const Json::Value& value) { return write_json(value, "  ") + "\n"; }
std::string to_line(const Json::Value& value) { return write_json(value, ""); }

}  // namespace poolwatch::agent
