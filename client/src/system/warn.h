#pragma once

#include <string_view>

namespace poolwatch::internal {

/// Writes "poolwatch: SUBJECT: TEXT" to stderr as one line. Past ten lines a second it only counts,
/// and the next line says how many were left out.
void warn(std::string_view subject, std::string_view text) noexcept;

}  // namespace poolwatch::internal
