#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "oracles/machine/arithmetic/arithmetic.hpp"
#include "oracles/machine/load/code.hpp"
#include "oracles/machine/load/flow.hpp"
#include "oracles/machine/load/texel_formats.hpp"
#include "oracles/machine/load/types.hpp"
#include "oracles/machine/machine.hpp"
#include "oracles/machine/world/layout.hpp"

namespace lockstep::machine {

// The loading of one module. Every function may throw a Refusal.
class Loader {
 public:
  Loader(const spirv::Module& module, const spirv::Interface& interface, const MachineOptions& options,
         Program& program, WorldLayout* world);

  void load();
  [[nodiscard]] spirv::Handle current_instruction() const { return code_.source(); }

 private:
  using Parts = std::span<const Scalar>;

  // What an id stands for: a run of parts_. A pointer into a variable that is kept in registers is a run of cells_.
  struct Value {
    Id type = 0;
    std::uint32_t first = 0;
    std::uint32_t count = 0;
    std::uint32_t function = 0;  // 0 outside functions
    std::uint32_t node = 0;
    MatrixLayout layout;  // of what a pointer points to
    bool in_cells = false;
  };

  // One scalar of a variable that is kept in registers. Within a stretch, its loads and stores cost no steps.
  struct Cell {
    Scalar home;
    Scalar latest;
    std::uint32_t stretch = 0;  // where `latest` holds
    bool unsaved = false;
    bool is_input = false;  // then `latest` holds everywhere
  };

  struct Pointer {
    Id pointee = 0;
    spv::StorageClass storage = spv::StorageClass::Max;
    MatrixLayout layout;
    std::optional<std::uint32_t> cell;
    Scalar offset;  // or the physical address
    Scalar region;
  };

  struct Callee {
    Instruction definition;
    std::vector<std::vector<Scalar>> parameters;
    std::vector<Scalar> result;
  };

  struct PhiInput {
    std::uint32_t from = 0;
    std::uint32_t to = 0;
    Id phi = 0;
    Id value = 0;
    auto operator<=>(const PhiInput&) const = default;
  };

  struct Image {
    const Type* type = nullptr;
    const TexelFormat* format = nullptr;
    Scalar region;
  };

  // values.cpp
  const Value& value(Id id) const;
  Parts parts(Id id) const;
  Parts parts(Id id, Id expected_type) const;
  const Type& type_of(Id id) const { return types_[value(id).type]; }
  Scalar integer(Id id) const;
  Scalar boolean(Id id) const;
  std::uint64_t constant_integer(Id id) const;
  void define(Id id, Value value);
  void define(const Instruction& instruction, Parts parts);
  std::vector<Scalar> homes(Id type);
  Scalar compute(spv::Op opcode, ScalarType result, std::initializer_list<Scalar> operands, std::uint32_t glsl = 0);
  Scalar to_word(Scalar integer);
  bool lower_computation(const Instruction& instruction);
  void lower_arithmetic(const Instruction& instruction, std::uint32_t glsl, std::span<const Id> operands);
  void lower_extended(const Instruction& instruction);
  void lower_with_pointer_result(const Instruction& instruction, std::uint32_t struct_form);
  void lower_undefined(const Instruction& instruction);
  void lower_construct(const Instruction& instruction);
  Component walk_literals(Id type, std::span<const std::uint32_t> indices) const;
  void lower_extract(const Instruction& instruction);
  void lower_insert(const Instruction& instruction);
  void lower_vector_shuffle(const Instruction& instruction);
  void lower_dynamic_component(const Instruction& instruction);
  void lower_select(const Instruction& instruction);
  void lower_transpose(const Instruction& instruction);

  // declarations.cpp
  spirv::Handle read_preamble();
  void read_execution_modes();
  void read_local_size();
  void declare(const Instruction& instruction);
  void declare_number(const Instruction& instruction);
  void declare_null(const Instruction& instruction);
  void declare_spec_operation(const Instruction& instruction);
  bool is_ignored(const Instruction& instruction) const;

  // variables.cpp
  void find_variables_in_memory();
  void declare_variable(const Instruction& instruction);
  void declare_owned_variable(const Instruction& instruction, Pointer& pointer);
  void declare_descriptors(const Instruction& instruction, Pointer& pointer);
  Region descriptor_region(const Instruction& variable, Id resource, const spirv::Binding& binding) const;
  bool is_descriptor_array(const Pointer& pointer) const;
  void read_built_in(Id variable, Id type);
  Scalar add_region(const Region& region);
  Scalar read_cell(std::uint32_t index);
  void write_cell(std::uint32_t index, Scalar value);
  void save_cells();

  // pointers.cpp
  bool lower_memory(const Instruction& instruction);
  Pointer pointer(Id id) const;
  void define(const Instruction& instruction, const Pointer& pointer);
  void lower_access_chain(const Instruction& instruction);
  void step_into(Pointer& pointer, Id index);
  void read(const Pointer& pointer);
  void write(const Pointer& pointer, Parts parts);
  Scalar access(Step step, const Pointer& pointer, std::uint64_t offset, Scalar value = {}, Scalar comparator = {});
  void lower_array_length(const Instruction& instruction);
  void lower_pointer_cast(const Instruction& instruction);
  void lower_pointer_comparison(const Instruction& instruction);
  void lower_atomic(const Instruction& instruction, AtomicKind kind, spv::Op combine = spv::Op::OpNop,
                    std::uint32_t glsl = 0);
  void lower_barrier(const Instruction& instruction);

