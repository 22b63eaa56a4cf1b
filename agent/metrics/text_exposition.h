#pragma once

#include <functional>
#include <string>

#include "agent/metrics/families.h"

namespace poolwatch::agent {

/// Prometheus's text format for the families that `collect` gives to its sink, gzipped on request.
std::string render_text(const std::function<void(const FamilySink&)>& collect, bool gzip);

}  // namespace poolwatch::agent
