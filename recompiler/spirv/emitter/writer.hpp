#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include <spirv/unified1/spirv.hpp11>

#include "recompiler/ir/value.hpp"
#include "recompiler/support/bytes.hpp"
#include "recompiler/support/flat_map.hpp"

// Ids are handed out in order of first use. Operands therefore always travel in braces, which C++ evaluates from left
// to right, and never as two arguments that might each take an id.
namespace lockstep::spirv::emitter {

using Id = std::uint32_t;
using Operands = std::initializer_list<std::uint32_t>;

constexpr std::uint32_t literal(auto enumerator) { return static_cast<std::uint32_t>(enumerator); }

// The sections of a compute module with one entry point.
class ModuleWriter {
 public:
  explicit ModuleWriter(Fault fault) : fault_(fault) {}

  [[nodiscard]] Fault fault() const { return fault_; }
  Id new_id() { return bound_++; }
  void require(spv::Capability capability);
  void decorate(Id target, spv::Decoration decoration, Operands literals = {});
  void decorate_first_member(Id structure, spv::Decoration decoration, Operands literals = {});

  Id type(ir::Type scalar);
  Id composite_type(spv::Op opcode, std::span<const std::uint32_t> operands);  // shared between equal requests
  Id vector_type(std::uint32_t count);                                         // of U32
  Id pointer_type(spv::StorageClass storage, Id pointee);
  Id new_type(spv::Op opcode, Operands operands);  // for types that get decorations of their own

  Id constant(ir::Type scalar, std::uint64_t bits);
  Id spec_constant(std::uint32_t spec_id, std::uint64_t bits, ir::Type scalar = ir::Type::U32);
  Id variable(spv::StorageClass storage, Id pointee);
  Id workgroup_array(std::uint32_t words);
  Id built_in(spv::BuiltIn which, Id pointee);
  Id glsl_instructions();

  void add_function_part(Words words) {
    function_words_ += words.size();
    functions_.push_back(std::move(words));
  }
  [[nodiscard]] std::size_t size() const { return function_words_ + globals_.size() + decorations_.size(); }
  [[nodiscard]] Words finish(Id entry, std::uint32_t invocations) const;

 private:
  static constexpr std::size_t scalar_types = static_cast<std::size_t>(ir::Type::Quad) + 1;

  Fault fault_;
  Id bound_ = 1;
  Id glsl_ = 0;
  std::vector<spv::Capability> capabilities_{spv::Capability::Shader};
  Words inputs_;
  Words decorations_;
  Words globals_;
  std::vector<Words> functions_;
  std::size_t function_words_ = 0;
  std::array<Id, scalar_types> scalars_{};
  std::array<FlatMap<Id>, scalar_types> constants_;
  std::map<Words, Id> composites_;
  Words key_;  // kept for its capacity
  std::map<spv::BuiltIn, Id> built_ins_;
};

// A Function variable.
struct Variable {
  Id id = 0;
  ir::Type type = ir::Type::Void;
};

struct Selection {
  Id header = 0;
  Id merge = 0;
  std::size_t false_label_at = 0;  // the word of the header's branch that an else arm replaces
};

struct Loop {
  Id header = 0;
  Id latch = 0;
  Id merge = 0;
};

// Appends instructions and structured control flow to one function.
class FunctionWriter {
 public:
  FunctionWriter(ModuleWriter& module, Id id, ir::Type result, std::span<const ir::Type> parameters,
                 spv::FunctionControlMask control = spv::FunctionControlMask::MaskNone);

  [[nodiscard]] ModuleWriter& module() const { return module_; }
  [[nodiscard]] Id parameter(std::size_t index) const { return parameters_.at(index); }
  Id u32(std::uint32_t bits) { return module_.constant(ir::Type::U32, bits); }

  Id op(spv::Op opcode, Id type, std::span<const std::uint32_t> operands);
  Id op(spv::Op opcode, Id type, Operands operands) { return op(opcode, type, std::span{operands}); }
  Id op(spv::Op opcode, ir::Type type, Operands operands) { return op(opcode, module_.type(type), operands); }
  Id word(spv::Op opcode, Operands operands) { return op(opcode, ir::Type::U32, operands); }
  Id test(spv::Op opcode, Operands operands) { return op(opcode, ir::Type::Bool, operands); }
  Id pack(Operands low_and_high);
  Id word_pointer(spv::StorageClass storage, Operands base_and_indices);
  void effect(spv::Op opcode, Operands operands);

  Variable variable(ir::Type type);  // starts as zero
  Id load(Variable from) { return op(spv::Op::OpLoad, from.type, {from.id}); }
  void store(Variable to, Id value) { effect(spv::Op::OpStore, {to.id, value}); }

  Selection begin_if(Id condition);
  void begin_else(Selection selection);
  void end_if(Selection selection);
  Id end_if_or_zero(Selection selection, Id if_taken, ir::Type type = ir::Type::U32);
  Loop begin_loop();
  void end_loop(Loop loop, Id again);

  // Returns `result`, or nothing for 0, and hands the function to the module.
  void finish(Id result);

 private:
  void begin_block(Id label);

  ModuleWriter& module_;
  Words parameters_;
  Words head_;  // up to and including the variables
  Words body_;
  Id block_ = 0;
};

}  // namespace lockstep::spirv::emitter
