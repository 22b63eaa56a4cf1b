#pragma once

#define POOLWATCH_API __attribute__((visibility("default")))
