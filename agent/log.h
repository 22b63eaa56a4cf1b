#pragma once

#include <cerrno>
#include <string>
#include <string_view>

namespace poolwatch::agent {

/// One line on standard error, made printable. Clients can cause lines at will, so those past 50 in
/// a second are only counted.
void log_info(std::string_view message);
void log_warning(std::string_view message);

/// What the system calls an errno value.
std::string error_text(int error = errno);

}  // namespace poolwatch::agent
