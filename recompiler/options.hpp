#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "recompiler/target.hpp"

namespace lockstep {

enum class Fault : std::uint8_t;  // listed in faults.hpp

namespace cfg {
struct Graph;
class DominatorTree;
DominatorTree dominators(const Graph& graph, Fault fault);
}  // namespace cfg

namespace ir {
class Value;
void replace_all_uses(Value& source, Value* replacement, Fault fault);
}  // namespace ir

namespace spirv {
class Module;
struct OptimizerLog;
struct Specialization;
Status specialize(Module& module, const Specialization& specialization, Fault fault);
void eliminate_redundancy(Module& module, Fault fault);
}  // namespace spirv

namespace translate::floats {
struct Forms;
}  // namespace translate::floats

// The algorithms that have an old and a new form with the same bytes. The defaults are the new ones; oracles/reference
// has the old.
struct Algorithms {
  cfg::DominatorTree (*dominators)(const cfg::Graph& graph, Fault fault) = &cfg::dominators;
  void (*replace_all_uses)(ir::Value& source, ir::Value* replacement, Fault fault) = &ir::replace_all_uses;
  void (*eliminate_redundancy)(spirv::Module& module, Fault fault) = &spirv::eliminate_redundancy;
  Status (*specialize)(spirv::Module& module, const spirv::Specialization& specialization,
                       Fault fault) = &spirv::specialize;
};

// The same for pairs that keep behaviour but change bytes. False picks the old form.
struct Switches {
  bool split_merges = true;
  const translate::floats::Forms* float_forms = nullptr;  // in place of the short ones
  bool share_ray_intersections = true;
  bool reuse_casts = true;
  bool remove_helpers = true;
  bool remove_constants = true;
  bool cap_scalar_replacement = true;
};

// Which list of SPIRV-Tools passes runs, both before and after the specializer.
enum class OptLevel : std::uint8_t { None, Default, Full };

// Everything that steers one compile. Nothing of the kind lives in a global.
struct CompileOptions {
  Target target;
  Algorithms algorithms;
  Switches switches;
  Fault fault{};  // none
  // The word index of an instruction to get wrong: its results are off by one, or if it has none it is left out.
  std::optional<std::size_t> corrupt;
  OptLevel opt = OptLevel::None;
  spirv::OptimizerLog* optimizer_log = nullptr;  // if set, it learns which passes ran
  bool verify_ir = false;                        // after every pass
  bool bounds_work = false;  // a stage that works far more than its input is large ends the compile; see is_runaway()
};

}  // namespace lockstep
