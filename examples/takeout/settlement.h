#pragma once

#include <stop_token>

#include "examples/takeout/orders.h"
#include "examples/takeout/scenario.h"

namespace takeout {

/// Splits the order's money, has the receipt signed and books it in the ledger: a little CPU, and
/// 40 ms of waiting on average. Returns false if `stop` came before the ledger's answer.
bool settle(const Order& order, Scenario scenario, const std::stop_token& stop);

}  // namespace takeout
