#include "lab/equiv/tests/mutants.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <utility>

#include <fmt/format.h>
#include <spirv/unified1/GLSL.std.450.h>

#include "lab/equiv/value_flow.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep::equiv {
namespace {

using spirv::Id;
using spirv::Instruction;
using spirv::Module;
using spv::Op;

// Either stands for the other in any valid module. Comparisons go with their negations.
constexpr auto relatives = std::to_array<std::pair<Op, Op>>({
    {Op::OpIAdd, Op::OpISub},
    {Op::OpFAdd, Op::OpFSub},
    {Op::OpFMul, Op::OpFDiv},
    {Op::OpIMul, Op::OpIAdd},
    {Op::OpUDiv, Op::OpUMod},
    {Op::OpSDiv, Op::OpSMod},
    {Op::OpSNegate, Op::OpNot},
    {Op::OpShiftLeftLogical, Op::OpShiftRightLogical},
    {Op::OpShiftRightArithmetic, Op::OpShiftLeftLogical},
    {Op::OpBitwiseAnd, Op::OpBitwiseOr},
    {Op::OpBitwiseXor, Op::OpBitwiseAnd},
    {Op::OpLogicalAnd, Op::OpLogicalOr},
    {Op::OpLogicalEqual, Op::OpLogicalNotEqual},
    {Op::OpAny, Op::OpAll},
    {Op::OpDPdx, Op::OpDPdy},
    {Op::OpIEqual, Op::OpINotEqual},
    {Op::OpULessThan, Op::OpUGreaterThanEqual},
    {Op::OpSLessThan, Op::OpSGreaterThanEqual},
    {Op::OpUGreaterThan, Op::OpULessThanEqual},
    {Op::OpSGreaterThan, Op::OpSLessThanEqual},
    {Op::OpFOrdEqual, Op::OpFUnordNotEqual},
    {Op::OpFOrdNotEqual, Op::OpFUnordEqual},
    {Op::OpFOrdLessThan, Op::OpFUnordGreaterThanEqual},
    {Op::OpFOrdGreaterThan, Op::OpFUnordLessThanEqual},
    {Op::OpFOrdLessThanEqual, Op::OpFUnordGreaterThan},
    {Op::OpFOrdGreaterThanEqual, Op::OpFUnordLessThan},
});

constexpr auto glsl_relatives = std::to_array<std::pair<std::uint32_t, std::uint32_t>>({
    {GLSLstd450FMin, GLSLstd450FMax},
    {GLSLstd450UMin, GLSLstd450UMax},
    {GLSLstd450SMin, GLSLstd450SMax},
    {GLSLstd450NMin, GLSLstd450NMax},
    {GLSLstd450Floor, GLSLstd450Ceil},
    {GLSLstd450Fract, GLSLstd450Floor},
    {GLSLstd450FAbs, GLSLstd450FSign},
    {GLSLstd450Sin, GLSLstd450Cos},
    {GLSLstd450Exp, GLSLstd450Exp2},
    {GLSLstd450Log, GLSLstd450Log2},
    {GLSLstd450Sqrt, GLSLstd450InverseSqrt},
});

template <class Table, class Item>
std::optional<Item> relative_in(const Table& table, Item item) {
  for (const auto& [first, second] : table) {
    if (item == first) return second;
    if (item == second) return first;
  }
  return std::nullopt;
}

bool is_arithmetic(Op opcode) { return opcode >= Op::OpIAdd && opcode <= Op::OpDot; }
bool is_comparison(Op opcode) { return opcode >= Op::OpIEqual && opcode <= Op::OpFUnordGreaterThanEqual; }
bool is_bit_operation(Op opcode) { return opcode >= Op::OpShiftRightLogical && opcode <= Op::OpBitwiseAnd; }

struct Edit {
  Instruction original;
  Op opcode;
  Words operands;
  std::string what;
  // If not 0, operands[constant_operand] is to be a new constant of this type, and holds its bits until then.
  Id constant_type = 0;
  std::size_t constant_operand = 0;
};

// Lists the edits of one instruction.
class EditFinder {
 public:
  EditFinder(const Module& module, const Instruction& instruction) : module_(module), instruction_(instruction) {}

