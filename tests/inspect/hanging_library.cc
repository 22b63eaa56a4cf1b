// Loading it never ends.
#include <unistd.h>

#include <cstdio>

[[gnu::constructor]] static void hang() {
  std::fputs("hanging\n", stderr);
  for (;;) ::pause();
}
