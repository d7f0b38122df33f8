#include "oracles/reference/algorithms.hpp"

#include "oracles/reference/dominators.hpp"
#include "oracles/reference/redundancy.hpp"
#include "oracles/reference/specializer.hpp"
#include "oracles/reference/use_lists.hpp"

namespace lockstep::reference {

Algorithms algorithms() {
  return {.dominators = &reference::dominators,
          .replace_all_uses = &reference::replace_all_uses,
          .eliminate_redundancy = &reference::eliminate_redundancy,
          .specialize = &reference::specialize};
}

}  // namespace lockstep::reference
