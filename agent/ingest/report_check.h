#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "wire.pb.h"

namespace poolwatch::agent {

/// The tag label of the series for all tags that have none of their own.
inline constexpr std::string_view kOtherTags = "(other)";

/// Why the agent must not take this message, if so: it would break a scrape, or has no bound.
std::optional<std::string> find_fault(const wire::Hello& hello);
std::optional<std::string> find_fault(const wire::PoolReport& report);
/// False also for one that a client did not send.
bool is_sound(const wire::ProcessCpu& cpu);

/// Makes every text safe to show. The pool's name stays, because commands must repeat it.
void convert_texts(wire::PoolReport& report);
void convert_texts(wire::Reply& reply);

}  // namespace poolwatch::agent
