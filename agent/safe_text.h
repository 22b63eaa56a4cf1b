#pragma once

#include <string>
#include <string_view>

namespace poolwatch::agent {

/// Valid UTF-8 that is safe in a terminal, a log line or a label: control characters and invalid
/// bytes become \xNN. Applying it twice changes nothing more.
std::string printable(std::string_view bytes);

/// Like printable(), but different names never give the same text. Names are converted once, as
/// they come off the wire; the rest of the agent knows only the text.
std::string name_text(std::string_view bytes);

/// The number of characters in valid UTF-8, with East Asian wide ones counted twice.
std::size_t display_width(std::string_view text);

}  // namespace poolwatch::agent
