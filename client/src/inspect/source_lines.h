#pragma once

#include <string_view>

#include "client/src/inspect/elf_file.h"

namespace poolwatch::internal::inspect {

/// Adds files, lines and inlined functions from the file's DWARF. Returns why it could not, or
/// nothing.
std::string_view add_source_lines(const ElfFile& file, Names& names, const MayGoOn& may_go_on);

}  // namespace poolwatch::internal::inspect
