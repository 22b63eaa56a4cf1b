#include "client/src/system/loading.h"

#include <link.h>
#include <sys/auxv.h>

// A static program has none.
#pragma weak _DYNAMIC

namespace poolwatch::internal {

bool is_loaded_for_good() {
  // Modules that were opened later come after the dynamic linker. A static program has none.
  const auto linker = ::getauxval(AT_BASE);
  if (linker == 0) return false;
  for (const link_map* module = _r_debug.r_map; module != nullptr; module = module->l_next) {
    if (module->l_ld == _DYNAMIC) return true;
    if (module->l_addr == linker) break;
  }
  return false;
}

bool may_be_unloaded() { return ::getauxval(AT_BASE) != 0 && !is_loaded_for_good(); }

}  // namespace poolwatch::internal
