#include "work.h"

int main(int argc, char** /*argv*/) {
  const int status = do_work();
  if (argc > 1) wait_for_resize();
  return status;
}
