#pragma once

#include "poolwatch/settings.h"
#include "proto/settings.h"

/// Between the public struct and the form that goes by the table of settings.
namespace poolwatch::internal {

contract::SettingValues to_values(const Settings& settings);
Settings to_settings(const contract::SettingValues& values);

}  // namespace poolwatch::internal
