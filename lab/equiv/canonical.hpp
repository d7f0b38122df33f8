#pragma once

#include "recompiler/spirv/module.hpp"

namespace lockstep::equiv {

// Whether the modules are the same once ids are renumbered and debug information is dropped. The order of
// capabilities, extensions, decorations, types, constants and global variables does not count. A yes is a proof; a no
// may be for want of one, as when an instruction that the grammar lacks has other words.
bool same_canonical_form(const spirv::Module& a, const spirv::Module& b);

}  // namespace lockstep::equiv
