#include "work.h"

int main() { return do_work(); }
