#pragma once

#include "oracles/machine/machine.hpp"
#include "oracles/machine/program.hpp"

namespace lockstep::machine {

struct WorldLayout;

// Decodes the entry point "main" and all that it calls. An invalid module gives BadInput, and one that needs what the
// machine lacks gives Unsupported; both name the instruction. The storage of `program` is reused.
// With `world`, which it fills in, the program is for a Shader, and `interface` needs no bindings.
Status load_program(const spirv::Module& module, const spirv::Interface& interface, const MachineOptions& options,
                    Program& program, WorldLayout* world = nullptr);

}  // namespace lockstep::machine
