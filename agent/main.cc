#include <iostream>

#include "agent/cli/command_line.h"

int main(int argc, char** argv) {
  return poolwatch::agent::run_command_line({argv + 1, argv + argc}, std::cout, std::cerr);
}
