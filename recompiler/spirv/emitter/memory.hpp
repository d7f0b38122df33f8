#pragma once

#include <span>

#include "recompiler/compile.hpp"
#include "recompiler/spirv/emitter/writer.hpp"

namespace lockstep::spirv::emitter {

class Lanes;

constexpr bool accesses_lds(ir::Op op) {
  return op == ir::Op::LoadShared || op == ir::Op::StoreShared || op == ir::Op::AtomicShared;
}
constexpr bool accesses_memory(ir::Op op) {
  return accesses_lds(op) || op == ir::Op::LoadScalar || op == ir::Op::LoadGlobal || op == ir::Op::StoreGlobal ||
         op == ir::Op::AtomicGlobal;
}

// Guest memory. All regions share one storage buffer, whose first word stays zero so that a load needs no branch.
class Memory {
 public:
  // Fills in the buffers, bindings and placements of `out`.
  Memory(FunctionWriter& code, const Shader& shader, CompiledShader& out);

  // At the start of the function. LDS goes to a buffer if it needs more workgroup memory than is free.
  Status allocate_lds(Lanes& lanes, std::uint64_t free_bytes);

  Id access(const ir::Value& value, std::span<const Id> operands);
  // After the main function: writes the one that translates addresses.
  void finish();

 private:
  struct Space {
    Id variable = 0;
    spv::StorageClass storage = spv::StorageClass::StorageBuffer;
    spv::Scope scope = spv::Scope::Device;
  };

  Id add_buffer(std::uint64_t size);
  Id region_state(ir::Type type, std::uint64_t bits);
  Id access_global(const ir::Value& value, std::span<const Id> operands);
  Id access_lds(const ir::Value& value, std::span<const Id> operands);
  Id access_word(const Space& space, Id index, const ir::Value& value, std::span<const Id> operands);
  Id access_word_if(Id condition, const Space& space, Id index, const ir::Value& value, std::span<const Id> operands);

  FunctionWriter& code_;
  const Shader& shader_;
  CompiledShader& out_;
  Space global_;
  Space lds_;
  Id lds_base_ = 0;
  Id translate_ = 0;
  std::uint32_t next_spec_id_;  // those of the user data come first
};

}  // namespace lockstep::spirv::emitter
