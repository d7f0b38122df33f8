#pragma once

#include <map>
#include <optional>
#include <span>

#include "recompiler/compile.hpp"
#include "recompiler/ir/op_info.hpp"
#include "recompiler/spirv/emitter/address_space.hpp"
#include "recompiler/spirv/emitter/alignment.hpp"

namespace lockstep::spirv::emitter {

class Lanes;

constexpr bool accesses_lds(ir::Op op) { return ir::space_of(op) == ir::Space::Shared; }
constexpr bool accesses_memory(ir::Op op) { return ir::space_of(op) != ir::Space::None; }

// Guest memory. All regions share one storage buffer, whose first word stays zero so that a load needs no branch.
class Memory {
 public:
  // Fills in the buffers, bindings and placements of `out`. The accesses are all those of `main`.
  Memory(ModuleWriter& module, const ir::Function& main, std::span<const ir::Value* const> accesses,
         const Shader& shader, CompiledShader& out);

  // At the start of the main function. LDS goes to a buffer if it needs more workgroup memory than is free, or has
  // 64-bit atomics: a workgroup array can be seen as one type only.
  Status allocate_lds(FunctionWriter& code, Lanes& lanes, std::uint64_t free_bytes);

  // `helper` is the function that an update applies.
  Id access(FunctionWriter& code, const ir::Value& value, std::span<const Id> operands, Id helper);
  // After all other functions: writes those that the accesses call.
  void finish();

 private:
  // An access to bytes that is not seen to be a whole dword calls the one function for its shape.
  struct Shape {
    bool in_lds = false;
    bool stores = false;
    std::uint32_t bytes = 0;
    Reach reach = Reach::TwoDwords;

    auto operator<=>(const Shape&) const = default;
  };

  [[nodiscard]] bool has_wide_atomics(ir::Space space) const;
  void add_buffer(AddressSpace& space, std::uint64_t size, bool with_qwords);
  Id add_view(std::uint32_t binding, ir::Type element);
  void clear_lds(FunctionWriter& code, Lanes& lanes);
  std::optional<Shape> partial_shape(const ir::Value& value);
  Id call_for_bytes(FunctionWriter& code, const Shape& shape, std::span<const Id> operands);
  void write_byte_function(const Shape& shape, Id id);
  void write_translation();
  Id region_state(ir::Type type, std::uint64_t bits);

  ModuleWriter& module_;
  const ir::Function& main_;
  const Shader& shader_;
  CompiledShader& out_;
  // Of the main function.
  std::vector<const ir::Value*> writes_;
  std::vector<const ir::Value*> byte_addresses_;
  std::optional<Alignment> alignment_;
  AddressSpace global_;
  AddressSpace lds_;
  std::map<Shape, Id> byte_functions_;
  std::uint32_t next_spec_id_;  // those of the user data come first
};

}  // namespace lockstep::spirv::emitter
