#pragma once

#include "agent/console/history.h"
#include "agent/console/passes.h"
#include "agent/http/api.h"

namespace poolwatch::agent {

/// The web console. It stands in front of the API: it serves the page, which holds no data and
/// needs no token, and lets the page's requests in.
///
/// The token never reaches the browser. It buys a code, which goes in a link's fragment and so is
/// in no request line. The page spends the code on a session, and what stays in the browser's
/// history is then worthless. A session is sent as a header and not as a cookie, which every other
/// port of localhost would receive too.
class Console {
 public:
  /// Adds its routes to `api`.
  Console(Api& api, const Clock& clock, const PoolTable& table);

  Response handle(const Request& request);
  /// Call it about once a second.
  void maintain() { history_.record(table_.snapshot()); }

 private:
  const Api& api_;
  const PoolTable& table_;
  History history_;
  Passes codes_;
  Passes sessions_;
};

}  // namespace poolwatch::agent
