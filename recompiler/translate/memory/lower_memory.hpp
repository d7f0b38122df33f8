#pragma once

#include "recompiler/cfg/code_graph.hpp"
#include "recompiler/options.hpp"
#include "recompiler/shader.hpp"
#include "recompiler/translate/mode_flow.hpp"
#include "recompiler/translate/wave.hpp"

// The lowering of memory instructions, by the rules of docs/memory.md. As in families.hpp, each reads every source
// before it writes a destination, and reports what it cannot lower through Wave::refuse.
namespace lockstep::translate {

struct MemoryContext {
  const Launch& launch;
  const CompileOptions& options;
  ModeState mode;
  bool scalar_cache_changes = false;
};

// Whether two scalar loads of one address may differ, because the code stores through that cache or invalidates it.
bool changes_scalar_cache(const cfg::CodeGraph& graph);

void lower_scalar_memory(Wave& wave, const rdna::Instruction& instruction, const MemoryContext& context);

// Ds, Mubuf, Mtbuf, Flat, Global and Scratch.
void lower_vector_memory(Wave& wave, const rdna::Instruction& instruction, const MemoryContext& context);

// Mimg, of which only the ray intersections are supported.
void lower_image(Wave& wave, const rdna::Instruction& instruction, const CompileOptions& options);

// s_getreg and s_setreg of FLAT_SCRATCH, and s_getreg of SH_MEM_BASES. False for any other instruction.
bool lower_memory_register(Wave& wave, const rdna::Instruction& instruction);

// The byte offset of this wave's part of scratch memory.
Expr wave_scratch_offset(Wave& wave, const Launch& launch);

}  // namespace lockstep::translate
