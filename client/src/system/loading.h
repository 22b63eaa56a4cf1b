#pragma once

namespace poolwatch::internal {

/// Whether the dynamic linker loaded the client at the program's start, and so never unloads it.
bool is_loaded_for_good();

/// Whether the client is part of a library that dlclose can take away.
bool may_be_unloaded();

}  // namespace poolwatch::internal