  // images.cpp
  bool lower_image(const Instruction& instruction);
  Image image(Id type, Scalar region) const;
  Pointer texel(const Image& image, Id coordinates);
  void lower_image_read(const Instruction& instruction);
  void lower_image_write(const Instruction& instruction);
  void lower_image_size(const Instruction& instruction);
  void lower_texel_pointer(const Instruction& instruction);

  // stages.cpp, for a World only
  void choose_entry_point(std::span<const Instruction> entry_points);
  std::uint32_t add_place(const Place& place);
  void declare_world_resource(const Instruction& instruction, Pointer& pointer);
  std::vector<Place> stage_places(Id variable, const Pointer& pointer);
  void read_stage_input(Id variable, const Pointer& pointer);
  void write_stage_outputs();
  Scalar ask_world(WorldOp op, Step step, std::initializer_list<Scalar> operands = {});
  void tell_world(WorldOp op, Step step = {}, std::initializer_list<Scalar> operands = {});
  Scalar query(Scalar descriptor, Space space, std::uint32_t offset);
  Scalar access_world(Step step, const Pointer& pointer, Scalar value, Scalar comparator);
  void observe(Parts left, Parts right);
  bool lower_fragment(const Instruction& instruction);
  Scalar derivative(Scalar value, spv::Op opcode);
  Scalar convert(Scalar value, ScalarType type);
  void lower_interpolation(const Instruction& instruction);

  // sampling.cpp, for a World only
  struct Lookup;
  bool lower_world_image(const Instruction& instruction);
  const Type& image_type(Id image) const;
  void add_operand(Lookup& lookup, std::uint32_t slot, Parts parts);
  void add_image_operands(Lookup& lookup, std::span<const std::uint32_t> operands);
  void add_coordinates(Lookup& lookup, const Instruction& instruction, std::uint32_t traits);
  void lower_lookup(const Instruction& instruction, std::uint32_t traits);
  Pointer world_texel(const Type& image, Scalar descriptor, Id coordinates, Scalar layer_of_detail);
  Scalar as_stored(const Type& image, std::uint32_t channel, Scalar value);
  void lower_world_texel_access(const Instruction& instruction);
  void lower_world_image_size(const Instruction& instruction);

  // subgroups.cpp
  bool lower_subgroup(const Instruction& instruction);
  void lower_group_operation(const Instruction& instruction);
  Scalar lane() { return code_.built_in(spv::BuiltIn::SubgroupLocalInvocationId, 0); }
  Scalar first_lane() { return code_.produce({.kind = StepKind::FirstLane, .type = ScalarType::Int32}); }
  Scalar shuffle(Scalar value, Scalar source, std::uint32_t uniform_in = 0);
  Scalar vote(spv::Op combine, Scalar condition);
  Scalar ballot_bits(Id ballot);
  void lower_shuffle(const Instruction& instruction, Id operand, Scalar source, std::uint32_t uniform_in = 0);
  void lower_ballot(const Instruction& instruction, Id condition);
  void lower_all_equal(const Instruction& instruction, Id operand);
  void lower_ballot_query(const Instruction& instruction);
  void lower_reduction(const Instruction& instruction);

  // functions.cpp
  std::uint32_t function_index(Id id);
  void lower_functions();
  void lower_function();
  spirv::Handle define_parameters();
  void declare_phis();
  void declare_phi(const Instruction& phi, std::uint32_t node);
  void lower_block();
  void lower_instruction(const Instruction& instruction);
  void lower_call(const Instruction& instruction);
  void lower_terminator(const Instruction& instruction);
  void lower_switch(const Instruction& instruction);
  void branch(Step step, Scalar selector, std::span<const std::uint32_t> targets);

  const spirv::Module& module_;
  const spirv::Interface& interface_;
  const MachineOptions& options_;
  Program& program_;
  WorldLayout* world_;  // null for a Host
  Budget budget_;
  Decorations decorations_;
  Types types_;
  Code code_;
  std::optional<Arithmetic> arithmetic_;

  Id entry_point_ = 0;
  Id workgroup_size_ = 0;  // the constant that is decorated so
  std::vector<Instruction> execution_modes_;
  std::vector<std::pair<Id, Pointer>> stage_outputs_;
  std::vector<Id> glsl_sets_;
  std::vector<Id> ignored_sets_;

  std::vector<std::uint32_t> value_index_;  // by id
  std::vector<Value> values_{Value{}};
  std::vector<Scalar> parts_;
  std::vector<Scalar> result_;  // the parts that the instruction at hand is making
  std::vector<ScalarType> result_types_;
  std::vector<ArithmeticValue> operands_;

  std::vector<bool> in_memory_;  // by id: the variable's address is needed
  std::vector<Cell> cells_;
  std::vector<std::uint32_t> unsaved_cells_;

  std::deque<Callee> callees_;  // by function
  cfg::Graph calls_;
  std::vector<std::uint32_t> index_of_id_;  // a function's index, or a label's node
  std::uint32_t function_ = 0;
  std::optional<Flow> flow_;
  std::uint32_t node_ = 0;
  std::vector<PhiInput> phi_inputs_;
  std::vector<std::pair<Scalar, Scalar>> phi_moves_;
};

}  // namespace lockstep::machine
