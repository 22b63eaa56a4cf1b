#include "agent/console/console.h"

#include <algorithm>

#include "agent/console/page_files.h"
#include "agent/console/views.h"
#include "proto/duration_text.h"

namespace poolwatch::agent {
namespace {

constexpr const char* kCodesRoute = "/api/v1/console/codes";
constexpr const char* kSessionsRoute = "/api/v1/console/sessions";

/// Trusted Types make the browser refuse any text that a script would parse as HTML.
constexpr const char* kPagePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

std::string page_content_type(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".svg")) return "image/svg+xml";
  return "text/html; charset=utf-8";
}

std::optional<Response> serve_page_file(const Request& request) {
  if (request.method != "GET" && request.method != "HEAD") return std::nullopt;
  if (!request.path.starts_with('/')) return std::nullopt;
  const std::string name = request.path == "/" ? "index.html" : request.path.substr(1);
  const std::span<const PageFile> files = page_files();
  const auto file = std::ranges::find(files, name, &PageFile::name);
  if (file == files.end()) return std::nullopt;
  return Response{200,
                  page_content_type(name),
                  std::string(file->content),
                  {{"Content-Security-Policy", kPagePolicy},
                   {"Cross-Origin-Opener-Policy", "same-origin"},
                   {"Referrer-Policy", "no-referrer"}}};
}

Route pass_route(const char* path, const char* field, Passes& passes) {
  return {"POST", path, [field, &passes](const ApiCall& call) -> Result<Json::Value> {
            Json::Value body;
            body[field] = passes.issue(bearer_token(call.request));
            body["expires_in"] = contract::format_duration(passes.lifetime());
            return body;
          }};
}

}  // namespace

Console::Console(Api& api, const Clock& clock, const PoolTable& table)
    : api_(api),
      table_(table),
      codes_(clock, std::chrono::minutes(10)),
      sessions_(clock, std::chrono::hours(12)) {
  api.add(pass_route(kCodesRoute, "code", codes_));
  api.add(pass_route(kSessionsRoute, "session", sessions_));
  api.add({"GET", "/api/v1/settings",
           [](const ApiCall&) -> Result<Json::Value> { return setting_specs_json(); }});
  api.add({"GET", "/api/v1/overview", [this](const ApiCall& call) -> Result<Json::Value> {
             return overview_json(table_.snapshot(), call.selector, history_);
           }});
  api.add({"GET", "/api/v1/pools/NAME/history",
           [this, &clock](const ApiCall& call) -> Result<Json::Value> {
             Json::Value body;
             for (const PoolPointer& pool :
                  table_.live_pools_named(call.selector.pool.value_or(""))) {
               if (!call.selector.matches(*pool)) continue;
               body["pools"].append(history_json(*pool, history_, clock.now()));
             }
             if (body.empty()) return call.selector.no_such_pool();
             return body;
           }});
}

Response Console::handle(const Request& request) {
  if (std::optional<Response> file = serve_page_file(request)) return *std::move(file);
  // A session opens neither of the two routes that issue passes, or it could renew itself for ever.
  std::optional<std::string> token;
  if (request.path == kSessionsRoute) {
    token = codes_.spend(bearer_token(request));
  } else if (request.path != kCodesRoute) {
    token = sessions_.show(bearer_token(request));
  }
  if (!token) return api_.handle(request);
  Request admitted = request;
  admitted.headers["authorization"] = "Bearer " + *token;
  return api_.handle(admitted);
}

}  // namespace poolwatch::agent
