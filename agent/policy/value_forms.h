#pragma once

#include <cstdint>
#include <vector>

#include "agent/clock.h"
#include "agent/policy/form.h"
#include "proto/settings.h"

/// The single values of a policy.
namespace poolwatch::agent {

Form count_form(std::int64_t min, std::int64_t max);

/// A name or a glob.
Form glob_form();

/// A date and a time with its offset from UTC. time_in() reads the canonical value.
Form time_form();
WallTime time_in(const Json::Value& canonical);

/// One field for each row of contract::kSettings. settings_in() reads them from a canonical object.
std::vector<Field> setting_fields();
contract::SettingValues settings_in(const Json::Value& canonical);

}  // namespace poolwatch::agent
