#pragma once

#include <json/value.h>

#include <string>
#include <vector>

namespace poolwatch::test {

struct HttpRequest {
  std::string method = "GET";
  std::string url = {};
  /// Each as "Name: value".
  std::vector<std::string> headers = {};
  std::string body = {};
};

struct HttpResponse {
  /// 0 if no answer came; `body` then says why.
  long status = 0;
  std::string body;

  Json::Value json() const;
};

HttpResponse http(const HttpRequest& request);
inline HttpResponse http_get(const std::string& url) { return http({.url = url}); }

/// For one segment of a path, or one value in a query.
std::string url_encoded(const std::string& text);

/// Throws if the text is not JSON.
Json::Value parse_json(const std::string& text);

}  // namespace poolwatch::test
