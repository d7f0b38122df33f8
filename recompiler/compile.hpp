#pragma once

#include <cstdint>
#include <vector>

#include "recompiler/options.hpp"
#include "recompiler/shader.hpp"
#include "recompiler/spirv/interface.hpp"

namespace lockstep {

namespace ir {
struct Program;
}  // namespace ir

// Where a guest region lives while the module runs.
struct Placement {
  std::uint32_t buffer = 0;
  std::uint64_t offset = 0;
};

struct CompiledShader {
  Words module;
  spirv::Interface interface;
  std::vector<std::uint64_t> buffer_sizes;  // each starts as zeros, with the regions copied in
  std::vector<Placement> placements;        // one for each of Shader::regions
};

// Recompiles RDNA code to SPIR-V. The module is not validated here; see spirv/tools.hpp.
Result<CompiledShader> compile(const Shader& shader, const CompileOptions& options);

// Whether CompileOptions::bounds_work caused this error.
bool is_runaway(const Error& error);

// The middle of compile(): takes the translator's IR to the form that the emitter needs.
Status run_ir_passes(ir::Program& program, std::uint32_t wave_size, const CompileOptions& options);

}  // namespace lockstep
