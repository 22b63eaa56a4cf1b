#pragma once

#include <string>
#include <string_view>

namespace poolwatch::agent {

/// A demangled C++ name without its return type, parameters, and template arguments other than
/// lambdas: "void shop::Cart<int>::add(Item const&) const" gives "shop::Cart<>::add".
std::string short_name(std::string_view function);

}  // namespace poolwatch::agent
