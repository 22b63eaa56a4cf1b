#pragma once

#include <string>

#include "client/src/inspect/symbolizer.h"

namespace poolwatch::internal::inspect {

/// As an Inspection of proto/wire.proto.
std::string encode_findings(const Findings& findings, const Symbols& symbols);

}  // namespace poolwatch::internal::inspect
