#pragma once

#include <cstdint>

#include "recompiler/target.hpp"

namespace lockstep {

namespace ir {
class Value;
void replace_all_uses(Value& source, Value* replacement);
}  // namespace ir

enum class Fault : std::uint8_t {
  None,
#define FAULT(enumerator, id, description) enumerator,
#include "recompiler/faults.inc"
#undef FAULT
};

namespace spirv {
class Module;
void eliminate_redundancy(Module& module, Fault fault);
}  // namespace spirv

// The algorithms that have an old and a new form. The defaults are the new ones; oracles/reference has the old.
struct Algorithms {
  void (*replace_all_uses)(ir::Value& source, ir::Value* replacement) = &ir::replace_all_uses;
  void (*eliminate_redundancy)(spirv::Module& module, Fault fault) = &spirv::eliminate_redundancy;
};

// Which list of SPIRV-Tools passes runs last.
enum class OptLevel : std::uint8_t { None, Default, Full };

// Everything that steers one compile. Nothing of the kind lives in a global.
struct CompileOptions {
  Target target;
  Algorithms algorithms;
  Fault fault = Fault::None;
  OptLevel opt = OptLevel::None;
  bool verify_ir = false;  // after every pass
};

}  // namespace lockstep
