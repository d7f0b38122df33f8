#include "oracles/reference/use_lists.hpp"

namespace lockstep::reference {

void replace_all_uses(ir::Value& source, ir::Value* replacement) {
  if (replacement == &source) return;
  while (!source.uses().empty()) {
    const ir::Use last = source.uses().back();
    last.user->set_operand(last.operand, replacement);
  }
}

}  // namespace lockstep::reference
