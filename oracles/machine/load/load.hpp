#pragma once

#include "oracles/machine/machine.hpp"
#include "oracles/machine/program.hpp"

namespace lockstep::machine {

// Decodes the entry point "main" and all that it calls. An invalid module gives BadInput, and one that needs what the
// machine lacks gives Unsupported; both name the instruction. The storage of `program` is reused.
Status load_program(const spirv::Module& module, const spirv::Interface& interface, const MachineOptions& options,
                    Program& program);

}  // namespace lockstep::machine