  std::vector<Edit> find() && {
    if (!instruction_.understood) return {};
    swap_opcode();
    swap_operands();
    replace_by_constants();
    return std::move(edits_);
  }

 private:
  [[nodiscard]] Instruction operand(std::size_t index) const {
    return module_.definition(instruction_.operands[index]);
  }

  [[nodiscard]] bool is_glsl() const {
    return instruction_.opcode == Op::OpExtInst && spirv::literal_string(operand(0).operands) == "GLSL.std.450";
  }

  Edit& add(std::string what) {
    const Words operands(instruction_.operands.begin(), instruction_.operands.end());
    return edits_.emplace_back(Edit{instruction_, instruction_.opcode, operands, std::move(what)});
  }

  // Whether it is a constant with these bits in every component.
  [[nodiscard]] bool holds(const Instruction& constant, std::uint32_t bits) const {
    const auto is_it = [&](const Instruction& scalar) {
      return scalar.opcode == Op::OpConstant ? scalar.operands[0] == bits
                                             : scalar.opcode == Op::OpConstantNull && bits == 0;
    };
    if (constant.opcode != Op::OpConstantComposite) return is_it(constant);
    return std::ranges::all_of(constant.operands, [&](Id id) { return is_it(module_.definition(id)); });
  }

  // Such as two loads of one variable.
  [[nodiscard]] bool look_equal(std::size_t first, std::size_t second) const {
    const Instruction left = operand(first);
    const Instruction right = operand(second);
    if (left.result == right.result) return true;
    return left.opcode == right.opcode && !left.operands.empty() && std::ranges::equal(left.operands, right.operands);
  }

  void swap_opcode() {
    const Op opcode = instruction_.opcode;
    if (is_glsl()) {
      const auto relative = relative_in(glsl_relatives, instruction_.operands[1]);
      if (!relative || (instruction_.operands.size() == 4 && look_equal(2, 3))) return;
      add(fmt::format("{} became {}", spirv::find_glsl_instruction(instruction_.operands[1])->name,
                      spirv::find_glsl_instruction(*relative)->name))
          .operands[1] = *relative;
    } else if (const auto relative = relative_in(relatives, opcode)) {
      if (instruction_.operands.size() == 2 && !is_comparison(opcode)) {
        const bool scales = opcode == Op::OpFMul || opcode == Op::OpFDiv;
        const bool is_neutral = scales ? holds(operand(1), std::bit_cast<std::uint32_t>(1.0F)) ||
                                             holds(operand(1), std::bit_cast<std::uint32_t>(-1.0F))
                                       : holds(operand(1), 0);
        if (is_neutral || (!is_arithmetic(opcode) && look_equal(0, 1))) return;
      }
      add(fmt::format("became {}", spirv::opcode_name(*relative))).opcode = *relative;
    }
  }

  // The first of two operands in a row whose order matters.
  [[nodiscard]] std::optional<std::size_t> ordered_operands() const {
    const Op opcode = instruction_.opcode;
    if (opcode == Op::OpSelect || opcode == Op::OpBranchConditional) return 1;
    if (opcode == Op::OpISub || opcode == Op::OpFSub || opcode == Op::OpMatrixTimesMatrix ||
        (opcode >= Op::OpUDiv && opcode <= Op::OpFMod) ||
        (opcode >= Op::OpShiftRightLogical && opcode <= Op::OpShiftLeftLogical) ||
        (opcode >= Op::OpUGreaterThan && opcode <= Op::OpSLessThanEqual) ||
        (opcode >= Op::OpFOrdLessThan && opcode <= Op::OpFUnordGreaterThanEqual) ||
        (opcode == Op::OpCompositeConstruct && instruction_.operands.size() > 1)) {
      return 0;
    }
    if (!is_glsl()) return std::nullopt;
    switch (instruction_.operands[1]) {
      case GLSLstd450Pow:
      case GLSLstd450Atan2:
      case GLSLstd450Cross:
      case GLSLstd450FMix:
      case GLSLstd450Step:
      case GLSLstd450Reflect: return 2;
      default: return std::nullopt;
    }
  }

