#pragma once

#include "recompiler/ir/value.hpp"

namespace lockstep::reference {

// The old form of ir::replace_all_uses, with the same result. If an allocation fails, it stops part-way.
void replace_all_uses(ir::Value& source, ir::Value* replacement);

}  // namespace lockstep::reference