  void swap_operands() {
    const std::optional<std::size_t> first = ordered_operands();
    if (!first || operand(*first).type != operand(*first + 1).type || look_equal(*first, *first + 1)) return;
    Edit& edit = add(fmt::format("had operands {} and {} swapped", *first, *first + 1));
    std::swap(edit.operands[*first], edit.operands[*first + 1]);
  }

  // Only where any value of the type is valid: not in indices, scopes or image operands.
  void replace_by_constants() {
    const Op opcode = instruction_.opcode;
    const bool takes_any = is_arithmetic(opcode) || is_comparison(opcode) || is_bit_operation(opcode) ||
                           opcode == Op::OpStore || opcode == Op::OpCompositeConstruct || opcode == Op::OpSelect ||
                           opcode == Op::OpReturnValue ||
                           (is_glsl() && instruction_.operands[1] < GLSLstd450InterpolateAtCentroid);
    for (std::size_t i = 0; takes_any && i < instruction_.operands.size(); ++i) {
      if (opcode == Op::OpStore ? i != 1 : !module_.is_id_operand(instruction_, i)) continue;
      const Instruction old = operand(i);
      const Instruction type = module_.definition(old.type);
      if ((type.opcode != Op::OpTypeInt && type.opcode != Op::OpTypeFloat) || type.operands[0] != 32) continue;
      const bool was_constant = old.opcode == Op::OpConstant;
      std::uint32_t bits = was_constant ? old.operands[0] + 1 : 3;
      if (type.opcode == Op::OpTypeFloat) {
        const float value = was_constant ? std::bit_cast<float>(old.operands[0]) : 0.0F;
        bits = std::bit_cast<std::uint32_t>(value == 0.0F ? 0.75F : value * 0.5F);
      }
      if (was_constant && bits == old.operands[0]) continue;
      Edit& edit = add(fmt::format("had operand {} replaced by the constant {:#x}", i, bits));
      edit.operands[i] = bits;
      edit.constant_type = old.type;
      edit.constant_operand = i;
    }
  }

  const Module& module_;
  Instruction instruction_;
  std::vector<Edit> edits_;
};

Result<Mutant> apply(Module module, Edit edit) {
  const Instruction& original = edit.original;
  if (edit.constant_type != 0) {
    LOCKSTEP_ASSIGN(const Id constant, module.new_id());
    const Words words{edit.constant_type, constant, std::exchange(edit.operands[edit.constant_operand], constant)};
    const spirv::Handle place = module.next(module.definition(edit.constant_type).handle);
    if (const auto inserted = module.insert_before(place, Op::OpConstant, words); !inserted) return inserted.error();
  }
  if (original.result != 0) edit.operands.insert(edit.operands.begin(), {original.type, original.result});
  const std::string place = original.result != 0 ? fmt::format("%{}", original.result)
                                                 : fmt::format("word {}", module.word_offset(original.handle));
  LOCKSTEP_TRY(module.replace(original.handle, edit.opcode, edit.operands));
  return Mutant{module.serialize(), fmt::format("{}: {} {}", place, spirv::opcode_name(original.opcode), edit.what)};
}

}  // namespace

std::vector<Mutant> make_mutants(const Module& module, std::uint64_t seed, std::size_t count) {
  std::vector<spirv::Handle> candidates = instructions_reaching_outputs(module, LiveCode(module));
  Random random(seed);
  std::vector<Mutant> mutants;
  for (; mutants.size() < count && !candidates.empty(); candidates.pop_back()) {
    std::swap(candidates[random.next() % candidates.size()], candidates.back());
    std::vector<Edit> edits = EditFinder(module, module.at(candidates.back())).find();
    if (edits.empty()) continue;
    Result<Mutant> mutant = apply(module, std::move(edits[random.next() % edits.size()]));
    if (!mutant) break;  // the module is at the limit on ids or words
    mutants.push_back(std::move(*mutant));
  }
  return mutants;
}

}  // namespace lockstep::equiv
